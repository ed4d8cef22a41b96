"""The cells that go wherever a block goes, such as its buffers and the multiplexers between the ways of a cache."""

import numpy as np

from netlist_io.arrays import Indices, Mask
from netlist_io.design import NONE, Design

_HOPS = 10


def leaders(design: Design, blocks: Mask) -> Indices:
    """For each cell, a pin of the block that it follows, or NONE.

    A cell follows if no more nets would run between the blocks and the logic with the cell on the blocks' side.
    """
    degree = np.diff(design.net_start)
    wired = ((degree > 1) & (design.net_weight > 0))[design.pin_net]
    # A select line or a clock has many sinks, and most of them will follow too.
    share = wired / np.where(design.pin_drives, 1, np.maximum(degree[design.pin_net] - 1, 1))
    leader = np.full(design.cells, NONE)
    for _ in range(_HOPS):
        inside = (blocks | (leader != NONE))[design.pin_cell]
        outside = np.bincount(design.pin_net, ~inside, design.nets)
        closes = (outside == 1)[design.pin_net] & ~inside & wired
        gain = np.bincount(design.pin_cell, closes - share * (outside == degree)[design.pin_net], design.cells)
        joins = np.flatnonzero(closes & ((gain >= 0) & ~design.fixed)[design.pin_cell])
        pins = np.flatnonzero(inside)
        of_net = np.full(design.nets, NONE)
        of_net[design.pin_net[pins]] = np.where(blocks[design.pin_cell[pins]], pins, leader[design.pin_cell[pins]])
        leader[design.pin_cell[joins]] = of_net[design.pin_net[joins]]
    return leader
