"""The stages of a placement, in order: features, looped network, legalization, refinement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from netlist_io.design import Array, Design, Placement
from placer_plugin.adapters import load_adapter
from placer_plugin.backends import Backend, backend_for
from placer_plugin.features import Features
from placer_plugin.formats import paths_of
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import Depth, DivergenceError, GlobalPlacement, run_loops
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.network.weights import SHIPPED, adapted, load_model
from placer_plugin.options import Options
from placer_plugin.refine import default_moves
from placer_plugin.stopwatch import timed
from placer_plugin.threads import limited_to

Progress = Callable[[str, float], None]
_REVISION_WARMTH = 0.6  # An earlier placement is refined already, and heat would only stir it.


class Model(NamedTuple):
    network: PlacementNetwork
    depth: Depth
    adapter: Path | None = None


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
        backend = backend_for(design)
        run = _place_globally(
            backend, model, options, None if start is None else backend.to_loop(start), threads, seconds, progress
        )
        with timed(seconds, "legalize"):
            placement = backend.legalize(run.xy, options.stage)
        if options.stage == "detailed":
            with timed(seconds, "refine"):
                show = partial(progress, "refine")
                placement = backend.refine(
                    placement,
                    default_moves(design),
                    options.seed,
                    threads,
                    run.claim,
                    progress=show,
                    warmth=1 if start is None else _REVISION_WARMTH,
                )
    return backend.finish(placement, options.stage), run


def _place_globally(
    backend: Backend,
    model: Model,
    options: Options,
    start: Array | None,
    threads: int,
    seconds: dict[str, float],
    progress: Progress,
) -> GlobalPlacement:
    def settle_macros(xy: Array, settled: Array) -> Array:
        with timed(seconds, "legalize"):
            return backend.settle_macros(xy, settled)

    if backend.design.fixed.all():  # Every movable cell is in a group with a fixed one.
        return GlobalPlacement(backend.design.given.xy, 0, 0, 0.0, np.ones(backend.design.cells))
    network = model.network
    with timed(seconds, "features"):
        problem = build_problem(Features(backend.design, options.seed), options.density or 1)
        inputs = build_inputs(problem, network.architecture.cell_groups, network.architecture.net_groups)
    run = partial(
        run_loops,
        loops=model.depth,
        seed=options.seed,
        threads=threads,
        start=start,
        routability=bool(options.routability),
        macros_only=options.stage == "macros",
        after_loop=partial(progress, "network"),
    )
    with timed(seconds, "network"):
        try:
            return run(network, problem, inputs, settle_macros)
        except DivergenceError:
            # Gates learnt on other designs can be wrong for this one. An untrained network has none to be wrong.
            return replace(run(PlacementNetwork(network.architecture), problem, inputs, settle_macros), recovered=True)
