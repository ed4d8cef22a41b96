"""One design, made ready to be placed many times, and how each placement turns out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netlist_io.design import Array, Design, Placement
from netlist_io.errors import PlacementError
from placer_plugin import scoring
from placer_plugin.backends import backend_for
from placer_plugin.features import Features
from placer_plugin.network.inputs import build_inputs
from placer_plugin.network.loop import GlobalPlacement, run_loops
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.problem import build_problem
from placer_plugin.options import Options
from placer_plugin.preparation import prepare

_QUICK_MOVES = 15  # Enough refinement to forgive what any detailed placer would mend.


@dataclass(frozen=True)
class Example:
    design: Design  # with its clearances
    density: float = 1.0
    routability: bool = False
    reference: Array | None = None  # (cells, 2) corners to compare results with; NaN where there are none

    @property
    def movable(self) -> int:
        return int((~self.design.fixed).sum())

    @classmethod
    def of(cls, design: Design, options: Options, reference: Array | None = None) -> "Example":
        """The design as `place` would take it with these options."""
        prepared = prepare(design, options)
        settings = prepared.options.density or 1.0, bool(prepared.options.routability)
        return cls(prepared.design, *settings, None if reference is None else reference - prepared.inset)


class Outcome(NamedTuple):
    """All infinite if the run failed."""

    wirelength: float  # legal
    rudy: float
    overflow: float
    loops: float
    error: float  # the root mean square distance from the reference, in sides of the core; 0 without one


FAILED = Outcome(*[np.inf] * len(Outcome._fields))


class Trial:
    def __init__(self, example: Example, architecture: Architecture, seed: int) -> None:
        self.example, self._backend = example, backend_for(example.design)
        self.problem = build_problem(Features(self._backend.design, seed), example.density)
        self.inputs = build_inputs(self.problem, architecture.cell_groups, architecture.net_groups)

    def run(
        self, network: PlacementNetwork, loops: int | None, seed: int, after_loop: Callable[[float], None] | None = None
    ) -> GlobalPlacement:
        return run_loops(
            network,
            self.problem,
            self.inputs,
            self._backend.settle_macros,
            loops=loops,
            seed=seed,
            threads=1,
            routability=self.example.routability,
            after_loop=after_loop,
        )

    def legalize(self, run: GlobalPlacement, seed: int, moves: int = _QUICK_MOVES) -> Placement:
        legal = self._backend.legalize(run.xy, "detailed")
        return self._backend.finish(self._backend.refine(legal, moves, seed, 1, run.claim), "detailed")

    def measure(self, network: PlacementNetwork, loops: int | None, seed: int) -> Outcome:
        design, reference = self.example.design, self.example.reference
        try:
            run = self.run(network, loops, seed)
            placement = self.legalize(run, seed)
        except PlacementError:
            return FAILED
        distance = np.zeros(1) if reference is None else (placement.xy - reference)[~design.fixed]
        return Outcome(
            wirelength=float(scoring.costed_lengths(design, placement) @ design.net_weight),
            rudy=scoring.peak(scoring.demand(design, placement)),
            overflow=run.overflow,
            loops=run.loops,
            error=np.nanmean((distance / (design.core[2:] - design.core[:2])) ** 2) ** 0.5,
        )
