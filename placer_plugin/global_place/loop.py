"""The loop: the network sets gates, ten steps of descent follow them, and steering changes the problem in between."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from netlist_io.arrays import Floats, Points
from netlist_io.errors import PlacementError
from placer_plugin.devices.cpu import Device
from placer_plugin.forces import scalars
from placer_plugin.global_place import pacing
from placer_plugin.global_place.pacing import Pacing
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.restart import keep_earlier_detail
from placer_plugin.global_place.start import Plan, begin
from placer_plugin.global_place.state import State
from placer_plugin.global_place.steering import Steer, Steering
from placer_plugin.legalize.macro_waves import SettleMacros
from placer_plugin.network.frozen import FrozenNetwork
from placer_plugin.network.inputs import OVERFLOW, PROGRESS, Inputs
from placer_plugin.network.passes import Passes


class DivergenceError(PlacementError):
    """The loop's forces stopped being finite."""


@dataclass(frozen=True)
class GlobalPlacement:
    xy: Points  # all cells' corners. The macros' are legal.
    inflation: Floats  # (cells,) the area that each cell was given, over its own
    loops: int = 0
    overflow: float = 0.0
    size: int = 0  # of the design, as depth rules count it
    recovered: bool = False  # The model diverged, and this is an untrained network's result.

    @property
    def steps(self) -> int:
        return self.loops * pacing.STEPS_PER_LOOP


#: A run under way. It pauses each time that it has launched a loop.
Looping = Generator[None, None, GlobalPlacement]


def looping(
    network: FrozenNetwork,
    problem: Problem,
    inputs: Inputs,
    settle_macros: SettleMacros,
    steers: Sequence[Steer],
    plan: Plan,
    device: Device,
    after_loop: Callable[[float], None],
) -> Looping:
    """The inputs must be on the `device`. `after_loop` is told the progress."""
    inputs.clear()
    passes = Passes(network, inputs, device)
    state, pace, macros, first_centres = begin(network, problem, inputs, settle_macros, plan, device)
    steering = Steering(problem, state, steers)
    coarse = plan.start is None and not device.is_gpu and pacing.may_start_coarse(problem)
    state.regrid(problem.coarsened() if coarse else problem)
    loops = 0
    status = pacing.RUNNING
    with device.replaying(lambda: _one_loop(passes, inputs, state, pace)) as launch_loop:
        while status != pacing.FINISHED:
            if coarse and pace.needs_fine_bins:
                state.regrid(problem)
                coarse = False
            steering.steer(float(pace.progress))
            launch_loop()
            yield
            loops += 1
            status = int(pace.status)
            if status == pacing.DIVERGED:
                raise DivergenceError(f"{problem.design.name}: the loop diverged; look for extreme sizes or weights")
            if status == pacing.SETTLE_MACROS:
                corners = macros.pin_next(problem.corners(state.centres))
                state.pin(macros.pinned[problem.cells], problem.centres(corners))
                pace.after_wave(macros.next)
                if plan.macros_only and macros.all_pinned:
                    status = pacing.FINISHED
            after_loop(min(float(pace.progress), 1))
    if plan.start is not None:
        keep_earlier_detail(state, ~macros.pinned[problem.cells], first_centres)
    xy = macros.settled(problem.corners(state.centres))
    overflow = float(state.scalars[scalars.OVERFLOW])
    return GlobalPlacement(xy, problem.inflation_of(state.size), loops, overflow, pacing.size_of(problem))


@np.errstate(all="ignore")  # The status tells of a run that diverges.
def _one_loop(passes: Passes, inputs: Inputs, state: State, pace: Pacing) -> None:
    """It only launches kernels and changes arrays in place, so that a GPU can replay it."""
    inputs.context[PROGRESS] = pace.midpoint
    inputs.context[OVERFLOW] = state.scalars[scalars.OVERFLOW]
    pace.begin_loop(passes.loop(state.scalars[scalars.STEPS] / pacing.STEPS_PER_LOOP))
    for _ in range(pacing.STEPS_PER_LOOP):
        state.step()
    state.measure_features()
    pace.end_loop()


def run_batch(runs: Sequence[Looping], device: Device) -> list[GlobalPlacement | PlacementError]:
    """How each run ended. They take turns to launch a loop, each in its own queue, so a GPU works on all at once."""
    ended: dict[int, GlobalPlacement | PlacementError] = {}
    while len(ended) < len(runs):
        for k in sorted(range(len(runs)) - ended.keys()):
            with device.queue(k):
                try:
                    next(runs[k])
                except StopIteration as end:
                    ended[k] = end.value
                except PlacementError as error:
                    ended[k] = error
    return [ended[k] for k in range(len(runs))]
