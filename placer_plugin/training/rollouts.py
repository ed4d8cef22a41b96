"""A rollout is one run of the pipeline that `place` runs, with a short refinement, and how it turned out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netlist_io import Design, Placement, PlacementError
from netlist_io.arrays import Points
from placer_plugin import scoring
from placer_plugin.devices.cpu import CPU, Device
from placer_plugin.global_place.start import Depth
from placer_plugin.network.inputs import Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.options import Options
from placer_plugin.pipeline.models import Model
from placer_plugin.pipeline.placing import make_ready
from placer_plugin.pipeline.stages import Pipeline, Placed
from placer_plugin.refine import QUICK_MOVES


@dataclass(frozen=True)
class Example:
    design: Design  # prepared
    density: float = 1.0
    routability: bool = False
    reference: Points | None = None  # corners to compare results with; NaN where there are none

    @property
    def movable(self) -> int:
        return int((~self.design.fixed).sum())

    def options(self, seed: int, stage: str = Options.stage) -> Options:
        return Options(stage=stage, density=self.density, routability=self.routability, seed=seed)

    def wirelength(self, placement: Placement) -> float:
        return scoring.weighted_length(self.design, placement)

    def error(self, xy: Points) -> float:
        """The root mean square distance from the reference along an axis, in sides of the core; 0 without one."""
        if self.reference is None:
            return 0.0
        distance = (xy - self.reference)[~self.design.fixed] / (self.design.core[2:] - self.design.core[:2])
        return float(np.nanmean(distance**2) ** 0.5)

    @classmethod
    def of(cls, design: Design, options: Options, reference: Points | None = None) -> Example:
        """The design as `place` would take it with these options."""
        prepared, options, _ = make_ready(design, options)
        reference = None if reference is None else prepared.stand_in_corners(reference)
        return cls(prepared.design, options.density or 1.0, bool(options.routability), reference)


class Outcome(NamedTuple):
    """All infinite if the run failed."""

    wirelength: float  # legal
    rudy: float
    overflow: float
    loops: float
    error: float  # from the reference
    size: float = 0  # of the design, as depth rules count it


FAILED = Outcome(*[np.inf] * len(Outcome._fields))


class Rollouts:
    """Of one example, whose features are made once. All networks must be of one architecture."""

    def __init__(
        self,
        example: Example,
        feature_seed: int,
        device: Device = CPU,
        observe: Callable[[Inputs], None] = lambda inputs: None,
    ) -> None:
        self.example = example
        self.pipeline = Pipeline(example.design, device, moves=QUICK_MOVES, feature_seed=feature_seed, observe=observe)

    def run(self, network: PlacementNetwork, loops: Depth, seed: int, stage: str = Options.stage) -> Placed:
        return self.pipeline.run(Model(network.frozen(), loops), self.example.options(seed, stage))

    def measure(self, network: PlacementNetwork, loops: Depth, seed: int) -> Outcome:
        try:
            placement, run = self.run(network, loops, seed)
        except PlacementError:
            return FAILED
        if run.recovered:
            return FAILED
        return Outcome(
            wirelength=self.example.wirelength(placement),
            rudy=scoring.peak(scoring.demand(self.example.design, placement)),
            overflow=run.overflow,
            loops=run.loops,
            error=self.example.error(placement.xy),
            size=run.size,
        )
