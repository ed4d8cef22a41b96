"""The `placer-plugin` command: a thin shell around `placer_plugin.api`, which is imported only once it is needed."""

import gc
import json
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import placer_plugin
from placer_plugin.config import read_config
from placer_plugin.options import DEVICES, FORMATS, ROUTABLE_DENSITY, STAGES, Options, Reading

if TYPE_CHECKING:
    from netlist_io import Design

NOT_LEGAL, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit statuses
_PATH = click.Path(path_type=Path)
_seed = click.option("--seed", type=int, default=Options.seed, show_default=True, help="Seed of every random choice.")
_threads = click.option("--threads", type=int, help="CPU threads.  [default: the usable cores, up to 16]")


def _complain(message: object) -> None:
    click.echo(f"placer-plugin: error: {message}", err=True)


def _exit_status(work: Callable[..., int | None], *arguments: Any, **options: Any) -> int:
    """Do the work, and turn an error that the user can fix into one line."""
    try:
        return work(*arguments, **options) or 0
    except (placer_plugin.PlacerError, OSError) as error:
        _complain(error)
        return NOT_LEGAL if isinstance(error, placer_plugin.PlacementError) else BAD_INPUT
    except MemoryError:
        _complain("out of memory; use a machine with more, or a smaller design")
        return BAD_INPUT


def _without_overruled(options: dict[str, Any]) -> dict[str, Any]:
    """A device and a cell library exclude each other, so the one that is typed sets the other's default aside."""
    source = click.get_current_context().get_parameter_source
    typed = {name for name in options if source(name) == click.core.ParameterSource.COMMANDLINE}
    unset: dict[str, Any] = (
        {"lef": (), "floorplan": None} if "fpga" in typed else {"fpga": None} if "lef" in typed else {}
    )
    return options | {name: value for name, value in unset.items() if name not in typed}


def _command(work: Callable[..., int | None]) -> Callable[..., int]:
    @wraps(work)
    def command(**options: Any) -> int:
        from placer_plugin.terminal import compile_notice

        with compile_notice():
            return _exit_status(work, **_without_overruled(options))

    return command


