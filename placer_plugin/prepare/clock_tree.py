"""Finding the clock tree in a netlist. Moving any of its cells would change the skew that it was built for."""

import re

import numpy as np

from netlist_io import names
from netlist_io.arrays import Mask
from netlist_io.design import NONE, Design
from netlist_io.lefdef import DefDesign

# Some libraries give their clock pins no USE.
_CLOCK_PIN = re.compile(r"(CL?K|CP|CLOCK)_?[NB]?[0-9]?", re.IGNORECASE)
_MOST_PINS = 100  # on one net of a tree
_FEWEST_BUFFERS = 2  # One may be only the port's.


def _clock_pins(design: DefDesign) -> Mask:
    """The inputs that the library calls a clock."""
    clocks = [
        (number, name)
        for number, master in enumerate(design.source.masters)
        for name, pin in master.pins.items()
        if not pin.drives and (pin.use == "CLOCK" or _CLOCK_PIN.fullmatch(name))
    ]
    index = {name: k for k, name in enumerate({name for _, name in clocks})}
    is_clock = np.zeros((len(design.master_names) + 1, len(index) + 1), bool)
    for master, name in clocks:
        is_clock[master, index[name]] = True
    return is_clock[design.cell_master[design.pin_cell], names.look_up(design.pin_names, index)]


def clocked_cells(design: Design, known: Mask | None = None) -> tuple[Mask, bool]:
    """The registers, and the buffers and gates on the way to them; and whether those make a tree.

    `known` marks nets that are known to carry a clock.
    """
    if not isinstance(design, DefDesign):
        return np.zeros(design.cells, bool), False
    cell, net = design.pin_cell, design.pin_net
    listens = ~design.pin_drives & (design.net_level == NONE)[net]
    is_buffer = (np.bincount(cell, listens, design.cells) == 1) & (design.cell_master != NONE)
    is_buffer &= np.bincount(cell, design.pin_drives, design.cells) == 1
    clock = np.append(design.source.file.section("nets").has("use", "clock"), False)[design.source.net_record]
    clock[net[_clock_pins(design) & listens]] = True
    clock |= False if known is None else known
    drives = np.zeros(design.cells, bool)
    while (found := ~drives & (np.bincount(cell, design.pin_drives & clock[net], design.cells) > 0)).any():
        drives |= found
        clock[net[(found & is_buffer)[cell]]] = True
    buffered = np.bincount(net, design.pin_drives & is_buffer[cell], design.nets) > 0
    sinks = listens & clock[net]
    share = (buffered & (np.diff(design.net_start) <= _MOST_PINS))[net[sinks]].sum() / max(sinks.sum(), 1)
    is_built = share > 0.5 and (drives & is_buffer).sum() >= _FEWEST_BUFFERS
    return np.bincount(cell, clock[net], design.cells) > 0, bool(is_built)
