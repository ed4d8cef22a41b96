"""Features, global placement, legalization and refinement. `place`, `adapt` and `pretrain` all run this."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netlist_io import Design, Placement, PlacementError
from netlist_io.arrays import Mask, Points
from placer_plugin.backends import Legalizer, backend_for
from placer_plugin.devices.cpu import Device
from placer_plugin.features import Features
from placer_plugin.global_place.counsel import Counsel
from placer_plugin.global_place.inputs import build_inputs
from placer_plugin.global_place.loop import DivergenceError, GlobalPlacement, Looping, looping, run_batch
from placer_plugin.global_place.problem import Problem, build_problem
from placer_plugin.global_place.start import Plan
from placer_plugin.global_place.steers import steers_for
from placer_plugin.network.frozen import FrozenNetwork
from placer_plugin.network.inputs import DEPTH, STEERED, Inputs, depth_reading
from placer_plugin.options import EFFORTS, UNLEGALIZED, Options, Progress, silent
from placer_plugin.pipeline.models import Model
from placer_plugin.pipeline.starts import starts_for
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.pipeline.verdict import routes_of
from placer_plugin.refinement import QUICK_MOVES, Annealing, default_moves
from placer_plugin.routing.relief import Relief
from placer_plugin.scoring import hpwl, pin_points, weighted_length

if TYPE_CHECKING:
    from placer_plugin.timing import Timer
    from placer_plugin.timing.weights import TimingWeights

_REVISION_WARMTH = 0.6  # An earlier placement is refined already, and heat would only stir it.
_CROWDED_BIN = 2  # In a larger one, refinement packs cells into knots that overflow.
_RETRIES = 2
_RETRY_STRIDE = 2**40
_LATENESS_POWER = 0.07  # In choosing among placements, halving TNS is worth about 5% of wire.
_SEED_STRIDE = 2**32  # between a run's starts, so that runs with neighbouring seeds share none


class Placed(NamedTuple):
    placement: Placement
    run: GlobalPlacement


class _Setup(NamedTuple):
    """What one start needs to loop. There is no problem if every movable cell is grouped with a fixed one."""

    legalizer: Legalizer
    problem: Problem | None = None
    inputs: Inputs | None = None
    weights: TimingWeights | None = None
    relief: Relief | None = None


class _Attempt(NamedTuple):
    legalizer: Legalizer
    run: GlobalPlacement
    placement: Placement  # the legalizer's, as far as the stage asks
    weights: TimingWeights | None = None
    relief: Relief | None = None

    @property
    def reweigh(self) -> Callable[[Design, Placement], Design] | None:
        """Timing weighs the nets, and routing then cuts them up."""
        aims = [
            aim for aim in (self.weights, self.relief if self.relief and self.relief.follows_trees else None) if aim
        ]

        def reweighed(design: Design, placement: Placement) -> Design:
            for aim in aims:
                design = aim.reweigh(design, placement)
            return design

        return reweighed if aims else None


@dataclass
class Pipeline:
    """For a prepared design with movable cells. Run it inside `device.in_use()`."""

    design: Design
    device: Device
    start: Points | None = None  # the corners of an earlier placement to stay close to
    timer: Timer | None = None  # With one, every stage weighs the late paths.
    moves: int | None = None  # of refinement for each cell, in place of the effort's
    # With this seed, features are made once and kept, for many runs at one density with networks of one architecture.
    feature_seed: int | None = None
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    progress: Progress = silent
    observe: Callable[[Inputs], None] = lambda inputs: None  # is shown the network's inputs after each loop

    def __post_init__(self) -> None:
        self._cores = backend_for(self.design).cores_to_try(self.start)
        self._kept: dict[tuple[int, range], list[_Setup]] = {}

    def run(self, model: Model, options: Options) -> Placed:
        """Up to `options.stage`."""
        moves = self.moves or round(default_moves(self.design) * EFFORTS[options.effort].moves)
        results = []
        for core in range(len(self._cores)):
            best = self._past_setbacks(core, model, moves, options)
            results.append(Placed(best.legalizer.finish(best.placement, options.stage), best.run))
        if len(results) == 1:
            return results[0]
        return min(results, key=lambda placed: self._cost(placed.placement, options))

    def run_from(self, xy: Points, options: Options) -> Placement:
        """The stages after global placement, for corners that are not from the loop."""
        legalizer = backend_for(self.design).legalizer()
        run = GlobalPlacement(legalizer.to_loop(xy), np.ones(legalizer.design.cells))
        attempt = _Attempt(legalizer, run, legalizer.legalize(run.xy, options.stage))
        refined = self._refined(attempt, self.moves or default_moves(self.design), options, self.progress)
        return legalizer.finish(refined.placement, options.stage)

    def _past_setbacks(self, core: int, model: Model, moves: int, options: Options) -> _Attempt:
        """A timed run that ends in a setback is made again with another seed, as refinement cannot undo one."""
        tried = []
        for retry in range(1 + _RETRIES * (options.stage not in UNLEGALIZED)):
            own = replace(options, seed=options.seed + retry * _RETRY_STRIDE)
            attempt = self._refined(self._best_attempt(core, model, own), moves, own, self.progress)
            tried.append(attempt)
            if not (attempt.weights and attempt.weights.is_setback(attempt.placement)):
                break
        return self._cheapest(tried, options)

    def _cheapest(self, attempts: list[_Attempt], options: Options) -> _Attempt:
        """It is given the loops of them all."""
        if len(attempts) == 1:
            return attempts[0]
        costs = [self._cost(each.legalizer.finish(each.placement, options.stage), options) for each in attempts]
        best = attempts[np.argmin(costs)]
        return best._replace(run=replace(best.run, loops=sum(attempt.run.loops for attempt in attempts)))

    def _cost(self, placement: Placement, options: Options) -> float:
        length = weighted_length(self.design, placement)
        if options.routability and (routes := routes_of(self.design, placement)):
            length *= routes.cost(self.design.cells) / max(hpwl(self.design, placement), 1e-9)
        if self.timer is None:
            return length
        timing = self.timer.run(pin_points(self.design, placement))
        return length * timing.lateness**_LATENESS_POWER

    def _best_attempt(self, core: int, model: Model, options: Options) -> _Attempt:
        """Which arrangement a run settles into is luck, and no later stage changes it."""
        # A revision has its start already, and at the macro stage the cells are too heaped up to judge a start by.
        count = starts_for(self.design, options.effort) if self.start is None and options.stage != "macros" else 1
        if options.effort != "high" and (model.depth or self.moves or self.timer or options.routability):
            count = 1  # The caller is counting loops, or steering makes each start dear.
        batch = count if self.device.is_gpu else 1  # On the CPU a batch would only take more memory.
        ends = []
        for first in range(0, count, batch):
            ends += self._attempts(core, range(first, first + batch), count, model, options)
        attempts = [end for end in ends if isinstance(end, _Attempt)]
        if not attempts:
            raise next(end for end in ends if isinstance(end, PlacementError))
        if len(attempts) == 1:
            return attempts[0]
        return self._cheapest([self._refined(attempt, QUICK_MOVES, options, silent) for attempt in attempts], options)

    def _attempts(
        self, core: int, numbers: range, count: int, model: Model, options: Options
    ) -> list[_Attempt | PlacementError]:
        """Those of the `count` starts, as one batch."""

        def progress(share: float) -> None:
            self.progress("network", (numbers.start + share * len(numbers)) / count)

        setups = list(map(self._with_aims, self._setups(core, numbers, model.network, options)))
        runs = [
            self._looping(setup, k, model, options, progress if k == numbers.start else lambda share: None)
            for setup, k in zip(setups, numbers, strict=True)
        ]
        with self.stopwatch.timing("network"):
            ends = run_batch(runs, self.device)
        return [self._legalized(setup, end, options) for setup, end in zip(setups, ends, strict=True)]

    def _setups(self, core: int, numbers: range, network: FrozenNetwork, options: Options) -> list[_Setup]:
        if (core, numbers) in self._kept:
            return self._kept[core, numbers]
        setups = []
        with self.stopwatch.timing("features"):
            posed = self.device.side_by_side(*(partial(self._posed, core, k, options) for k in numbers))
            for k, setup in zip(numbers, posed, strict=True):
                with self.device.queue(k):
                    inputs = setup.problem and build_inputs(setup.problem, network.architecture, self.device)
                setups.append(setup._replace(inputs=inputs))
        if self.feature_seed is not None:
            self._kept[core, numbers] = setups
        return setups

    def _posed(self, core: int, k: int, options: Options) -> _Setup:
        """All but the inputs. Each start has a hierarchy of its own."""
        legalizer = backend_for(self._cores[core]).legalizer()
        if legalizer.design.fixed.all():
            return _Setup(legalizer)
        seed = options.seed if self.feature_seed is None else self.feature_seed
        features = Features(legalizer.design, seed + k * _SEED_STRIDE)
        self.device.side_by_side(lambda: features.hierarchy, lambda: features.is_driver)
        problem, _ = self.device.side_by_side(
            partial(build_problem, features, options.density or 1, self.timer.driver if self.timer else None),
            lambda: features.eigenvectors,
        )
        return _Setup(legalizer, replace(problem, for_routing=bool(options.routability)))

    def _with_aims(self, setup: _Setup) -> _Setup:
        """They remember what a run has seen, so each run has its own."""
        if setup.problem is None:
            return setup
        design = setup.problem.design
        if setup.problem.for_routing:
            setup = setup._replace(relief=Relief(design))
        if self.timer:
            from placer_plugin.timing.weights import TimingWeights

            setup = setup._replace(weights=TimingWeights(design, self.timer))
        return setup

    def _looping(
        self, setup: _Setup, k: int, model: Model, options: Options, progress: Callable[[float], None]
    ) -> Looping:
        legalizer, problem, inputs, weights, relief = setup
        if problem is None or inputs is None:
            return GlobalPlacement(legalizer.design.given.xy, np.ones(legalizer.design.cells))

        def settle_macros(xy: Points, settled: Mask) -> Points:
            with self.stopwatch.timing("legalize"):
                return legalizer.settle_macros(xy, settled)

        def after_loop(share: float) -> None:
            progress(share)
            self.observe(inputs)

        plan = Plan(
            depth=model.depth,
            seed=options.seed + k * _SEED_STRIDE,
            thoroughness=EFFORTS[options.effort].depth,
            orientation=k,
            start=None if self.start is None else legalizer.to_loop(self.start),
            macros_only=options.stage == "macros",
        )

        inputs.context[STEERED] = float(bool(weights or (relief and relief.follows_trees)))

        inputs.context[DEPTH] = depth_reading(plan.loops(problem))

        def with_network(network: FrozenNetwork) -> Looping:
            steers = steers_for(problem, Counsel(inputs, self.device), relief, weights)
            return looping(network, problem, inputs, settle_macros, steers, plan, self.device, after_loop)

        try:
            return (yield from with_network(model.network))
        except DivergenceError:
            # Gates learnt on other designs can be wrong for this one. An untrained network has none to be wrong.
            untrained = FrozenNetwork.untrained(model.network.architecture)
            return replace((yield from with_network(untrained)), recovered=True)

    def _legalized(
        self, setup: _Setup, end: GlobalPlacement | PlacementError, options: Options
    ) -> _Attempt | PlacementError:
        if isinstance(end, PlacementError):
            return end
        try:
            with self.stopwatch.timing("legalize"):
                placement = setup.legalizer.legalize(
                    end.xy, options.stage, setup.weights.cell if setup.weights else None
                )
                return _Attempt(setup.legalizer, end, placement, setup.weights, setup.relief)
        except PlacementError as error:
            return error

    def _refined(self, attempt: _Attempt, moves: int, options: Options, progress: Progress) -> _Attempt:
        if options.stage != "detailed":
            return attempt
        how = Annealing(
            moves=moves,
            seed=options.seed,
            device=self.device,
            inflation=attempt.run.inflation,
            bin_side=_CROWDED_BIN if attempt.relief and attempt.relief.is_crowded else Annealing.bin_side,
            warmth=1 if self.start is None else _REVISION_WARMTH,
            progress=partial(progress, "refine"),
            reweigh=attempt.reweigh,
        )
        with self.stopwatch.timing("refine"):
            return attempt._replace(placement=attempt.legalizer.refine(attempt.placement, how))
