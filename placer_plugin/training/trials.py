"""One design, made ready to be placed many times, and its score."""

import math
from collections.abc import Callable
from functools import partial

from netlist_io.design import Array, Design
from netlist_io.errors import PlacementError
from placer_plugin.features import Features
from placer_plugin.legalize import legalize_cells, legalize_macros, on_rows
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import run_loops
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.refine import refine
from placer_plugin.scoring import net_lengths

_QUICK_MOVES = 15  # Enough refinement to forgive what any detailed placer would mend.


class Trial:
    def __init__(self, design: Design, architecture: Architecture, seed: int) -> None:
        self.design, self.problem = design, build_problem(Features(design, seed))
        self.inputs = build_inputs(self.problem, architecture.cell_groups, architecture.net_groups)

    def run(
        self, network: PlacementNetwork, loops: int, seed: int, after_loop: Callable[[float], None] | None = None
    ) -> Array:
        settle = partial(legalize_macros, self.design)
        return run_loops(
            network, self.problem, self.inputs, settle, loops=loops, seed=seed, threads=1, after_loop=after_loop
        ).xy

    def score(self, network: PlacementNetwork, loops: int, seed: int) -> float:
        """The logarithm of the legal wirelength; infinite if the run fails."""
        try:
            legal = on_rows(self.design, legalize_cells(self.design, self.run(network, loops, seed)))
        except PlacementError:
            return math.inf
        refined = refine(self.design, legal, _QUICK_MOVES, seed, 1)
        return math.log1p((net_lengths(self.design, refined) * self.design.net_weight).sum())
