"""Annealing a placement that a user already has. Ever gentler ways are tried until one makes nothing worse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Floats, Mask
from netlist_io.geometry import coverage
from netlist_io.notices import notify
from netlist_io.sites import free_segments
from placer_plugin import scoring
from placer_plugin.backends import backend_for
from placer_plugin.pipeline import verdict
from placer_plugin.pipeline.incremental import Incremental

_BIN = 4  # mean cell sides. Density is taken over three bins each way.
# Shares of the cells, by the routing demand around them:
_COOL = 0.5  # Their neighbourhoods may fill up to the target density. The others' get no fuller.
_HOT = 0.3
_CLOSE = 0.008  # of the core's side: the median Manhattan move that `like` allows


class _Way(NamedTuple):
    warmth: float  # factors on the temperature and the tries
    moves: float
    drain: float = 1.0  # a factor on the area of hot cells, which thins hot spots out
    trees: float = 0.0  # how far wire is measured along Steiner trees, which is what a router sees
    holds_hot: bool = False


_REFINING = _Way(0.8, 1, 1.05, 0.45), _Way(0.5, 1, 1.05, 0.9), _Way(0.15, 0.5, holds_hot=True)
_FOLLOWING = _Way(0.3, 0.5, 1.05, 0.45), _Way(0, 0.05, 1.05, 0.45), _Way(0, 0.002, holds_hot=True)


def improved(stages: Incremental, legal: Placement, still: Mask, design: Design, *, closely: bool) -> Placement:
    """From a placement of the stages' design to one of `design`."""
    before = stages.restored(legal)
    if (stages.design.fixed | stages.design.macro | still).all():
        return before
    limits = _costs(design, before, stages)
    routability = bool(stages.options.routability)
    crowding = _Crowding(stages.design, legal, stages.options.density or 1, routability)
    worse: Sequence[str] = []
    for way in _FOLLOWING if closely else _REFINING:
        held = still | (crowding.hot & way.holds_hot)
        how = {"inflation": crowding.inflation(way.drain), "warmth": way.warmth}
        after = stages.restored(stages.annealed(legal, held, effort=way.moves, trees=way.trees * routability, **how))
        if closely and _median_move(design, before, after) > _CLOSE:
            continue
        if not (worse := [name for name, cost in _costs(design, after, stages).items() if cost > limits[name]]):
            return after
    if not closely:
        notify(f"{design.name}: it is not refined, as every try made something worse: {', '.join(worse)}.")
    return before


def _costs(design: Design, placement: Placement, stages: Incremental) -> dict[str, float]:
    with stages.stopwatch.timing("check"):
        scored = backend_for(design).scored()
        costs = {
            "HPWL": scoring.hpwl(scored, placement),
            "weighted wirelength": scoring.weighted_length(scored, placement),
            "legality": len(verdict.violations(design, placement)),
        }
        if stages.options.routability and (routes := verdict.routes_of(design, placement)):
            costs |= {"routed length": routes.length, "routing overflow": routes.overflow}
        if timing := verdict.timing_of(design, placement, stages.timer):
            costs |= {"WNS": -timing.wns, "TNS": -timing.tns}
    return costs


def _median_move(design: Design, before: Placement, after: Placement) -> float:
    shift = (after.xy - before.xy)[~design.fixed] / (design.core[2:] - design.core[:2])
    return float(np.median(abs(shift).sum(1)))


class _Crowding:
    """Shorter wires draw cells together, so each is given the area that it has to itself now."""

    def __init__(self, design: Design, placement: Placement, density: float, routability: bool) -> None:
        from scipy import ndimage

        cells = ~design.fixed & ~design.macro
        extent = design.core[2:] - design.core[:2]
        where = ((design.centres(placement) - design.core[:2]) / extent).clip(0, 1 - 1e-9)

        def at_cells(grid: Floats) -> Floats:
            column, row = (where * grid.shape[::-1]).astype(int).T
            return grid[row, column]

        bins = np.clip(extent / (_BIN * design.size[cells].prod(1).mean() ** 0.5), 1, 2048).astype(int)
        free = free_segments(design.rows, design.with_fixed(design.macro, placement).obstacles)
        taken, room = (
            at_cells(ndimage.uniform_filter(coverage(boxes, design.core, bins), 3))
            for boxes in (design.boxes(placement)[cells], free.boxes)
        )
        heat = at_cells(scoring.demand(design, placement))
        cool, hot = np.quantile(heat[cells], [_COOL, 1 - _HOT]) if routability else (np.inf, np.inf)
        self.hot = cells & (heat > hot)
        self._fullest = np.clip(taken / room.clip(1e-6), np.where(heat <= cool, density, 0.05), 1)

    def inflation(self, drain: float) -> Floats:
        return np.where(self.hot, drain, 1) / self._fullest
