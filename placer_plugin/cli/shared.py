"""What the commands have in common: options, exit statuses, and errors as one line."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from placer_plugin.cli import config
from placer_plugin.cli.failures import BAD_INPUT, exit_status
from placer_plugin.cli.terminal import showing_notices, tell
from placer_plugin.options import EFFORTS, ROUTABLE_DENSITY, UNTRAINED, Clocking, Options, Reading


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value) == "-":
            self.fail("it must be a file here, not `-`", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path)
_LIBRARIES = {".lef": "lef", ".tlef": "lef", ".lib": "lib"}
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: Decorator) -> Decorator:
    def decorate(work: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            work = option(work)
        return work

    return decorate


seed_option = click.option(
    "--seed", type=int, default=Options.seed, show_default=True, help="Seed of every random choice."
)
device_option = click.option(
    "--device", default=Options.device, metavar="auto|cpu|cuda[:N]", help="[default: a GPU if one works, else the CPU]"
)
threads_option = click.option("--threads", type=int, help="CPU threads.  [default: the usable cores, up to 16]")
library_options = _together(
    click.option("--lef", type=PATH, multiple=True, help="A technology or cell library. Repeat it, in any order."),
    click.option("--fpga", type=PATH, metavar="DIR", help="The device for Verilog: a folder with its .scl and .lib."),
    click.option("--utilization", default=Reading.utilization, show_default=True, help="Of a floorplan that is made."),
    click.option("--aspect", default=Reading.aspect, show_default=True, help="Its core's width over its height."),
    click.option("--layers", metavar="LOW:HIGH", help="Routing layers for signals.  [default: six, from the second]"),
    click.option("--track-share", metavar="S[,LAYER=S]...", help="Of their tracks.  [default: 0.75 with LEF, else 1]"),
)
reading_options = _together(
    library_options,
    click.option("--floorplan", type=PATH, metavar="DEF", help="Rows, fixed cells and pins for a Verilog design."),
    click.option("--top", metavar="NAME", help="The top module.  [default: the one that nothing instantiates]"),
    click.option("--net-weights", type=PATH, metavar="FILE", help="Lines of a net's name and its weight."),
    click.option("--pins", "--xdc", type=PATH, metavar="FILE", help="Constraints on IO pins; for an FPGA, XDC."),
)
block_options = _together(
    click.option("--arrays/--no-arrays", default=None, help="Align blocks along the edges.  [default: as routability]"),
    click.option("--halo", metavar="X[:Y]", help="Microns around a block that has no halo.  [default: by its pins]"),
    click.option("--channel", metavar="X[:Y]", help="The least microns between blocks.  [default: by their pins]"),
    click.option("--tap", metavar="MASTER", help="Put these taps in the rows."),
    click.option("--tap-distance", type=float, metavar="MICRONS", help="Half the taps' pitch in a row."),
    click.option("--endcap", metavar="MASTER", help="Put one at each end of every row."),
)
liberty_options = _together(
    click.option("--lib", type=PATH, multiple=True, help="A Liberty file, for timing. Repeat it for each."),
    click.option("--clock-period", type=float, metavar="NS", help="In place of the SDC's, or of an SDC."),
    click.option("--wire-rc", type=float, nargs=2, metavar="OHMS FF", help="Per micron.  [default: from the LEF]"),
    click.option(
        "--assume-buffering/--no-assume-buffering", default=False, help="Time nets of high fanout as if buffered."
    ),
)
timing_options = _together(
    liberty_options,
    click.option("--sdc", type=PATH, metavar="FILE", help="The clocks and other timing constraints."),
)
result_options = _together(
    click.option(
        "--out",
        multiple=True,
        metavar="pl|def|tcl|FILE",
        help="A format writes <name>.placed.<format> here. Repeat it.  [default: def with LEF, else pl]",
    ),
    click.option(
        "--report",
        type=click.Path(path_type=Path),
        metavar="FILE.json|-",
        help="Write wirelength, congestion, timing, legality and times, or the error.",
    ),
    click.option(
        "--plot", type=PATH, metavar="FILE.png", help="Draw the placement and its congestion (.png, .svg or .pdf)."
    ),
    click.option("--fill/--no-fill", default=Options.fill, help="Put filler cells in every gap."),
    click.option("--effort", type=click.Choice(EFFORTS), default=Options.effort, help="Less time, or shorter wires."),
)
keeping_options = _together(
    click.option(
        "--hold-clock/--no-hold-clock",
        default=None,
        help="Leave clock buffers and registers where they are.  [default: if a clock tree is built]",
    ),
    click.option("--clear-straps", is_flag=True, help="Move the cells that another tool left under low power straps."),
)
model_option = click.option(
    "--model",
    type=PATH,
    metavar=f"FILE|{UNTRAINED}",
    help="Weights from `pretrain`, or none.  [default: the shipped model]",
)
placing_options = _together(
    click.option(
        "--density",
        type=float,
        help=f"Share of the free area that cells fill.  [default: {ROUTABLE_DENSITY} with LEF, else 1]",
    ),
    click.option(
        "--routability/--no-routability",
        default=None,
        help="Place for the router.  [default: on with LEF or .route, and on FPGAs]",
    ),
    click.option(
        "--padding",
        multiple=True,
        metavar="[NAME=]LEFT[:RIGHT]",
        help="Free sites beside all cells, or those of the masters or names that match. Repeat it.",
    ),
    device_option,
    threads_option,
    seed_option,
)


def config_options(*foreign: str) -> Decorator:
    """The file's options are those of `place`. This command means something else by the `foreign` ones."""

    def ignore(context: click.Context, _: click.Parameter, ignoring: bool) -> None:
        context.meta["no_config"] = ignoring

    def load(context: click.Context, _: click.Parameter, path: Path | None) -> None:
        place = context.find_root().command.commands["place"]  # type: ignore[attr-defined]
        known = {each.name: each.type for each in place.params if isinstance(each, click.Option) and each.expose_value}
        if path and not path.is_file() and context.command.name != "adapt":
            raise config.ConfigError(path, "no such file; correct --config")
        context.obj = config.Config(config.PATH) if context.meta.get("no_config") else config.read_config(known, path)
        context.default_map = {name: value for name, value in context.obj.options.items() if name not in foreign}

    early: dict[str, Any] = {"is_eager": True, "expose_value": False}
    return _together(
        click.option("--no-config", is_flag=True, callback=ignore, help=f"Do not read {config.PATH}.", **early),
        click.option("--config", type=PATH, callback=load, metavar="FILE", help="Read this in its place.", **early),
    )


