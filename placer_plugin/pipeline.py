"""The stages of a placement, in order: features, looped network, legalization, refinement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from netlist_io.design import Array, Design
from placer_plugin.features import Features
from placer_plugin.legalize import legalize_cells, legalize_macros
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import DivergenceError, GlobalPlacement, run_loops
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.network.weights import SHIPPED, load_model
from placer_plugin.options import Options
from placer_plugin.refine import default_moves, refine
from placer_plugin.rigid import merge_groups
from placer_plugin.stopwatch import timed
from placer_plugin.threads import limited_to


def run_stages(
    design: Design, options: Options, seconds: dict[str, float], progress: Callable[[str, float], None]
) -> GlobalPlacement:
    """Place a design that has movable cells, up to `options.stage`. The result's `xy` is that stage's."""
    merged = merge_groups(design)
    design, network = merged.design, load_model(Path(options.model or SHIPPED))

    def settle_macros(xy: Array, settled: Array) -> Array:
        with timed(seconds, "legalize"):
            return legalize_macros(design, xy, settled)

    with limited_to(options.threads) as threads:
        with timed(seconds, "features"):
            problem = build_problem(Features(design, options.seed), options.density)
            inputs = build_inputs(problem, network.architecture.cell_groups, network.architecture.net_groups)
        run = partial(
            run_loops, loops=options.loops, seed=options.seed, threads=threads, after_loop=partial(progress, "network")
        )
        with timed(seconds, "network"):
            try:
                placed = run(network, problem, inputs, settle_macros)
            except DivergenceError:
                # Gates learnt on other designs can be wrong for this one. An untrained network has none to be wrong.
                placed = replace(
                    run(PlacementNetwork(network.architecture), problem, inputs, settle_macros), recovered=True
                )
        del problem, inputs  # Their memory serves the later stages.
        xy = placed.xy
        if options.stage != "global":
            with timed(seconds, "legalize"):
                xy = legalize_cells(design, xy)
        if options.stage == "detailed":
            with timed(seconds, "refine"):
                xy = refine(
                    design,
                    xy,
                    default_moves(design),
                    options.seed,
                    threads,
                    density=options.density,
                    progress=partial(progress, "refine"),
                )
    return replace(placed, xy=merged.expand(xy))
