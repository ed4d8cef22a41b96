"""The free sites that `--padding` asks for beside each cell."""

import numpy as np

from netlist_io import names
from netlist_io.arrays import Integers, Mask
from netlist_io.design import Design
from netlist_io.notices import notify
from netlist_io.sdc.tcl.patterns import glob
from placer_plugin.options import Pad


def padding_of(design: Design, pads: list[Pad]) -> Integers:
    """(cells, 2): the sites to the left and to the right of each. Blocks and fixed cells get none."""
    sites = np.zeros((design.cells, 2), int)
    for name, left, right in pads:
        sites[_named(design, name) if name else slice(None)] = left, right
    return sites * (~design.fixed & ~design.constraints.block)[:, None]


def _named(design: Design, name: str) -> Mask:
    """The cells of the masters that match, or if the library has none, the cells that match."""
    matches = glob(names.plain(np.array([name], object))[0], classes=False).fullmatch
    if any(map(matches, design.library.masters)):
        return np.array([*(bool(matches(master)) for master in design.master_names), False])[design.cell_master]
    if "*" in name or "?" in name:
        cells = np.fromiter(map(bool, map(matches, names.plain(design.cell_names))), bool, design.cells)
    else:
        cells = design.cell_names == name
        cells = cells if cells.any() else names.match(design.cell_names, np.array([name], object)) == 0
    if not cells.any():
        notify(f"{design.name}: the padding for {name!r} is not used, as no master or cell has such a name.")
    return cells