def without_libraries(arguments: Sequence[Path], options: dict[str, Any]) -> list[Path]:
    """After `--lef dir/*.lef`, all but the first are among the arguments. They are added to the `options`."""
    from netlist_io.files import kind_of

    rest = []
    for path in arguments:
        if (option := _LIBRARIES.get(kind_of(path), "")) in options:
            options[option] = (*options[option], path)
        else:
            rest.append(path)
    if not rest:
        raise click.UsageError("only libraries were named; name the design too")
    return rest


def _without_overruled(options: dict[str, Any]) -> dict[str, Any]:
    """A device and a cell library exclude each other, so the one that is typed sets the other's default aside."""
    source = click.get_current_context().get_parameter_source
    typed = {name for name in options if source(name) == click.ParameterSource.COMMANDLINE}
    for_rows = {"lef": (), "floorplan": None} | vars(Clocking())
    unset = for_rows if "fpga" in typed else {"fpga": None} if "lef" in typed else {}
    return options | {name: value for name, value in unset.items() if name in options.keys() - typed}


def _run(work: Callable[..., int | None], quiet: bool, options: dict[str, Any]) -> int | None:
    from placer_plugin.cli.compiling import compile_notice
    from placer_plugin.cli.compiling_ahead import compiling_ahead

    with showing_notices(quiet), compile_notice(), compiling_ahead(options.get("threads", 1)):
        chosen = _without_overruled(options)
        status = work(**chosen)
        if status != BAD_INPUT:  # An error is one line, which says where the option at fault is set.
            _tell_of_config([name for name in options if chosen[name] is options[name]])
        return status


def _tell_of_config(names: list[str]) -> None:
    context = click.get_current_context()
    from_file = (name for name in names if context.get_parameter_source(name) == click.ParameterSource.DEFAULT_MAP)
    if used := [name.replace("_", "-") for name in from_file if context.obj.options[name]]:
        tell(f"{context.obj.path} set {', '.join(sorted(used))}.")


def reporting_errors(work: Callable[..., int | None]) -> Callable[..., int]:
    @click.option("--quiet", "-q", is_flag=True, help="Write nothing but errors on standard error.")
    @wraps(work)
    def command(quiet: bool, **options: Any) -> int:
        return exit_status(_run, work, quiet, options)

    return command
