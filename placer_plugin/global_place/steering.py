"""The one seam for all that acts between loops. Each steer reads the state, and asks for changes to the problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netlist_io import Placement
from netlist_io.arrays import Floats, Indices, Points
from placer_plugin.forces import scalars
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.state import State


@dataclass(frozen=True)
class Snapshot:
    """The run as it stands. Coordinates are fetched from the device only if a steer asks for them."""

    progress: float
    _problem: Problem
    _state: State

    @cached_property
    def overflow(self) -> float:
        return float(self._state.scalars[scalars.OVERFLOW])

    @cached_property
    def centres(self) -> Points:
        """Of the problem's cells, in its units."""
        return self._state.centres

    @cached_property
    def placement(self) -> Placement:
        """Of the design."""
        return self._problem.design.placed(self._problem.corners(self.centres))


class Bounds(NamedTuple):
    cells: Indices  # each at most once
    low: Points  # of their centres
    high: Points


class Anchors(NamedTuple):
    pins: Indices  # fixed ones, among the problem's
    xy: Points


class Branches(NamedTuple):
    pins: Indices  # (branches, 2) that pull on each other
    share: Floats  # (nets,) of each net's weight, which its box gives up to its branches


@dataclass(frozen=True)
class Request:
    """In the problem's terms. Each part holds until the same steer gives that part again."""

    net_weight: Floats | None = None  # a factor for each net
    pin_weight: Floats | None = None  # of each pin's distance from its net's driver
    inflation: Floats | None = None  # a factor on each cell's area
    bounds: Bounds | None = None
    anchors: Anchors | None = None
    # Only in a problem that is `for_routing`:
    axis_weight: Floats | None = None  # (nets, 2) factors on width and height
    trees: Branches | None = None  # from one steer at most


type Steer = Callable[[Snapshot], Request | None]


class Steering:
    """The steers' factors multiply, their pulls add up, and their bounds intersect, so that none overwrites another."""

    def __init__(self, problem: Problem, state: State, steers: Sequence[Steer]) -> None:
        self._problem = problem
        self._state = state
        self._steers = steers
        self._standing = [Request()] * len(steers)

    def steer(self, progress: float) -> None:
        snapshot = Snapshot(progress, self._problem, self._state)
        changed = set[str]()
        for k, steer in enumerate(self._steers):
            request = steer(snapshot) or Request()
            given = {part.name: value for part in fields(Request) if (value := getattr(request, part.name)) is not None}
            self._standing[k] = replace(self._standing[k], **given)
            changed |= given.keys()
        if changed & {"net_weight", "pin_weight", "trees"}:
            self._weigh(reshaped="trees" in changed)
        if "axis_weight" in changed and self._state.trees:
            self._state.trees.weigh_axes(np.prod(self._all("axis_weight"), 0))
        if "inflation" in changed:
            self._state.inflate(self._problem, np.prod([self._problem.inflation, *self._all("inflation")], 0))
        if "bounds" in changed:
            self._confine(self._all("bounds"))
        if "anchors" in changed:
            for anchors in self._all("anchors"):
                self._state.move_anchors(*anchors)

    def _all(self, part: str) -> list[Any]:
        return [value for request in self._standing if (value := getattr(request, part)) is not None]

    def _weigh(self, *, reshaped: bool) -> None:
        wiring = self._problem.wiring
        net_weight = np.prod([wiring.weight, *self._all("net_weight")], 0)
        self._state.weigh(self._problem, net_weight, sum(self._all("pin_weight"), np.zeros(len(wiring.pins))))
        if (pulls := self._state.trees) and (asked := self._all("trees")):
            (trees,) = asked
            self._state.steered_net_weight *= self._state.device.floats(1 - trees.share)
            pulls.weigh(net_weight * trees.share)
            if reshaped:
                pulls.join(trees.pins)

    def _confine(self, wanted: list[Bounds]) -> None:
        low = self._problem.low[: self._state.cells].copy()
        high = self._problem.high[: self._state.cells].copy()
        for bounds in wanted:
            low[bounds.cells] = np.maximum(low[bounds.cells], bounds.low)
            high[bounds.cells] = np.minimum(high[bounds.cells], bounds.high)
        self._state.confine(low, np.maximum(low, high))
