"""The stages of a placement, in order: features, looped network, legalization, refinement."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from netlist_io.design import Array, Design, Placement
from netlist_io.errors import PlacementError
from placer_plugin.adapters import load_adapter
from placer_plugin.backends import Backend, backend_for
from placer_plugin.features import Features
from placer_plugin.formats import paths_of
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import Depth, DivergenceError, GlobalPlacement, run_loops
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.network.weights import SHIPPED, adapted, load_model
from placer_plugin.options import EFFORTS, Options
from placer_plugin.refine import QUICK_MOVES, default_moves
from placer_plugin.scoring import weighted_length
from placer_plugin.stopwatch import timed
from placer_plugin.threads import limited_to

Progress = Callable[[str, float], None]
_REVISION_WARMTH = 0.6  # An earlier placement is refined already, and heat would only stir it.
_SEED_STRIDE = 2**32  # between a run's starts, so that runs with neighbouring seeds share none


class Model(NamedTuple):
    network: PlacementNetwork
    depth: Depth
    adapter: Path | None = None


class _Attempt(NamedTuple):
    backend: Backend
    run: GlobalPlacement
    placement: Placement  # legalized as far as the stage asks


def model_for(design: Design, options: Options) -> Model:
    """Adapters are validated on fresh runs only, so a revision gets none."""
    base = load_model(Path(options.model or SHIPPED))
    for path in [] if options.like else paths_of(options.adapter):
        if (adapter := load_adapter(path)).covers(design):
            return Model(adapted(base, adapter, path), options.loops or adapter.depth, path)
    return Model(base, options.loops)


def run_stages(
    design: Design,
    model: Model,
    options: Options,
    start: Array | None,
    seconds: dict[str, float],
    progress: Progress,
) -> tuple[Placement, GlobalPlacement]:
    """Place a design that has movable cells, up to `options.stage`. Returns that stage's result, and the loop's.

    `start` is the corners of an earlier placement to stay close to.
    """
    with limited_to(options.threads) as threads:
        stages = _Stages(design, model, options, start, threads, seconds, progress)
        best = stages.best_attempt()
        best = stages.refined(best, round(default_moves(design) * EFFORTS[options.effort].moves), progress)
    return best.backend.finish(best.placement, options.stage), best.run


@dataclass(frozen=True)
class _Stages:
    design: Design
    model: Model
    options: Options
    start: Array | None
    threads: int
    seconds: dict[str, float]
    progress: Progress

    def best_attempt(self) -> _Attempt:
        """Which arrangement a run settles into is luck, and no later stage changes it. All loops are counted."""
        # A revision has its start already, and at the macro stage the cells are too heaped up to judge a start by.
        count = EFFORTS[self.options.effort].starts if self.start is None and self.options.stage != "macros" else 1
        attempts = list[_Attempt]()
        for k in range(count):
            try:
                attempts.append(self._attempt(k, count))
            except PlacementError:
                if k == count - 1 and not attempts:
                    raise
        if len(attempts) == 1:
            return attempts[0]
        best = min((self.refined(attempt, QUICK_MOVES, lambda *_: None) for attempt in attempts), key=self._length)
        return best._replace(run=replace(best.run, loops=sum(attempt.run.loops for attempt in attempts)))

    def refined(self, attempt: _Attempt, moves: int, progress: Progress) -> _Attempt:
        if self.options.stage != "detailed":
            return attempt
        with timed(self.seconds, "refine"):
            placement = attempt.backend.refine(
                attempt.placement,
                moves,
                self.options.seed,
                self.threads,
                attempt.run.claim,
                progress=partial(progress, "refine"),
                warmth=1 if self.start is None else _REVISION_WARMTH,
            )
        return attempt._replace(placement=placement)

    def _length(self, attempt: _Attempt) -> float:
        return weighted_length(self.design, attempt.backend.finish(attempt.placement, self.options.stage))

    def _attempt(self, k: int, count: int) -> _Attempt:
        backend = backend_for(self.design)
        run = self._place_globally(backend, k, lambda share: self.progress("network", (k + share) / count))
        with timed(self.seconds, "legalize"):
            return _Attempt(backend, run, backend.legalize(run.xy, self.options.stage))

    def _place_globally(self, backend: Backend, k: int, progress: Callable[[float], None]) -> GlobalPlacement:
        def settle_macros(xy: Array, settled: Array) -> Array:
            with timed(self.seconds, "legalize"):
                return backend.settle_macros(xy, settled)

        if backend.design.fixed.all():  # Every movable cell is in a group with a fixed one.
            return GlobalPlacement(backend.design.given.xy, 0, 0.0, np.ones(backend.design.cells))
        network, options, seed = self.model.network, self.options, self.options.seed + k * _SEED_STRIDE
        with timed(self.seconds, "features"):
            problem = build_problem(Features(backend.design, seed), options.density or 1)
            inputs = build_inputs(problem, network.architecture.cell_groups, network.architecture.net_groups)
        run = partial(
            run_loops,
            problem=problem,
            inputs=inputs,
            settle_macros=settle_macros,
            loops=self.model.depth,
            thoroughness=EFFORTS[options.effort].depth,
            orientation=k,
            seed=seed,
            threads=self.threads,
            start=None if self.start is None else backend.to_loop(self.start),
            routability=bool(options.routability),
            macros_only=options.stage == "macros",
            after_loop=progress,
        )
        with timed(self.seconds, "network"):
            try:
                return run(network)
            except DivergenceError:
                # Gates learnt on other designs can be wrong for this one. An untrained network has none to be wrong.
                return replace(run(PlacementNetwork(network.architecture)), recovered=True)
