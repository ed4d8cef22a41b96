"""The grid of a global router, and how many wires may cross from each of its gcells to the next."""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Integers, Points
from netlist_io.design import NONE, Design, Placement, turn
from netlist_io.geometry import ragged_range
from netlist_io.jit import kernel, u64
from netlist_io.metal import Metal, Shapes, Tracks

_GCELLS_PER_CELL = 16  # at most. Over a nearly empty die, gcells grow instead of multiplying.
_MOST_GCELLS_ANYWAY = 2**18
_STRIPES = 64  # across a gcell, each a bit. Shapes that cover the same stripe block it once.


class Grid(NamedTuple):
    """Its last row and column take what is left of the die."""

    origin: Floats
    gcell: Floats  # width and height
    bins: Integers  # columns and rows

    @classmethod
    def over(cls, metal: Metal, cells: int) -> Grid:
        extent = metal.die[2:] - metal.die[:2]
        crowding = (extent / metal.gcell).clip(1).prod() / max(_GCELLS_PER_CELL * cells, _MOST_GCELLS_ANYWAY)
        gcell = np.array(metal.gcell) * np.ceil(crowding**0.5)
        return cls(metal.die[:2], gcell, np.maximum(extent / gcell + 1e-6, 1).astype(int))

    @property
    def outline(self) -> Boxes:
        return np.append(self.origin, self.origin + self.gcell * self.bins)

    def locate(self, xy: Points) -> Points:
        """In gcells, from the origin."""
        return ((xy - self.origin) / self.gcell).clip(0, self.bins - 1e-6)


@kernel
def _block(boxes: Boxes, stripes: Integers) -> None:
    """For a layer that runs along x. A shape inside one gcell blocks the way to the next."""
    for left, bottom, right, top in boxes:
        for row in range(int(bottom), int(top) + 1):
            low = round(max(bottom - row, 0) * _STRIPES)
            count = round(min(top - row, 1) * _STRIPES) - low
            if count > 0:
                covered = ~u64(0) >> u64(_STRIPES - count) << u64(low)
                for column in range(int(left), max(int(right), int(left) + 1)):
                    stripes[row, column] |= covered


def supply(design: Design, metal: Metal, placement: Placement, grid: Grid) -> Floats:
    """(2, rows, columns): the tracks from each gcell to the right, and upwards."""
    own = _shapes_of_cells(design, metal, placement)
    boxes = grid.locate(np.vstack([metal.fixed.boxes, own.boxes]).reshape(-1, 2)).reshape(-1, 4)
    levels = np.append(metal.fixed.level, own.level)
    total = np.zeros((2, *grid.bins[::-1]), np.float32)
    for level, tracks in enumerate(metal.tracks):
        if tracks.used and tracks.share:
            way = int(tracks.vertical)
            along_x = total[way].T if way else total[way]
            stripes = np.zeros(along_x.shape, np.uint64)
            _block(np.ascontiguousarray(boxes[levels == level][:, [1, 0, 3, 2] if way else [0, 1, 2, 3]]), stripes)
            along_x += _free_tracks(tracks, metal, grid, stripes)
    total[0, :, -1] = total[1, -1] = 0
    return total


def _free_tracks(tracks: Tracks, metal: Metal, grid: Grid, stripes: Integers) -> Floats:
    """Whole tracks, rounded as OpenROAD does: down, in single precision, and to no less than one."""
    across = int(not tracks.vertical)
    borders = np.append(grid.origin[across] + grid.gcell[across] * np.arange(grid.bins[across]), metal.die[2 + across])
    laid = np.diff(np.ceil((borders - tracks.first) / tracks.pitch - 1e-6).clip(0, tracks.count)).astype(np.float32)
    covered = np.arange(_STRIPES + 1, dtype=np.float32) / _STRIPES * (1 - metal.porosity)
    blocked = np.ceil(covered * np.float32(grid.gcell[across] / tracks.pitch))
    blocked[covered == 1] = np.inf
    free = np.maximum(laid[:, None] - blocked[np.bitwise_count(stripes)], 0)
    return np.maximum(np.floor(free * (1 - np.float32(round(1 - tracks.share, 6)))), free > 0)


def _shapes_of_cells(design: Design, metal: Metal, placement: Placement) -> Shapes:
    """Their pins and obstructions on the layers in use."""
    kept = np.flatnonzero(np.array([tracks.used for tracks in metal.tracks])[metal.of_masters.level])
    if not len(kept):
        return Shapes()
    start: Indices = np.searchsorted(metal.master[kept], np.arange(len(design.master_names) + 1))
    count = np.where(design.cell_master == NONE, 0, np.diff(start)[design.cell_master])
    cell, k = ragged_range(count * np.isfinite(placement.xy[:, 0]))
    shape = kept[start[design.cell_master[cell]] + k]
    size = design.size[cell]
    orientation = placement.orientation[cell]
    first, second = (turn(corner * size, orientation) for corner in np.hsplit(metal.of_masters.boxes[shape], 2))
    centre = design.centres(placement)[cell]
    boxes = np.hstack([centre + np.minimum(first, second), centre + np.maximum(first, second)])
    return Shapes(boxes, metal.of_masters.level[shape])
