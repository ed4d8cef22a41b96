"""The commands `place` and `refine`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import placer_plugin
from placer_plugin.cli.failures import exit_status
from placer_plugin.cli.families import recorded_adapters
from placer_plugin.cli.outputs import Outputs, run_one
from placer_plugin.cli.shared import (
    PATH,
    block_options,
    config_options,
    keeping_options,
    model_option,
    placing_options,
    reading_options,
    reporting_errors,
    result_options,
    timing_options,
    without_libraries,
)
from placer_plugin.options import FORMATS, STAGES, UNLEGALIZED, Options

_designs = click.argument("designs", metavar="DESIGN...", nargs=-1, required=True, type=PATH)


@click.command()
@_designs
@result_options
@reading_options
@timing_options
@click.option("--stage", type=click.Choice(STAGES), default=Options.stage, show_default=True, help="Where to stop.")
@click.option("--like", type=PATH, metavar="FILE", help="An earlier placement, from any tool, to stay close to.")
@click.option("--keep/--no-keep", default=False, help="Place only new and misplaced cells, and move few others.")
@keeping_options
@click.option("--loops", type=int, help="Loops of ten steps.  [default: as the design needs]")
@click.option("--adapter", type=PATH, multiple=True, metavar="FILE", help="[default: what `adapt` recorded]")
@click.option("--no-adapter", is_flag=True, help="Use the base model, whatever `adapt` recorded.")
@model_option
@placing_options
@block_options
@config_options()
@reporting_errors
def place(designs: tuple[Path, ...], **options: Any) -> int:
    """Place each DESIGN: Verilog, a DEF, a Bookshelf .aux file or its folder, or an FPGA design's folder."""
    options["adapter"] = () if options.pop("no_adapter") else options["adapter"] or recorded_adapters()
    return _run_each(placer_plugin.place, designs, options)


@click.command()
@_designs
@result_options
@reading_options
@timing_options
@click.option(
    "--stage",
    type=click.Choice([stage for stage in STAGES if stage not in UNLEGALIZED]),
    default=Options.stage,
    show_default=True,
    help="legal only legalizes.",
)
@click.option("--placement", type=PATH, metavar="FILE", help="A .def or .pl to start from.  [default: DESIGN's own]")
@keeping_options
@placing_options
@config_options("stage")
@reporting_errors
def refine(designs: tuple[Path, ...], **options: Any) -> int:
    """Legalize the placement that each DESIGN comes with, and shorten its wires. A legal one never gets worse."""
    return _run_each(placer_plugin.refine, designs, options)


def _run_each(work: Any, named: tuple[Path, ...], options: dict[str, Any]) -> int:
    import numpy as np

    from placer_plugin.cli.inputs import protected_files
    from placer_plugin.devices import ranks
    from placer_plugin.formats import design_name, is_verilog

    designs = without_libraries(named, options)
    outputs = Outputs(options.pop("out"), options.pop("report"), options.pop("plot"), protected_files(designs, options))
    verilog = [path for path in designs if is_verilog(path)]
    # Verilog comes first, as only reading it shows which files it includes.
    sources = [verilog] * bool(verilog) + [[path] for path in designs if path not in verilog]
    if len(sources) > 1 and (
        any(out.lower() not in FORMATS for out in outputs.results) or outputs.report or outputs.plot
    ):
        raise click.UsageError("--out FILE, --report and --plot name one file each; place one design at a time")
    with ranks.joined() if len(sources) > 1 else nullcontext():
        # Designs of one name would write the same file, so they go to one rank, which notices that.
        rank, count = ranks.position()
        names = [design_name(source[0]) if count > 1 else "" for source in sources]
        own = sorted(set(names))[rank::count]
        statuses = np.zeros(len(sources))
        for k in np.flatnonzero([name in own for name in names]):
            statuses[k] = exit_status(run_one, work, sources[k], outputs, options)
        return int(ranks.summed(statuses).max())  # `torchrun` would kill the others if a rank failed early.
