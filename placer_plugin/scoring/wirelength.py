"""Half-perimeter wirelength, in double precision."""

import numpy as np

from netlist_io.design import Array, Design, Placement
from netlist_io.jit import kernel


@kernel
def _spans(centres: Array, net_start: Array, pin_cell: Array, pin_offset: Array, lengths: Array) -> None:
    for net in range(len(lengths)):
        for axis in range(2 if net_start[net] < net_start[net + 1] else 0):
            low, high = np.inf, -np.inf
            for pin in range(net_start[net], net_start[net + 1]):
                at = centres[pin_cell[pin], axis] + pin_offset[pin, axis]
                low, high = np.minimum(low, at), np.maximum(high, at)  # These keep a NaN.
            lengths[net] += high - low


def net_lengths(design: Design, placement: Placement) -> Array:
    """The width plus the height of the box around each net's pins; NaN if one of its cells has no place."""
    lengths = np.zeros(design.nets)
    _spans(design.centres(placement), design.net_start, design.pin_cell, design.turned_pin_offsets(placement), lengths)
    return lengths


def hpwl(design: Design, placement: Placement) -> float:
    """The sum of the nets' lengths, without weights."""
    return float(net_lengths(design, placement).sum())
