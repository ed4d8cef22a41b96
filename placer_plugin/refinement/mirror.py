"""Mirroring macros where they stand, one at a time, where their symmetry allows and wires get shorter."""

import numpy as np

from netlist_io.arrays import Floats, Indices, Mask, Points
from netlist_io.design import FLIPPED, MIRRORED, Design, Placement
from netlist_io.geometry import starts
from netlist_io.jit import kernel
from placer_plugin.refinement.nets import LARGEST_NET

_PASSES = 3


@kernel
def _mirror(
    along: Floats,
    offset: Points,
    net_start: Indices,
    weight: Floats,
    first: Indices,
    pins: Indices,
    nets: Indices,
    mirrored: Mask,
) -> None:
    """On one axis. Macro `k` has `pins[first[k]:first[k + 1]]`, which are on `nets`."""
    for _ in range(_PASSES):
        for macro in range(len(mirrored)):
            length = np.zeros(2)
            for side in range(3):
                for k in range(first[macro], first[macro + 1] if side < 2 else 0):
                    if k == first[macro] or nets[k] != nets[k - 1]:
                        on_net = along[net_start[nets[k]] : net_start[nets[k] + 1]]
                        length[side] += weight[nets[k]] * (on_net.max() - on_net.min())
                if side == 0 or (side == 2 and length[1] >= length[0]):  # Try it, and go back if that is no better.
                    mirrored[macro] ^= True
                    for pin in pins[first[macro] : first[macro + 1]]:
                        along[pin] -= 2 * offset[pin]
                        offset[pin] = -offset[pin]


def mirror_macros(design: Design, placement: Placement) -> Placement:
    orientation = placement.orientation.copy()
    for axis, change in enumerate((MIRRORED, FLIPPED)):
        free = design.macro & design.constraints.symmetry[:, axis]
        if free.any():
            offset = design.turned_pin_offsets(placement)[:, axis].copy()
            along = design.centres(placement)[design.pin_cell, axis] + offset
            pins = np.flatnonzero(free[design.pin_cell] & (np.diff(design.net_start) <= LARGEST_NET)[design.pin_net])
            pins = pins[np.argsort(design.pin_cell[pins], kind="stable")]
            first = starts(np.bincount(design.pin_cell[pins], minlength=design.cells)[free])
            mirrored = np.zeros(free.sum(), bool)
            _mirror(along, offset, design.net_start, design.net_weight, first, pins, design.pin_net[pins], mirrored)
            orientation[np.flatnonzero(free)[mirrored]] ^= change
    return Placement(placement.xy, orientation)
