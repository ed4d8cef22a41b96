"""The nets of some macros while all other cells stay, for kernels that try moves of those macros."""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Points
from netlist_io.design import NONE, Design, Placement, turn
from netlist_io.geometry import grouped, starts
from netlist_io.jit import body
from placer_plugin.scoring import net_boxes

_MOST_MACRO_PINS = 48  # A net with more, such as a clock, spans the macros wherever they are.


class MacroNets(NamedTuple):
    rest: Boxes  # (nets, 4) around the pins that stay; inside out if there are none
    weight: Floats
    start: Indices  # of each net's pins on the macros
    xy: Points  # of those pins, as the macros stand
    # The rest lists the same pins by macro.
    first: Indices
    pin: Indices
    net: Indices  # or NONE for a macro's further pins on one net
    offset: Floats  # (orientations, pins, 2)

    @property
    def pull(self) -> Floats:
        """The weight of each macro's nets, each shared among the macros on it."""
        share = np.append(self.weight / np.diff(self.start), 0)[self.net]
        return np.diff(np.append(0, share.cumsum())[self.first])


def macro_nets(design: Design, placement: Placement, macros: Indices) -> MacroNets:
    number = np.full(design.cells, NONE)
    number[macros] = np.arange(len(macros))
    moves = number[design.pin_cell] != NONE
    count = np.bincount(design.pin_net[moves], minlength=design.nets)
    degree = np.diff(design.net_start)
    counts = (count > 0) & (count <= _MOST_MACRO_PINS) & (degree > 1) & (design.net_weight > 0)
    rest = net_boxes(design.without_pins(moves | ~counts[design.pin_net]), placement)
    rest[count == degree] = np.inf, np.inf, -np.inf, -np.inf
    pins = np.flatnonzero(moves & counts[design.pin_net])
    cell = design.pin_cell[pins]
    xy = design.centres(placement)[cell] + turn(design.pin_offset[pins], placement.orientation[cell])
    pin, first = grouped(number[cell], len(macros))
    net = (np.cumsum(counts) - 1)[design.pin_net[pins[pin]]]
    net[1:][(np.diff(net) == 0) & (np.diff(cell[pin]) == 0)] = NONE
    offset = np.stack([turn(design.pin_offset[pins[pin]], np.full(len(pin), way)) for way in range(8)])
    weight = design.relative_net_weight[counts]
    return MacroNets(rest[counts], weight, starts(count[counts]), xy, first, pin, net, offset)


@body
def put(nets: MacroNets, macro: int, x: float, y: float, orientation: int) -> None:
    """Move the pins of a macro, whose centre is at `x` and `y`."""
    for k in range(nets.first[macro], nets.first[macro + 1]):
        nets.xy[nets.pin[k], 0] = x + nets.offset[orientation, k, 0]
        nets.xy[nets.pin[k], 1] = y + nets.offset[orientation, k, 1]


@body
def length_at(nets: MacroNets, macro: int) -> float:
    """The weighted length of a macro's nets."""
    total = 0.0
    for k in range(nets.first[macro], nets.first[macro + 1]):
        net = nets.net[k]
        if net != NONE:
            left, bottom, right, top = nets.rest[net, 0], nets.rest[net, 1], nets.rest[net, 2], nets.rest[net, 3]
            for pin in range(nets.start[net], nets.start[net + 1]):
                left = min(left, nets.xy[pin, 0])
                right = max(right, nets.xy[pin, 0])
                bottom = min(bottom, nets.xy[pin, 1])
                top = max(top, nets.xy[pin, 1])
            total += nets.weight[net] * (right - left + top - bottom)
    return total
