"""A rollout is one run of the pipeline that `place` runs, with a short refinement, and how it turned out."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netlist_io import Design, Placement, PlacementError
from netlist_io.arrays import Points
from placer_plugin import scoring
from placer_plugin.devices.cpu import CPU, Device
from placer_plugin.global_place.start import Depth
from placer_plugin.network.inputs import Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.options import Options
from placer_plugin.pipeline.blocks import with_blocks_placed
from placer_plugin.pipeline.models import Model
from placer_plugin.pipeline.placing import make_ready
from placer_plugin.pipeline.stages import Pipeline, Placed
from placer_plugin.pipeline.verdict import routes_of, timing_of
from placer_plugin.refinement import QUICK_MOVES

if TYPE_CHECKING:
    from placer_plugin.timing import Timer


@dataclass(frozen=True)
class Example:
    design: Design  # prepared
    density: float = 1.0
    routability: bool = False
    reference: Points | None = None  # corners to compare results with; NaN where there are none
    timer: Timer | None = None

    @property
    def is_steered(self) -> bool:
        return self.timer is not None or (self.routability and self.design.library.kind == "lef")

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
    def of(
        cls, design: Design, options: Options, reference: Points | None = None, timer: Timer | None = None
    ) -> Example:
        """The design as `place` would take it with these options."""
        prepared, options, _ = make_ready(design, options)
        if reference is None:
            prepared = with_blocks_placed(prepared, options, None, timer)
        reference = None if reference is None else prepared.stand_in_corners(reference)
        return cls(prepared.design, options.density or 1.0, bool(options.routability), reference, timer)


class Outcome(NamedTuple):
    """All infinite if the run failed."""

    wirelength: float  # legal
    rudy: float
    overflow: float
    loops: float
    error: float  # from the reference
    size: float = 0  # of the design, as depth rules count it
    routed: float = 0  # length, with a price on routing overflow; or the wirelength, if it is not placed for a router
    lateness: float = 1
    tns: float = 0  # without its sign
    seconds: float = 0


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
        self.pipeline = Pipeline(
            example.design, device, timer=example.timer, moves=QUICK_MOVES, feature_seed=feature_seed, observe=observe
        )

    def run(self, network: PlacementNetwork, loops: Depth, seed: int, stage: str = Options.stage) -> Placed:
        return self.pipeline.run(Model(network.frozen(), loops), self.example.options(seed, stage))

    def measure(self, network: PlacementNetwork, loops: Depth, seed: int) -> Outcome:
        example = self.example
        began = time.process_time()
        try:
            placement, run = self.run(network, loops, seed)
        except PlacementError:
            return FAILED
        if run.recovered:
            return FAILED
        seconds = time.process_time() - began
        wirelength = example.wirelength(placement)
        routes = routes_of(example.design, placement) if example.routability else None
        timing = timing_of(example.design, placement, example.timer)
        return Outcome(
            wirelength=wirelength,
            rudy=scoring.peak(scoring.demand(example.design, placement)),
            overflow=run.overflow,
            loops=run.loops,
            error=example.error(placement.xy),
            size=run.size,
            routed=routes.cost(example.design.cells) if routes else wirelength,
            lateness=timing.lateness if timing else 1,
            tns=-timing.tns if timing else 0,
            seconds=seconds,
        )
