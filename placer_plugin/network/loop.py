"""Global placement: the network looped over a design."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from netlist_io.design import Array, turn
from netlist_io.errors import PlacementError
from placer_plugin.devices import Device
from placer_plugin.forces import dials
from placer_plugin.looped.depth import DepthRule
from placer_plugin.network import pacing
from placer_plugin.network.inputs import OVERFLOW, PROGRESS, Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.problem import Problem
from placer_plugin.network.restart import with_earlier_detail
from placer_plugin.network.state import State
from placer_plugin.network.steering import steering_for

Depth = int | DepthRule | None

_START_NOISE = 0.001  # of the core; it parts cells that the features cannot tell apart
_RESTART_NOISE = 0.1  # in cells; it parts those that share a site


class DivergenceError(PlacementError):
    """The loop's forces stopped being finite."""


@dataclass(frozen=True)
class GlobalPlacement:
    xy: Array  # all cells' corners. The macros' are legal.
    loops: int
    overflow: float
    claim: Array  # (cells,) the area that each cell was given, over its own
    recovered: bool = False  # The model diverged, and this is an untrained network's result.

    @property
    def steps(self) -> int:
        return self.loops * pacing.STEPS_PER_LOOP


#: A run under way. It pauses each time that it has launched a loop.
Looping = Generator[None, None, GlobalPlacement]


@torch.no_grad()
def looping(
    network: PlacementNetwork,
    problem: Problem,
    inputs: Inputs,
    settle_macros: Callable[[Array, Array], Array],
    *,
    loops: Depth,
    seed: int,
    device: Device,
    thoroughness: float = 1.0,
    orientation: int = 0,
    start: Array | None = None,
    routability: bool = False,
    macros_only: bool = False,
    after_loop: Callable[[float], None] | None = None,
) -> Looping:
    """Place in so many `loops`, in as many as that rule gives, or in as many as the design turns out to need.

    `thoroughness` is a factor on the last two, and `orientation` turns the starting layout. The network and its
    inputs must be on the `device`.
    `settle_macros(xy, pinned)` makes the macros among some corners legal. They are pinned there during the run,
    so that the standard cells can still arrange themselves around them.
    With `macros_only`, the run ends once all macros are pinned. With the corners of an earlier placement as its
    `start`, it pins them at once and takes only the last part of a run. `after_loop` is told the progress.
    """
    if isinstance(loops, DepthRule):
        loops = pacing.scaled(loops.at(pacing.size_of(problem)), thoroughness)
    planned = loops or pacing.scaled(pacing.planned_loops(pacing.size_of(problem)), thoroughness)
    random = np.random.default_rng(seed)
    inputs.clear()
    hidden = network.encoder(inputs)
    layout, first_weight = network.encoder.starting_point(inputs)
    offsets = turn(np.nan_to_num(layout.cpu().numpy()), np.full(len(layout), orientation))
    centres = 0.5 + offsets + _START_NOISE * random.standard_normal(offsets.shape)
    centres, pinned = centres * problem.extent, np.zeros(problem.features.design.cells, bool)
    if start is not None:
        xy, pinned = settle_macros(start, pinned), problem.features.design.macro.copy()
        centres = problem.centres(xy)
    noise = 0 if start is None else _RESTART_NOISE * random.standard_normal(offsets.shape)
    state = State(problem, centres + noise, random, device, inputs.nodes, spread_out=start is not None)
    pace = pacing.Pacing(problem, state, planned, loops is None, first_weight)
    if start is None:
        xy = problem.corners(state.centres)
    else:
        state.pin(pinned[problem.cells], problem.centres(xy))
        pace.skip_to_end(loops)

    def settled() -> Array:
        # Pinned macros keep their exact corners, which single precision cannot hold.
        return settle_macros(np.where(pinned[:, None], xy, problem.corners(state.centres)), pinned)

    def one_loop() -> None:
        inputs.context[PROGRESS], inputs.context[OVERFLOW] = pace.midpoint, state.dials[dials.OVERFLOW]
        index, overflow = state.dials[dials.STEPS] / pacing.STEPS_PER_LOOP, inputs.context[OVERFLOW : OVERFLOW + 1]
        for part, new in zip(hidden, network.loop(hidden, inputs, state.cells, index, overflow), strict=True):
            part.copy_(new)
        pace.begin_loop(network.readout(hidden, inputs))
        for _ in range(pacing.STEPS_PER_LOOP):
            state.step()
        state.sense()
        pace.end_loop()

    done, status, steering = 0, pacing.RUNNING, steering_for(problem, state, routability)
    with device.replaying(one_loop) as launch_loop:
        while status != pacing.FINISHED:
            for steer in steering:
                steer(float(pace.progress))
            launch_loop()
            yield
            done, status = done + 1, int(pace.status)
            if status == pacing.DIVERGED:
                name = problem.features.design.name
                raise DivergenceError(f"{name}: the loop diverged; look for extreme sizes or weights")
            if status == pacing.SETTLE_MACROS:
                xy = settled()
                pinned[problem.cells] |= pace.next_wave()
                state.pin(pinned[problem.cells], problem.centres(xy))
                if macros_only and pinned.sum() == problem.features.design.macro.sum():
                    status = pacing.FINISHED
            if after_loop:
                after_loop(min(float(pace.progress), 1))
    claim = np.ones(problem.features.design.cells)
    claim[problem.cells] = state.size[: state.cells].prod(1) / problem.bare_size.prod(1)
    if start is not None:
        state.pin(~pinned[problem.cells], with_earlier_detail(centres, state.centres))
    return GlobalPlacement(settled(), done, float(state.dials[dials.OVERFLOW]), claim)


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
