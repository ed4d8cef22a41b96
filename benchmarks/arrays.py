"""How a design's blocks are arranged if they come unplaced: on its own die, and from Verilog."""

import re
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy import ndimage
from tables import print_header, print_row

import placer_plugin
from netlist_io import files
from netlist_io.geometry import coverage
from netlist_io.lefdef import DefDesign
from netlist_io.lefdef.block_pins import BlockPins

_BIN_ROWS = 10
_IN_USE = 0.2  # of a bin's area


def figures(result: placer_plugin.Result) -> dict[str, float]:
    design, placement = result.design, result.placement
    assert isinstance(design, DefDesign)
    blocks = np.flatnonzero(design.constraints.block)
    logic = design.boxes(placement)[~design.fixed & ~design.constraints.block]
    bins = np.ceil((design.core[2:] - design.core[:2]) / (_BIN_ROWS * design.rows.height.min())).astype(int)
    density = coverage(logic, design.core, bins)
    region = ndimage.label(density > _IN_USE)[0]
    region = np.where(region > 0, region, ndimage.maximum_filter(region, 3))  # with the bins on its rim
    return {
        "distinct x and y": sum(len(np.unique(along.round(6))) for along in placement.xy[blocks].T),
        "logic in one region": np.bincount(region.ravel(), density.ravel())[1:].max() / density.sum(),
        "pins on tracks": BlockPins(design).share_on_tracks(placement, blocks),
    } | {
        key: result.report[key] for key in ("hpwl", "routed_length", "routing_overflow", "tns") if key in result.report
    }


def unplaced(path: Path, masters: set[str], folder: Path) -> Path:
    """A copy of a DEF in which the instances of those masters have no place. They keep their halos."""
    places = rf"(- +\S+ +(?:{'|'.join(map(re.escape, masters))})\s[^;]*?)\+ (?:FIXED|PLACED) \([^)]*\) \w+"
    copy = folder / "unplaced.def"
    copy.write_text(re.sub(places, r"\1", files.read_bytes(path).decode()))
    return copy


@click.command(help=__doc__)
@click.argument("design", type=Path)
@click.option("--lef", multiple=True, required=True)
@click.option("--verilog")
@click.option("--utilization", default=0.68)
@click.option("--lib", multiple=True, help="With these, the runs are timed.")
@click.option("--sdc")
@click.option("--clock-period", type=float)
@click.option("--wire-rc", type=float, nargs=2)
@click.option("--seed", default=0)
@click.option("--threads", type=int)
@click.option("--plots", type=Path, help="A folder for a picture of each run.")
def main(design: Path, verilog: str | None, utilization: float, plots: Path | None, **options: Any) -> None:
    results = {"given places": placer_plugin.place(design, **options)}
    given = results["given places"].design
    with tempfile.TemporaryDirectory() as folder:
        masters = set(given.master_names[given.cell_master[given.constraints.block]])
        results["own die"] = placer_plugin.place(
            unplaced(files.find(design) or design, masters, Path(folder)), **options
        )
    if verilog:
        results["from Verilog"] = placer_plugin.place(verilog, utilization=utilization, **options)
    rows = {name: figures(result) for name, result in results.items()}
    print_header("blocks", *rows["own die"])
    for name, row in rows.items():
        print_row(name, *(f"{value:,.3f}" if abs(value) < 10 else f"{value:,.0f}" for value in row.values()))
    for name, result in results.items() if plots else ():
        result.plot(f"{plots}/{name.replace(' ', '-')}.png")


if __name__ == "__main__":
    main()
