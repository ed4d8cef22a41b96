"""How a run begins: as one clump in the middle of the core, or from an earlier placement."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Points
from netlist_io.design import ORIENTATIONS, turn
from placer_plugin.devices.cpu import Device
from placer_plugin.global_place import pacing
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.restart import room_left
from placer_plugin.global_place.state import State, with_fillers
from placer_plugin.legalize.macro_waves import MacroWaves, SettleMacros
from placer_plugin.looped.depth import DepthRule
from placer_plugin.network.frozen import FrozenNetwork
from placer_plugin.network.gates import starting_point
from placer_plugin.network.inputs import SIZE, Inputs

#: So many loops, as many as a rule gives, or as many as the design turns out to need.
Depth = int | DepthRule | None

_START_NOISE = 0.001  # of the core; it parts cells that the features cannot tell apart
_RESTART_NOISE = 0.1  # in cells; it parts those that share a site


@dataclass(frozen=True)
class Plan:
    depth: Depth
    seed: int
    thoroughness: float = 1.0  # a factor on the depth, unless that is a number
    orientation: int = 0  # of the starting layout
    start: Points | None = None  # an earlier placement's corners. Only the last part of a run is then taken.
    macros_only: bool = False  # The run ends once all macros are pinned.

    def loops(self, problem: Problem) -> int:
        if isinstance(self.depth, int):
            return self.depth
        size = pacing.size_of(problem)
        return pacing.scaled(self.depth.at(size) if self.depth else pacing.planned_loops(size), self.thoroughness)


class Beginning(NamedTuple):
    state: State
    pace: pacing.Pacing
    macros: MacroWaves
    centres: Points


def begin(
    network: FrozenNetwork, problem: Problem, inputs: Inputs, settle_macros: SettleMacros, plan: Plan, device: Device
) -> Beginning:
    planned = plan.loops(problem)
    loops = planned if plan.depth else None
    area = np.zeros(problem.design.cells)
    area[problem.cells] = problem.area
    macros = MacroWaves(problem.design, area, problem.extent.prod(), settle_macros)
    first_wave = macros.next

    random = np.random.default_rng(plan.seed)
    layout, first_weight = starting_point(network.weights, inputs.layout, float(inputs.context[SIZE]))
    offsets = turn(np.nan_to_num(layout), np.full(len(layout), plan.orientation % len(ORIENTATIONS)))
    centres = (0.5 + offsets + _START_NOISE * random.standard_normal(offsets.shape)) * problem.extent
    if plan.start is None:
        bodies = with_fillers(problem, centres, problem.capacity, random)
    else:
        centres = problem.centres(macros.pin_all(plan.start))
        parted = centres + _RESTART_NOISE * random.standard_normal(centres.shape)
        bodies = with_fillers(problem, parted, room_left(problem, parted), random)

    state = State(problem, bodies, device, inputs.nodes)
    pace = pacing.Pacing(problem, state, planned, loops is None, first_weight, first_wave)
    if plan.start is not None:
        state.pin(macros.pinned[problem.cells], centres)
        pace.skip_to_end(loops)
        if first_wave:
            pace.after_wave(None)
    return Beginning(state, pace, macros, centres)