def _reading_options(command: Callable[..., int]) -> Callable[..., int]:
    options = [
        click.option("--lef", type=_PATH, multiple=True, help="A technology or cell library. Repeat it, in any order."),
        click.option("--floorplan", type=_PATH, metavar="DEF", help="Rows, fixed cells and pins for a Verilog design."),
        click.option(
            "--fpga",
            type=_PATH,
            metavar="DIR",
            help="The device for a Verilog design: a folder with its .scl and .lib.",
        ),
        click.option("--top", metavar="NAME", help="The top module.  [default: the one that nothing instantiates]"),
        click.option(
            "--utilization", default=Reading.utilization, show_default=True, help="Of a floorplan that is made."
        ),
        click.option("--aspect", default=Reading.aspect, show_default=True, help="Its core's width over its height."),
        click.option("--net-weights", type=_PATH, metavar="FILE", help="Lines of a net's name and its weight."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="placer-plugin", prog_name="placer-plugin")
@click.pass_context
def cli(context: click.Context) -> None:
    """Place chip designs with a looped graph network."""
    if context.invoked_subcommand in ("place", "check", "features"):
        config = read_config([option.name for option in place.params if isinstance(option, click.Option)])
        reading = {field.name: config[field.name] for field in fields(Reading) if field.name in config}
        context.default_map = {"place": config, "check": reading, "features": reading}


@cli.command()
@click.argument("designs", metavar="DESIGN...", nargs=-1, required=True, type=_PATH)
@click.option(
    "--out",
    default="pl",
    show_default=True,
    metavar="pl|def|tcl|FILE",
    help="A format writes <name>.placed.<format> here.",
)
@_reading_options
@click.option("--stage", type=click.Choice(STAGES), default=Options.stage, show_default=True, help="Where to stop.")
@click.option(
    "--density",
    type=float,
    help=f"Share of the free area that cells fill.  [default: {ROUTABLE_DENSITY} with LEF, else 1]",
)
@click.option(
    "--routability/--no-routability", default=None, help="Spread congested spots.  [default: on with LEF, and on FPGAs]"
)
@click.option("--padding", default=Options.padding, show_default=True, help="Free sites on each side of a cell.")
@click.option("--fill/--no-fill", default=Options.fill, help="Put filler cells in every gap.")
@click.option("--like", type=_PATH, metavar="FILE", help="An earlier revision's result, to stay close to.")
@click.option("--loops", type=int, help="Loops of ten steps.  [default: as the design needs]")
@click.option("--model", type=_PATH, help="Weights from `pretrain`.  [default: the shipped model]")
@click.option("--device", type=click.Choice(DEVICES), default=Options.device, help="Only the CPU is supported.")
@_threads
@_seed
@click.option("--report", type=_PATH, metavar="FILE.json", help="Write wirelength, congestion, legality and times.")
@click.option(
    "--plot", type=_PATH, metavar="FILE.png", help="Draw the placement and its congestion (.png, .svg or .pdf)."
)
@_command
def place(designs: tuple[Path, ...], out: str, report: Path | None, plot: Path | None, **options: Any) -> int:
    """Place each DESIGN: Verilog, a DEF, a Bookshelf .aux file or its folder, or an FPGA design's folder."""
    from placer_plugin.formats import is_verilog

    verilog = [path for path in designs if is_verilog(path)]
    sources = [[path] for path in designs if path not in verilog] + [verilog] * bool(verilog)
    if len(sources) > 1 and (out.lower() not in FORMATS or report or plot):
        raise click.UsageError("--out FILE, --report and --plot name one file each; place one design at a time")
    taken = [*designs, *filter(None, [options["model"]])]
    return max([_exit_status(_place_one, source, out, report, plot, options, taken) for source in sources])


def _place_one(
    source: list[Path], out: str, report: Path | None, plot: Path | None, options: dict[str, Any], taken: list[Path]
) -> None:
    """`taken` holds the files that this command reads, or has written so far."""
    from netlist_io.files import check_writable
    from placer_plugin.formats import result_files
    from placer_plugin.plot import check_format
    from placer_plugin.terminal import progress_bar

    def result_path(design: "Design") -> Path:
        return Path(f"{design.name}.placed.{out.lower()}" if out.lower() in FORMATS else out)

    def check_outputs(design: "Design") -> None:
        written = result_files(result_path(design), design, options["fill"])
        if plot:
            check_format(plot)
        taken.extend(design.sources)
        for path in filter(None, (*written, report, plot)):
            check_writable(path, taken)
            taken.append(path)
        if design.lefdef and design.lefdef.abstract:
            click.echo(f"{design.name}: no LEF was given, so cell sizes come from pin counts.", err=True)

    with progress_bar() as progress:
        result = placer_plugin.place(source, progress=progress, before_placing=check_outputs, **options)
    result.write(result_path(result.design))
    if plot:
        result.plot(plot)
    if report:
        result.write_report(report)
    facts = result.report
    if facts["recovered"]:
        click.echo("The model diverged on this design, so it was placed with untrained gates.", err=True)
    verdict = "not legalized" if not facts["legal"] else "macros legal" if facts["stage"] == "macros" else "legal"
    summary = f"HPWL {facts['hpwl']:,.10g}, {verdict}, {facts['loops']} loops, {sum(facts['seconds'].values()):.1f} s"
    click.echo(f"{click.format_filename(result_path(result.design))}: {summary}")


@cli.command()
@click.argument("design", nargs=-1, required=True, type=_PATH)
@click.argument("result", type=_PATH)
@_reading_options
@click.option(
    "--stage", type=click.Choice(["macros", "detailed"]), default="detailed", help="macros judges only those."
)
@_command
def check(design: tuple[Path, ...], result: Path, **reading: Any) -> int:
    """Print the wirelength, congestion and legality of RESULT, a .def or .pl, as JSON. Exits 1 if it is not legal."""
    verdict = placer_plugin.check(design, result, **reading)
    click.echo(json.dumps(verdict, indent=2))
    return 0 if verdict["legal"] else NOT_LEGAL


@cli.command()
@click.argument("design", nargs=-1, required=True, type=_PATH)
@_reading_options
@click.option("--out", type=_PATH, help="The file to write.  [default: <name>.features.safetensors]")
@click.option("--groups", help="Comma-separated feature groups.  [default: all]")
@_seed
@_command
def features(design: tuple[Path, ...], out: Path | None, groups: str | None, seed: int, **reading: Any) -> None:
    """Save the DE-HNN hypergraph of DESIGN and its features."""
    loaded = placer_plugin.read(design, **reading)
    out = out or Path(f"{loaded.name}.features.safetensors")
    placer_plugin.save_features(loaded, out, None if groups is None else groups.replace(",", " ").lower().split(), seed)
    click.echo(click.format_filename(out))


@cli.command()
@click.option("--out", type=_PATH, required=True, metavar="DIR", help="Gets one folder for each design.")
@click.option("--like", type=_PATH, metavar="DIR", help="A design whose kind, size and device to take.")
@click.option("--count", default=1, show_default=True, help="Designs, with consecutive seeds.")
@click.option("--cells", type=int, help="Cells.  [default: 5000, or as in --like]")
@click.option("--rent", type=float, help="Rent's exponent.  [default: 0.65]")
@click.option("--utilization", type=float, help="Share of the core that cells and macros fill.  [default: 0.7]")
@click.option("--aspect", type=float, help="The core's width over its height.  [default: 1]")
@click.option("--macros", type=int, help="Number of macros.  [default: 0]")
@click.option("--macro-share", type=float, help="The macros' share of the cell area.  [default: 0.4]")
@click.option("--macro-spread", type=float, help="Standard deviation of the log of macro areas.  [default: 1]")
@click.option("--fixed-macros", is_flag=True, default=None, help="Fix the macros at random places.")
@click.option("--pads", type=int, help="Fixed IO pads.  [default: twice the square root of --cells]")
@click.option(
    "--planted", is_flag=True, default=None, help="Draw the nets on a legal placement, and keep it in the .pl."
)
@_seed
@_command
def generate(out: Path, **options: Any) -> None:
    """Make random Bookshelf designs, for rows or for an FPGA."""
    for aux in placer_plugin.generate(out, **{name: value for name, value in options.items() if value is not None}):
        click.echo(click.format_filename(aux))


@cli.command()
@click.argument("designs", metavar="[DESIGN]...", nargs=-1, type=_PATH)
@click.option("--out", type=_PATH, required=True, metavar="FILE.safetensors", help="The model to write.")
@click.option("--recipe", type=_PATH, metavar="FILE.toml", help="[default: the shipped model's]")
@_threads
@_seed
@_command
def pretrain(designs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Train a model on each DESIGN and the recipe's generated ones. Run it again to resume after a kill."""
    from placer_plugin.terminal import progress_bar

    with progress_bar() as progress:
        placer_plugin.pretrain(out, designs, progress=progress, **options)
    click.echo(click.format_filename(out))


def run(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        return cli.main(arguments, prog_name="placer-plugin", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        _complain(f"{error.format_message().rstrip('.')}; see --help")
    except click.Abort:
        return INTERRUPTED
    return BAD_INPUT


def main() -> None:
    # Torch and numba make half a million lasting objects. Sweeping them, then and at exit, costs half a second.
    gc.set_threshold(500_000)
    status = run()
    gc.freeze()
    sys.exit(status)
