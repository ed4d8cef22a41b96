"""The room that each block needs around it, so that wires can reach its pins."""

import numpy as np

from netlist_io.arrays import Indices, Points
from netlist_io.design import Design
from netlist_io.netlist import distinct

_AISLE_ROWS = 2  # beyond the halo of a side with pins, for the block's buffers


def beyond_halos(design: Design, blocks: Indices, inset: Points, *, aisles: bool) -> Points:
    """(blocks, 2), upright: at the sides of each, and above and below. `design` has halos built in, `inset` wide.

    A side needs a strip with a track for each of its pins. The opposite side gets the same, as blocks are mirrored.
    With `aisles`, there is also room for cells between the halos.
    """
    pins = np.flatnonzero(np.isin(design.pin_cell, blocks))
    cell = design.pin_cell[pins]
    block = np.searchsorted(blocks, cell)
    side = (
        np.tile(design.size[cell] / 2 - inset[block], 2) + np.tile(design.pin_offset[pins], 2) * [1, 1, -1, -1]
    ).argmin(1)
    counts = np.bincount(4 * block + side, minlength=4 * len(blocks)).reshape(-1, 2, 2).max(1)
    alike = distinct(design.cell_master[blocks])[1]  # They may leave different pins open, but must have one size.
    most = np.zeros_like(counts)
    np.maximum.at(most, alike, counts)
    tracks = design.metal.tracks if design.metal else ()
    supply = [sum(each.share / each.pitch for each in tracks if each.used and each.vertical == way) for way in (1, 0)]
    strips = most[alike] / np.where(supply, supply, np.inf)
    return np.where(strips > 0, np.maximum(strips - inset, aisles * _AISLE_ROWS * design.rows.height.min()), 0)
