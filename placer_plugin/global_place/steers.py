"""What acts between loops: late paths gain weight, hot spots spread, IO pins follow logic, and regions tighten."""

from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from netlist_io.design import NONE
from netlist_io.geometry import ragged_range
from placer_plugin import scoring
from placer_plugin.global_place.counsel import Counsel
from placer_plugin.global_place.problem import Problem, centre_bounds
from placer_plugin.global_place.slack import Slack
from placer_plugin.global_place.steering import Anchors, Bounds, Branches, Request, Snapshot, Steer
from placer_plugin.legalize.loose_pins import LoosePins
from placer_plugin.routing.branches import FEWEST_PINS, branches
from placer_plugin.routing.relief import Relief

if TYPE_CHECKING:
    from placer_plugin.timing.weights import TimingWeights

_SPREAD_FROM_OVERFLOW = 0.45  # Above it, cells are still heaped up and the map of demand says little.
_SPREAD_UNTIL = 0.9  # progress; the rest of the run settles the last change
_LOOPS_IF_CALM = 3  # between routings, while few cells are strained
_LOOPS_PER_TREE = 2
_TREES_FROM = 0.5  # progress. Before it, trees would only tie neighbours of chance together.
_TREE_ODDS = 7 / 3  # of its weight, against its box
_BOXES_FROM = 0.4  # progress


def steers_for(
    problem: Problem, network: Counsel, relief: Relief | None = None, weights: TimingWeights | None = None
) -> list[Steer]:
    design = problem.design
    steers: list[Steer] = [Congestion(problem, network, relief)] if relief else []
    if relief and relief.follows_trees:
        steers.append(LargeNets(problem, network))
    if np.isin(design.pin_cell[problem.wiring.pins], design.loose_pins).any():
        steers.append(IoPins(problem))
    if len(design.constraints.regions.boxes) > len(design.constraints.regions):
        steers.append(RegionBoxes(problem))
    if design.macro.any():
        steers.append(Slack(problem))
    if weights and len(problem.wiring.nets):
        steers.append(LatePaths(problem, network, weights))
    return steers


class LatePaths:
    """The design is timed as it stands, and the nets and sinks that make it late are pulled in."""

    def __init__(self, problem: Problem, network: Counsel, weights: TimingWeights) -> None:
        design = problem.design
        self._problem = problem
        self._network = network
        self._weights = weights
        self._loose = LoosePins(design) if design.made_floorplan and len(design.loose_pins) else None

    def __call__(self, now: Snapshot) -> Request:
        placement = now.placement
        if self._loose:
            placement = replace(placement, xy=placement.xy.copy())
            placement.xy[self._problem.design.loose_pins] = self._loose.assign(placement)
        wiring = self._problem.wiring
        weights = self._weights
        urgency = np.ones(self._problem.design.nets)
        urgency[wiring.nets] = self._network.net_urgency
        budget, softness, pull, _ = self._network.design_gates
        weights.gates = weights.gates._replace(urgency=urgency, budget=budget, softness=softness, pull=pull)
        timing = weights.update(placement)
        net_weight, pin_weight = weights.net[wiring.nets], weights.pin[wiring.pins]
        added = (net_weight - 1).clip(0) + np.add.reduceat(pin_weight, wiring.start[:-1])
        self._network.tell_timing(timing.net_slack[wiring.nets] - timing.wns, timing.critical_delay, added)
        return Request(net_weight=net_weight, pin_weight=pin_weight)


class Congestion:
    """The design is routed as it stands. Where tracks run short, cells grow and wires along that axis weigh more."""

    def __init__(self, problem: Problem, network: Counsel, relief: Relief) -> None:
        self._problem = problem
        self._network = network
        self._relief = relief
        self._calls = count()

    def __call__(self, now: Snapshot) -> Request | None:
        if now.overflow > _SPREAD_FROM_OVERFLOW or now.progress > _SPREAD_UNTIL:
            return None
        relief = self._relief
        if next(self._calls) % (1 if relief.is_crowded else _LOOPS_IF_CALM):
            return None
        relief.update(now.placement)
        self._network.tell_load(relief.load[self._problem.cells])
        inflation = relief.inflation[self._problem.cells] ** self._network.cell_strain
        return Request(inflation=inflation, axis_weight=relief.axis_weight[self._problem.wiring.nets])


class LargeNets:
    """A box leaves a net's inner pins free, though they lengthen its route. So its tree takes most of its weight."""

    def __init__(self, problem: Problem, network: Counsel) -> None:
        self._problem = problem
        self._network = network
        self._large = np.diff(problem.wiring.start) >= FEWEST_PINS
        self._calls = count()

    def __call__(self, now: Snapshot) -> Request | None:
        if now.progress < _TREES_FROM or next(self._calls) % _LOOPS_PER_TREE:
            return None
        wiring = self._problem.wiring
        xy = scoring.pin_points(self._problem.design, now.placement)[wiring.pins]
        found = branches(xy, wiring.start, wiring.start[:-1], self._large)
        odds = _TREE_ODDS * self._network.design_gates[-1]
        return Request(trees=Branches(found, odds / (1 + odds) * self._large))


class IoPins:
    """Unplaced IO pins move to the slots nearest their logic."""

    def __init__(self, problem: Problem) -> None:
        design = problem.design
        cell = design.pin_cell[problem.wiring.pins]
        self._problem = problem
        self._pins = np.flatnonzero(np.isin(cell, design.loose_pins))
        self._which = np.searchsorted(design.loose_pins, cell[self._pins])
        self._loose = LoosePins(design)

    def __call__(self, now: Snapshot) -> Request:
        xy = self._loose.assign(now.placement)[self._which]
        return Request(anchors=Anchors(self._pins, (xy - self._problem.design.core[:2]) / self._problem.unit))


class RegionBoxes:
    """The loop keeps a cell in one box. At first that is the one around its region, and later its nearest part."""

    def __init__(self, problem: Problem) -> None:
        design = problem.design
        regions = design.constraints.regions
        region = design.constraints.region[problem.cells]
        parts = np.append(np.bincount(regions.owner), 0)[region]
        cells = np.flatnonzero((region != NONE) & (parts > 1))
        member, k = ragged_range(parts[cells])
        self._cell = cells[member]  # of each pair of a cell and a box
        by_owner = np.argsort(regions.owner, kind="stable")
        boxes = regions.boxes[by_owner[np.searchsorted(regions.owner[by_owner], region[self._cell]) + k]]
        self._boxes = (boxes - np.tile(design.core[:2], 2)) / problem.unit
        # A cell may reach over a box's edge, which lets it pass into a box that abuts.
        low, high = centre_bounds(self._boxes + np.array([-1, -1, 1, 1]), problem.bare_size[self._cell])
        self._low = low.clip(problem.low[self._cell], problem.high[self._cell])
        self._high = high.clip(problem.low[self._cell], problem.high[self._cell])

    def __call__(self, now: Snapshot) -> Request | None:
        if now.progress < _BOXES_FROM or not len(self._cell):
            return None
        centre = now.centres[self._cell]
        distance = abs(centre.clip(self._boxes[:, :2], self._boxes[:, 2:]) - centre).sum(1)
        order = np.lexsort((distance, self._cell))
        nearest = order[np.unique(self._cell[order], return_index=True)[1]]
        return Request(bounds=Bounds(self._cell[nearest], self._low[nearest], self._high[nearest]))
