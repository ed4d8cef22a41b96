"""Write a placement as `place_cell` commands for Vivado."""

from pathlib import Path

import numpy as np

from netlist_io import columns, files
from netlist_io.design import NONE, Array, Design, Placement
from netlist_io.fpga.device import Device
from netlist_io.fpga.primitives import BRAM, CARRY, DSP, FF, IO, LUT, MACROS, URAM
from netlist_io.tcl import words

_SITES = {LUT: "SLICE", FF: "SLICE", CARRY: "SLICE", DSP: "DSP48E2", BRAM: "RAMB36", URAM: "URAM288"}
_BELS = {
    LUT: [f"/{letter}{inputs}LUT" for letter in "ABCDEFGH" for inputs in "56"],
    FF: [f"/{letter}FF{second}" for letter in "ABCDEFGH" for second in ("", "2")],
}


def site_names(device: Device, resource: int, xy: Array, bel: Array) -> Array:
    """Vivado counts the columns and the rows of each kind of site by themselves."""
    offering = device.xy[device.slots[:, resource] > 0]
    column, row = (np.searchsorted(np.unique(offering[:, axis]), xy[:, axis]) for axis in range(2))
    row = row * device.slots[:, URAM].max() + bel if resource == URAM else row
    return f"{_SITES[resource]}_X" + columns.numbers(column) + "Y" + columns.numbers(row)


def write_tcl(path: Path, design: Design, placement: Placement, *, macros_only: bool = False) -> None:
    source, bel = design.device_source, placement.bels
    site = np.full(design.cells, "", object)
    for resource in MACROS if macros_only else _SITES:
        cells = np.flatnonzero(source.resource == resource)
        site[cells] = site_names(source.device, resource, placement.xy[cells], bel[cells])
        if resource in _BELS:  # Vivado finds the BELs of memories and muxes itself.
            is_lut = np.array([name.startswith(("LUT", "INV", "FD")) and name != "LUT6_2" for name in source.types])
            cells = cells[is_lut[source.cell_type[cells]]]
            site[cells] += np.array(_BELS[resource], object)[bel[cells]]
    for cell in np.flatnonzero(source.resource == IO):
        if not source.types[source.cell_type[cell]].startswith("BUFG"):
            site[cell] = source.device.pads.get((*placement.xy[cell].astype(int), bel[cell]), "")
    # Macros and groups come first, so that nothing else can be in their way.
    order = np.lexsort((design.constraints.group == NONE, ~np.isin(source.resource, MACROS)))
    order = order[site[order] != ""]
    pairs = columns.lines("   ", words(design.cell_names[order]), words(site[order]))
    head = ["# Written by placer-plugin. Source it in Vivado on the synthesized design, then run place_design."]
    files.write_atomically(
        path, columns.join(head, ["place_cell {", *pairs, "}"] if len(pairs) else []), design.sources
    )
