"""Putting the signal pins of blocks on the routing tracks."""

from functools import cache

import numpy as np

from netlist_io.arrays import Floats, Indices, Mask, Points
from netlist_io.design import FIRST_SIDEWAYS, Placement, turn
from netlist_io.layers import Layer
from netlist_io.lefdef.boundary import tracks_of
from netlist_io.lefdef.source import DefDesign

_MOST_LEADS = 16  # pins of a block that are each tried on a track


class BlockPins:
    """A pin is on a track if a wire on it lies within the pin's first shape."""

    def __init__(self, design: DefDesign) -> None:
        self._design = design
        self._corners = design.metal.die.reshape(2, 2) if design.metal else design.core.reshape(2, 2)
        self._grid = max(round(design.source.library.grid * design.source.file.units), 1) / design.source.file.units
        self._tracks = cache(self._tracks_on)
        self._pins = cache(self._pins_of)

    def reach(self, blocks: Indices) -> Points:
        """How far each block, in any orientation, may have to go along x and y."""
        reach = np.full((len(blocks), 2), self._grid)
        for k, master in enumerate(self._design.cell_master[blocks]):
            for layer, _, _ in self._pins(master, 0):
                reach[k] = np.maximum(reach[k], self._tracks(layer.name)[1] / 2 + self._grid)
        return reach

    def snapped(self, placement: Placement, blocks: Indices) -> Placement:
        """Each block goes to the nearest place, on the manufacturing grid, that has most of its pins on tracks."""
        xy = placement.xy.copy()
        xy[blocks] = np.rint(xy[blocks] / self._grid) * self._grid
        for block, reach in zip(blocks, self.reach(blocks), strict=True):
            for axis in range(2):
                misses = self._misses(block, placement.orientation[block], axis, xy[block, axis] + np.zeros(1))[0][0]
                shifts = np.rint(np.append(0, misses[:: len(misses) // _MOST_LEADS + 1]) / self._grid) * self._grid
                shifts = shifts[abs(shifts) <= reach[axis]]
                hits = self._misses(block, placement.orientation[block], axis, xy[block, axis] + shifts)[1].sum(1)
                xy[block, axis] += shifts[np.lexsort((abs(shifts), -hits))[0]]
        xy[blocks] = xy[blocks].round(9)
        return Placement(xy, placement.orientation)

    def share_on_tracks(self, placement: Placement, blocks: Indices) -> float:
        hits = [
            self._misses(block, placement.orientation[block], axis, placement.xy[block, axis : axis + 1])[1][0]
            for block in blocks
            for axis in range(2)
        ]
        return float(np.concatenate(hits).mean())

    def _misses(self, block: int, orientation: int, axis: int, corners: Floats) -> tuple[Floats, Mask]:
        """(corners, pins on layers across that axis): the way to the nearest track, and if it is short enough."""
        ways: list[Floats] = [np.zeros((len(corners), 0))]
        slacks: list[Floats] = [np.zeros(0)]
        for layer, offset, slack in self._pins(self._design.cell_master[block], orientation):
            if layer.vertical != axis:
                tracks = self._tracks(layer.name)[0]
                at = corners[:, None] + offset
                ways.append(tracks[np.searchsorted((tracks[1:] + tracks[:-1]) / 2, at)] - at)
                slacks.append(slack)
        return np.hstack(ways), abs(np.hstack(ways)) <= np.concatenate(slacks) + self._grid / 2 + 1e-9

    def _tracks_on(self, name: str) -> tuple[Floats, float]:
        source = self._design.source
        layer = source.library.layers[name]
        return tracks_of(source.file, layer, int(not layer.vertical), self._corners)

    def _pins_of(self, number: int, orientation: int) -> list[tuple[Layer, Floats, Floats]]:
        """For each layer: its pins, from the corner and across the tracks; and how far each may miss one."""
        master = self._design.source.masters[number]
        size = np.array([master.width, master.height])
        found = []
        for layer in self._design.layers:
            shapes = [
                pin.shapes[0] for pin in master.pins.values() if not pin.supply and pin.shape_layers[:1] == [layer.name]
            ]
            if shapes and len(self._tracks(layer.name)[0]):
                ends = turn(np.reshape(shapes, (-1, 2)) - size / 2, np.full(2 * len(shapes), orientation))
                ends = (ends + size[:: -1 if orientation >= FIRST_SIDEWAYS else 1] / 2)[:, int(not layer.vertical)]
                ends = ends.reshape(-1, 2)
                found.append((layer, ends.mean(1), np.maximum(np.ptp(ends, 1) - layer.width, 0) / 2))
        return found
