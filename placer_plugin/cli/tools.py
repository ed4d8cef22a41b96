"""The commands `check`, `features`, `generate` and `flows`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

import placer_plugin
from placer_plugin.cli.failures import NOT_LEGAL
from placer_plugin.cli.families import with_recorded_library
from placer_plugin.cli.shared import (
    PATH,
    config_options,
    reading_options,
    reporting_errors,
    seed_option,
    timing_options,
    without_libraries,
)
from placer_plugin.data import DATA


@click.command()
@click.argument("files", metavar="DESIGN... [RESULT]", nargs=-1, required=True, type=PATH)
@reading_options
@timing_options
@click.option(
    "--stage", type=click.Choice(["macros", "detailed"]), default="detailed", help="macros judges only those."
)
@config_options("stage")
@reporting_errors
def check(files: tuple[Path, ...], **reading: Any) -> int:
    """Print the wirelength, congestion, timing and legality of a placement as JSON. Exits 1 if it is illegal.

    RESULT is a .def or a .pl. Without one, DESIGN's own placement is judged.
    """
    from placer_plugin.formats import is_verilog

    named = without_libraries(files, reading)
    design, result = (named, None) if len(named) == 1 or is_verilog(named[-1]) else (named[:-1], named[-1])
    verdict = with_recorded_library(partial(placer_plugin.check, design, result), named, reading)
    click.echo(json.dumps(verdict, indent=2))
    return 0 if verdict["legal"] else NOT_LEGAL


@click.command()
@click.argument("named", metavar="DESIGN...", nargs=-1, required=True, type=PATH)
@reading_options
@click.option("--out", type=PATH, help="What to write.  [default: <name>.features.<format>]")
@click.option(
    "--format",
    type=click.Choice(["safetensors", "dgl"]),
    default="safetensors",
    show_default=True,
    help="dgl writes a folder for DGL's CSVDataset.",
)
@click.option("--groups", help="Comma-separated feature groups.  [default: all]")
@seed_option
@config_options("out")
@reporting_errors
def features(
    named: tuple[Path, ...], out: Path | None, format: str, groups: str | None, seed: int, **reading: Any
) -> None:
    """Save the DE-HNN hypergraph of DESIGN and its features."""
    from netlist_io.files import check_not_input
    from placer_plugin.cli.inputs import protected_files

    design = without_libraries(named, reading)
    loaded = with_recorded_library(partial(placer_plugin.read, design), design, reading)
    out = out or Path(f"{loaded.name}.features.{format}")
    check_not_input(out, protected_files(design, reading))
    chosen = None if groups is None else groups.replace(",", " ").lower().split()
    placer_plugin.save_features(loaded, out, chosen, seed, format=format)
    click.echo(click.format_filename(out))


@click.command()
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets one folder for each design.")
@click.option("--like", type=PATH, metavar="DIR", help="A design whose kind, size and device to take.")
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
@seed_option
@reporting_errors
def generate(out: Path, **options: Any) -> None:
    """Make random Bookshelf designs, for rows or for an FPGA."""
    for aux in placer_plugin.generate(out, **{name: value for name, value in options.items() if value is not None}):
        click.echo(click.format_filename(aux))


@click.command()
@reporting_errors
def flows() -> None:
    """Print the folder of the scripts for other tools."""
    click.echo(click.format_filename(DATA / "flows"))
