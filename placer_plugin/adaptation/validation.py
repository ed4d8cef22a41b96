"""Placing whole designs before and after training, to choose a depth for each size and to judge the gain."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from netlist_io.arrays import Indices
from netlist_io.errors import PlacementError
from placer_plugin.adaptation.budget import PLANNED_CORES, fresh_run_seconds
from placer_plugin.adaptation.objective import Objective
from placer_plugin.global_place.pacing import DEPTH_GROWTH, PRETRAINING_LOOPS, planned_loops
from placer_plugin.global_place.start import Depth
from placer_plugin.looped.depth import DepthRule, best_depth
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.options import EFFORTS
from placer_plugin.training.pool import RolloutPool, Run, weights_of
from placer_plugin.training.rollouts import Example, Outcome

_LOW = EFFORTS["low"].depth
_DEPTH_SHARES = (0.3, _LOW, 0.55, 0.7, 0.85, 1.0)  # of the base model's loops
_TYPICAL_AREA = 12  # that the base model's depth comes to, for each cell
# One run is too noisy to choose by, so more are taken while they are cheap.
_SHARE_OF_BUDGET = 0.3
_MOST_SEEDS = 16
LEAST_GAIN = 0.002


def _sweep_seconds(examples: Sequence[Example]) -> float:
    """Of one core, for one seed."""
    shares = 1, *_DEPTH_SHARES, *_DEPTH_SHARES
    return sum(fresh_run_seconds(e, s * planned_loops(_TYPICAL_AREA * e.movable)) for e in examples for s in shares)


def plan(examples: Sequence[Example], seconds: float) -> tuple[int, float]:
    """How many seeds to take if training has so many `seconds`, and how long one core would need for them."""
    seeds = int(np.clip(_SHARE_OF_BUDGET * seconds * PLANNED_CORES / _sweep_seconds(examples), 1, _MOST_SEEDS))
    return seeds, seeds * _sweep_seconds(examples)


def mean(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(*np.exp(np.log(np.clip(outcomes, 1e-12, None)).mean(0)).tolist())


@dataclass(frozen=True)
class Verdict:
    depth: DepthRule
    after: list[Outcome]  # for each design
    cost: float  # relative to the base model's
    gained: bool
    low: list[Outcome] | None = None  # at the depth of low effort, if that was tried


class Validation:
    def __init__(
        self,
        pool: RolloutPool,
        base: PlacementNetwork,
        objective: Objective,
        seeds: range,
        progress: Callable[[float], None],
    ) -> None:
        self._pool = pool
        self._objective = objective
        self._seeds = seeds
        self._progress = progress
        self._sweeps = 0
        every = [(k, None) for k in range(len(pool.examples))]
        self.before = self._measure(base, every, lambda share: progress(0.1 * share))
        for example, outcome in zip(pool.examples, self.before, strict=True):
            if math.isinf(outcome.wirelength):
                raise PlacementError(f"{example.design.name}: found no legal placement; take it out of the family")
        self._sizes = np.array([round(outcome.size) for outcome in self.before])

    def _measure(
        self, network: PlacementNetwork, cases: Sequence[tuple[int, Depth]], progress: Callable[[float], None]
    ) -> list[Outcome]:
        """The mean over the seeds, for each pair of a design and a depth."""
        runs = [
            Run(network.architecture, weights_of(network), example, loops, seed, seed)
            for example, loops in cases
            for seed in self._seeds
        ]
        outcomes = self._pool.measure(runs, progress)
        count = len(self._seeds)
        return [mean(outcomes[first : first + count]) for first in range(0, len(runs), count)]

    def _cost(self, designs: Indices, outcomes: Sequence[Outcome]) -> tuple[float, bool]:
        """Over those designs: the cost with a price on steps, and whether the results are no worse."""
        before = mean([self.before[k] for k in designs])
        after = mean(outcomes)
        example = self._pool.examples[designs[0]]
        return self._objective.priced(after, before, example), self._objective.is_no_worse(after, before, example)

    def _verdict(self, depth: DepthRule, after: list[Outcome]) -> Verdict:
        cost, no_worse = self._cost(np.arange(len(after)), after)
        return Verdict(depth, after, cost, no_worse and cost < -LEAST_GAIN)

    def judge(self, network: PlacementNetwork, depth: DepthRule) -> Verdict:
        cases = [(k, depth) for k in range(len(self.before))]
        return self._verdict(depth, self._measure(network, cases, lambda share: None))

    def choose_depth(self, network: PlacementNetwork, looped: bool) -> Verdict:
        """Designs within a factor of two in size share a depth."""
        order = np.argsort(self._sizes)
        octaves = groupby(order, lambda k: int(math.log2(self._sizes[k] / self._sizes.min())))
        classes = [np.array(list(members)) for _, members in octaves]
        usual = [mean([self.before[k] for k in members]).loops for members in classes]
        depths = [{round(s * loops) if looped else PRETRAINING_LOOPS for s in _DEPTH_SHARES} for loops in usual]
        cases = [(k, d) for members, own in zip(classes, depths, strict=True) for k in members for d in sorted(own)]
        measured = self._measure(network, cases, lambda share: self._progress(0.1 + 0.45 * (self._sweeps + share)))
        outcomes = dict(zip(cases, measured, strict=True))
        self._sweeps = 1
        sizes = []
        chosen = []
        after = dict[int, Outcome]()
        for members, own in zip(classes, depths, strict=True):
            costs = {depth: self._cost(members, [outcomes[k, depth] for k in members]) for depth in own}
            safe = {depth: cost for depth, (cost, no_worse) in costs.items() if no_worse}
            chosen.append(best_depth(safe or {depth: cost for depth, (cost, _) in costs.items()}))
            sizes.append(int(self._sizes[members].max()))
            after |= {k: outcomes[k, chosen[-1]] for k in members}
        rule = DepthRule(tuple(sizes), tuple(chosen), DEPTH_GROWTH * looped)
        low = {k: round(_LOW * loops) for members, loops in zip(classes, usual, strict=True) for k in members}
        verdict = self._verdict(rule, [after[k] for k in sorted(after)])
        return replace(verdict, low=[outcomes[k, low[k]] for k in sorted(low)]) if looped else verdict
