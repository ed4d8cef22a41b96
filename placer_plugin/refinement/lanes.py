"""Numbering the sites of some segments. A lane is all the sites at one y that share a grid."""

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers, Mask
from netlist_io.design import TOLERANCE, Rows
from netlist_io.sites import row_under

LANE_BITS = 32
LANE = 2**LANE_BITS  # A site's key is its lane times this, plus its number in the lane.


class Lanes:
    def __init__(self, segments: Rows, upside_down: Mask, left: float) -> None:
        """The segments have sites of one size. Sites are numbered from `left`."""
        self.pitch = segments.pitch[0]
        self.height = segments.height[0]
        column = np.floor((segments.x - left + TOLERANCE / 2) / self.pitch).astype(np.int64)
        phase = segments.x - column * self.pitch
        grids = np.column_stack([segments.y, phase.round(7), upside_down])
        _, example, lane = np.unique(grids, axis=0, return_index=True, return_inverse=True)
        self.xy = np.column_stack([phase, segments.y])[example]  # of each lane's site 0
        self.upside_down = upside_down[example]
        self._segments = segments
        self._segment_key = lane.ravel() * LANE + column

    def keys(self, x: Floats, segment: Indices) -> Integers:
        sites = np.rint((x - self._segments.x[segment]) / self.pitch).astype(np.int64)
        return self._segment_key[segment] + sites

    def runs(self, parts: Rows) -> tuple[Integers, Integers]:
        """The first keys of parts of the segments, ascending, and their sites."""
        key = self.keys(parts.x, row_under(self._segments, parts.boxes[:, :2]))
        order = np.argsort(key)
        return key[order], parts.sites[order]
