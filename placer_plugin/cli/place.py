"""The command `place`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import placer_plugin
from placer_plugin.cli.failures import exit_status
from placer_plugin.cli.families import recorded_adapters, with_recorded_library
from placer_plugin.cli.shared import (
    PATH,
    block_options,
    placing_options,
    reading_options,
    reporting_errors,
    timing_options,
)
from placer_plugin.cli.terminal import progress_bar, tell
from placer_plugin.options import EFFORTS, FORMATS, STAGES, Options

if TYPE_CHECKING:
    from netlist_io import Design


@click.command()
@click.argument("designs", metavar="DESIGN...", nargs=-1, required=True, type=PATH)
@click.option(
    "--out",
    default="pl",
    show_default=True,
    metavar="pl|def|tcl|FILE",
    help="A format writes <name>.placed.<format> here.",
)
@reading_options
@timing_options
@click.option("--stage", type=click.Choice(STAGES), default=Options.stage, show_default=True, help="Where to stop.")
@click.option("--effort", type=click.Choice(EFFORTS), default=Options.effort, help="Less time, or shorter wires.")
@click.option("--fill/--no-fill", default=Options.fill, help="Put filler cells in every gap.")
@click.option("--like", type=PATH, metavar="FILE", help="An earlier revision's result, to stay close to.")
@click.option("--loops", type=int, help="Loops of ten steps.  [default: as the design needs]")
@click.option("--adapter", type=PATH, multiple=True, metavar="FILE", help="[default: what `adapt` recorded]")
@click.option("--no-adapter", is_flag=True, help="Use the base model, whatever `adapt` recorded.")
@placing_options
@block_options
@click.option(
    "--report", type=PATH, metavar="FILE.json", help="Write wirelength, congestion, timing, legality and times."
)
@click.option(
    "--plot", type=PATH, metavar="FILE.png", help="Draw the placement and its congestion (.png, .svg or .pdf)."
)
@reporting_errors
def place(designs: tuple[Path, ...], out: str, report: Path | None, plot: Path | None, **options: Any) -> int:
    """Place each DESIGN: Verilog, a DEF, a Bookshelf .aux file or its folder, or an FPGA design's folder."""
    import numpy as np

    from placer_plugin.cli.inputs import protected_files
    from placer_plugin.devices import ranks
    from placer_plugin.formats import design_name, is_verilog

    verilog = [path for path in designs if is_verilog(path)]
    # Verilog comes first, as only reading it shows which files it includes.
    sources = [verilog] * bool(verilog) + [[path] for path in designs if path not in verilog]
    if len(sources) > 1 and (out.lower() not in FORMATS or report or plot):
        raise click.UsageError("--out FILE, --report and --plot name one file each; place one design at a time")
    taken = protected_files(designs, options)
    options["adapter"] = () if options.pop("no_adapter") else options["adapter"] or recorded_adapters()
    with ranks.joined() if len(sources) > 1 else nullcontext():
        # Designs of one name would write the same file, so they go to one rank, which notices that.
        rank, count = ranks.position()
        names = [design_name(source[0]) if count > 1 else "" for source in sources]
        own = sorted(set(names))[rank::count]
        statuses = np.zeros(len(sources))
        for k in np.flatnonzero([name in own for name in names]):
            statuses[k] = exit_status(_place_one, sources[k], out, report, plot, options, taken)
        return int(ranks.summed(statuses).max())  # `torchrun` would kill the others if a rank failed early.


def _place_one(
    source: list[Path], out: str, report: Path | None, plot: Path | None, options: dict[str, Any], taken: list[Path]
) -> None:
    """`taken` holds the files that this command reads, or has written so far."""
    from netlist_io.files import check_writable
    from placer_plugin.api.plot import check_format
    from placer_plugin.formats import result_files

    def result_path(design: Design) -> Path:
        return Path(f"{design.name}.placed.{out.lower()}" if out.lower() in FORMATS else out)

    def check_outputs(design: Design) -> None:
        written = result_files(result_path(design), design, options["fill"])
        if plot:
            check_format(plot)
        taken.extend(design.sources)
        for path in filter(None, (*written, report, plot)):
            check_writable(path, taken)
            taken.append(path)
        if design.library.kind == "abstract":
            tell(f"{design.name}: no LEF was given, so cell sizes come from pin counts.")

    with progress_bar() as progress:
        work = partial(placer_plugin.place, source, progress=progress, before_placing=check_outputs)
        result = with_recorded_library(work, source, options)
    result.write(result_path(result.design))
    if plot:
        result.plot(plot)
    if report:
        result.write_report(report)
    facts = result.report
    if facts["device_note"]:
        tell(facts["device_note"])
    if facts["adapter"]:
        tell(f"{facts['design']}: used the adapter {click.format_filename(facts['adapter'])}.")
    elif options["adapter"]:
        cause = "--like takes no adapter" if options["like"] else "its cells are not those of an adapter's family"
        tell(f"{facts['design']}: used the base model, as {cause}.")
    if facts["recovered"]:
        tell(f"{facts['design']}: the model diverged, so it was placed with untrained gates.")
    verdict = "not legalized" if not facts["legal"] else "macros legal" if facts["stage"] == "macros" else "legal"
    slacks = f"WNS {facts['wns']:.4g} ns, TNS {facts['tns']:.4g} ns, " if "wns" in facts else ""
    effort = f"{facts['loops']} loops, {sum(facts['seconds'].values()):.1f} s"
    summary = f"HPWL {facts['hpwl']:,.10g}, {slacks}{verdict}, {effort}"
    click.echo(f"{click.format_filename(result_path(result.design))}: {summary}")
