"""The stages of a placement, in order: features, looped network, legalization, refinement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from netlist_io.design import Array, Design, Placement
from placer_plugin.features import Features
from placer_plugin.legalize import close_one_site_gaps, legalize_cells, legalize_macros, on_rows
from placer_plugin.loose_pins import LoosePins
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

Progress = Callable[[str, float], None]


def run_stages(
    design: Design, options: Options, seconds: dict[str, float], progress: Progress
) -> tuple[Placement, GlobalPlacement]:
    """Place a design that has movable cells, up to `options.stage`. Returns that stage's result, and the loop's."""
    merged = merge_groups(design)
    design = merged.design
    with limited_to(options.threads) as threads:
        run = _place_globally(design, options, threads, seconds, progress)
        with timed(seconds, "legalize"):
            placement = (
                design.placed(run.xy) if options.stage == "global" else on_rows(design, legalize_cells(design, run.xy))
            )
            design, placement = _with_pins_placed(design, placement)
        if options.stage == "detailed":
            with timed(seconds, "refine"):
                moves, show = default_moves(design), partial(progress, "refine")
                placement = refine(design, placement, moves, options.seed, threads, claim=run.claim, progress=show)
                design, placement = _with_pins_placed(design, placement)
        if options.stage != "global" and not design.constraints.one_site_gaps:
            with timed(seconds, "legalize"):
                placement = on_rows(design, close_one_site_gaps(design, placement.xy), placement.orientation)
    return merged.expand(placement), run


def _place_globally(
    design: Design, options: Options, threads: int, seconds: dict[str, float], progress: Progress
) -> GlobalPlacement:
    def settle_macros(xy: Array, settled: Array) -> Array:
        with timed(seconds, "legalize"):
            return legalize_macros(design, xy, settled)

    network = load_model(Path(options.model or SHIPPED))
    with timed(seconds, "features"):
        problem = build_problem(Features(design, options.seed), options.density or 1)
        inputs = build_inputs(problem, network.architecture.cell_groups, network.architecture.net_groups)
    run = partial(
        run_loops,
        loops=options.loops,
        seed=options.seed,
        threads=threads,
        routability=bool(options.routability),
        after_loop=partial(progress, "network"),
    )
    with timed(seconds, "network"):
        try:
            return run(network, problem, inputs, settle_macros)
        except DivergenceError:
            # Gates learnt on other designs can be wrong for this one. An untrained network has none to be wrong.
            return replace(run(PlacementNetwork(network.architecture), problem, inputs, settle_macros), recovered=True)


def _with_pins_placed(design: Design, placement: Placement) -> tuple[Design, Placement]:
    if len(design.loose_pins):
        design = design.with_loose_pins_at(LoosePins(design).assign(placement))
    return design, design.placed(placement.xy, placement.orientation)
