"""What changes in the problem between loops: cells in hot spots grow, IO pins follow their logic, regions tighten."""

from collections.abc import Callable

import numpy as np

from netlist_io.design import NONE
from netlist_io.geometry import ragged_range
from placer_plugin.forces import dials
from placer_plugin.loose_pins import LoosePins
from placer_plugin.network.problem import Problem, centre_bounds
from placer_plugin.network.state import State
from placer_plugin.scoring import demand

Steer = Callable[[float], None]  # is told the run's progress
_SPREAD_FROM_OVERFLOW = 0.45  # Above it, cells are still heaped up and the map of demand says little.
_SPREAD_UNTIL = 0.9  # progress; the rest of the run settles the last change
_HOT_SHARE = 0.15  # of the cells. A larger share lowers the peak further, and lengthens wires more.
_GROWTH, _MOST_INFLATION = 0.5, 2.0
_BOXES_FROM = 0.4  # progress


def steering_for(problem: Problem, state: State, routability: bool) -> list[Steer]:
    design = problem.features.design
    steering: list[Steer] = [_HotSpots(problem, state)] if routability else []
    if np.isin(design.pin_cell[problem.wiring.pins], design.loose_pins).any():
        steering.append(_Pins(problem, state))
    if len(design.constraints.regions.boxes) > len(design.constraints.regions):
        steering.append(_RegionBoxes(problem, state))
    return steering


class _HotSpots:
    """Cells grow while the routing demand around them is among the highest, and shrink back when it is not."""

    def __init__(self, problem: Problem, state: State) -> None:
        self._problem, self._state, self._growth = problem, state, np.ones(state.cells)
        self._standard = ~problem.features.design.macro[problem.cells]

    def __call__(self, progress: float) -> None:
        from scipy import ndimage

        problem, state, design = self._problem, self._state, self._problem.features.design
        if state.dials[dials.OVERFLOW] > _SPREAD_FROM_OVERFLOW or progress > _SPREAD_UNTIL or not self._standard.any():
            return
        wires = demand(design, design.placed(problem.corners(state.centres)))
        heat = ndimage.map_coordinates(
            wires, (state.centres / problem.extent * len(wires) - 0.5).T[::-1], order=1, mode="nearest"
        )
        threshold = np.quantile(heat[self._standard], 1 - _HOT_SHARE)
        if threshold > 0:
            self._growth = np.clip(self._growth * (heat / threshold) ** _GROWTH, 1, _MOST_INFLATION)
            state.inflate(problem, problem.inflation * np.where(self._standard, self._growth, 1))


class _Pins:
    def __init__(self, problem: Problem, state: State) -> None:
        self._problem, self._state, self._design = problem, state, problem.features.design
        cell = self._design.pin_cell[problem.wiring.pins]
        self._pins = np.flatnonzero(np.isin(cell, self._design.loose_pins))
        self._which, self._loose = np.searchsorted(self._design.loose_pins, cell[self._pins]), LoosePins(self._design)

    def __call__(self, progress: float) -> None:
        xy = self._loose.assign(self._design.placed(self._problem.corners(self._state.centres)))
        offset = (xy[self._which] - self._design.core[:2]) / self._problem.unit
        self._state.pin_offset[self._state.device.put(self._pins)] = self._state.device.floats(offset)


class _RegionBoxes:
    """The loop keeps a cell in one box. At first that is the one around its region, and later its nearest part."""

    def __init__(self, problem: Problem, state: State) -> None:
        design, self._state = problem.features.design, state
        regions, region = design.constraints.regions, design.constraints.region[problem.cells]
        parts = np.append(np.bincount(regions.owner), 0)[region]
        cells = np.flatnonzero((region != NONE) & (parts > 1))
        member, k = ragged_range(parts[cells])
        self._cell, by_owner = cells[member], np.argsort(regions.owner, kind="stable")
        boxes = regions.boxes[by_owner[np.searchsorted(regions.owner[by_owner], region[self._cell]) + k]]
        # A cell may reach over a box's edge, which lets it pass into a box that abuts.
        boxes = (boxes - np.tile(design.core[:2], 2)) / problem.unit
        low, high = centre_bounds(boxes + np.array([-1, -1, 1, 1]), problem.bare_size[self._cell])
        bounds = problem.low[self._cell], problem.high[self._cell]
        self._boxes, self._low, self._high = boxes, low.clip(*bounds), high.clip(*bounds)

    def __call__(self, progress: float) -> None:
        if progress >= _BOXES_FROM and len(self._cell):
            centre = self._state.centres[self._cell]
            distance = abs(centre.clip(self._boxes[:, :2], self._boxes[:, 2:]) - centre).sum(1)
            order = np.lexsort((distance, self._cell))
            nearest = order[np.unique(self._cell[order], return_index=True)[1]]
            nearest = nearest[self._state.mobile.cpu().numpy()[self._cell[nearest]] > 0]
            self._state.confine(self._cell[nearest], self._low[nearest], self._high[nearest])
