"""One design, made ready to be placed many times, and its score."""

import math
from collections.abc import Callable

from netlist_io.design import Array, Design, Placement
from netlist_io.errors import PlacementError
from placer_plugin.backends import backend_for
from placer_plugin.features import Features
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import run_loops
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.scoring import costed_lengths

_QUICK_MOVES = 15  # Enough refinement to forgive what any detailed placer would mend.


class Trial:
    def __init__(self, design: Design, architecture: Architecture, seed: int) -> None:
        self.design, self._backend = design, backend_for(design)
        self.problem = build_problem(Features(self._backend.design, seed))
        self.inputs = build_inputs(self.problem, architecture.cell_groups, architecture.net_groups)

    def run(
        self, network: PlacementNetwork, loops: int, seed: int, after_loop: Callable[[float], None] | None = None
    ) -> Array:
        settle = self._backend.settle_macros
        return run_loops(
            network, self.problem, self.inputs, settle, loops=loops, seed=seed, threads=1, after_loop=after_loop
        ).xy

    def _finish(self, xy: Array, seed: int) -> Placement:
        legal = self._backend.legalize(xy, "detailed")
        return self._backend.finish(self._backend.refine(legal, _QUICK_MOVES, seed, 1), "detailed")

    def score(self, network: PlacementNetwork, loops: int, seed: int) -> float:
        """The logarithm of the legal wirelength; infinite if the run fails."""
        try:
            lengths = costed_lengths(self.design, self._finish(self.run(network, loops, seed), seed))
        except PlacementError:
            return math.inf
        return math.log1p(lengths @ self.design.net_weight)
