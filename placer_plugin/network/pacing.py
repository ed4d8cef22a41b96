"""How fast a run raises the density weight, and when it ends.

A run's progress goes from 0 to 1. With a loop count given, each loop is an equal part of it. Otherwise
the count is planned from the design's size, and stretched by what the run observes.
"""

import math

import numpy as np
import torch
from torch import Tensor

from netlist_io.design import Array
from placer_plugin.forces import dials
from placer_plugin.network.model import Gates
from placer_plugin.network.problem import Problem
from placer_plugin.network.state import State

STEPS_PER_LOOP = 10
PRETRAINING_LOOPS = 10  # in most runs of pretraining
DEPTH_GROWTH = 0.22  # Loops grow as this power of size.
RUNNING, SETTLE_MACROS, FINISHED, DIVERGED = range(4)

_FIRST_DENSITY_WEIGHT = 1.0  # over the cells' area. The cells then start as one clump, whatever their number.
_UNHURRIED_START = 0.1  # A run with loops to spare starts lower, so large macros can leave the middle first.
_LAST_DENSITY_WEIGHT = 30.0
_LAST_OVERFLOW, _TOLERATED_OVERFLOW = 0.08, 0.13
_GROWTH_PER_OVERFLOW = 3  # Near the end, the weight must grow by about this many e-folds for each of overflow.
_TOP_GROWTH = 0.5  # e-folds in a step
_BASE_SMOOTHING = 0.48  # in bins, at no overflow
_FRICTION, _COARSE_STEP = 0.05, 0.5
# Macros are pinned in waves: those above a share of the core, at an overflow or else at a progress. A large one
# may jump far when legalized, and cells need time to get off it. Small ones gain from staying loose longer.
_MACRO_WAVES = (0.008, 0.3, 0.5), (0, 0.16, 0.68)
_SLOWEST_PACE, _FALL_THAT_HALVES_PACE = 0.3, 0.002
_RESTART_PROGRESS, _RESTART_DENSITY_WEIGHT = 0.65, 1.5
_MOST_PLANNED_LOOPS = 56  # More gain next to nothing, even on millions of cells.
_LONGEST_RUN = 3  # times the plan


def size_of(problem: Problem) -> int:
    """News must cross the core, so depth follows its area in cells, which is large if it is sparse too."""
    return math.ceil(min(problem.extent.prod(), 16 * len(problem.cells)))


def planned_loops(size: int) -> int:
    return min(max(round(22 * (size / 1e4) ** DEPTH_GROWTH), 20), _MOST_PLANNED_LOOPS)


def scaled(loops: int, factor: float) -> int:
    """A factor never takes a run below the depth that the model was trained for."""
    return max(round(loops * factor), min(loops, PRETRAINING_LOOPS))


class Pacing:
    """`begin_loop` and `end_loop` only change tensors in place, so that a GPU can replay them."""

    def __init__(self, problem: Problem, state: State, loops: int, adaptive: bool, first_weight: Tensor) -> None:
        self._state, self._loops, self._adaptive = state, float(loops), adaptive
        self._bin_side, self._bin_area = float(problem.pitch.mean()), problem.pitch.prod()
        self._net_weight = state.net_weight.clone()
        self._virtual_step = state.device.floats(_COARSE_STEP * problem.novelty)
        area, macro = problem.inertia[: state.cells, 1], problem.features.design.macro[problem.cells]
        self._cell_area = area[~macro].sum() + 0.01 * area.sum()
        waves = (
            (macro & (area > share * problem.extent.prod()), overflow, progress)
            for share, overflow, progress in _MACRO_WAVES
        )
        self._waves = [wave for wave in waves if wave[0].any()]
        self.progress, self.status, self._wirelength = state.device.zeros(3).unbind()
        self._pace, self._wave_due = state.dials.new_ones(()), self._first_wave_due()
        state.dials[dials.OVERFLOW] = 1
        state.dials[dials.OVERFLOW_SCALE] = self._bin_area / area.sum()
        state.dials[dials.DENSITY_WEIGHT] = first_weight * float(
            _FIRST_DENSITY_WEIGHT * (_UNHURRIED_START if adaptive else 1) / area.sum()
        )

    def skip_to_end(self, loops: int | None) -> None:
        """For cells that are spread out already, with their macros pinned. `loops` is how many are to be run."""
        self._loops, self._adaptive = (
            (loops or round(self._loops * (1 - _RESTART_PROGRESS))) / (1 - _RESTART_PROGRESS),
            False,
        )
        self.progress += _RESTART_PROGRESS
        self._state.dials[dials.DENSITY_WEIGHT], self._state.dials[dials.OVERFLOW] = (
            _RESTART_DENSITY_WEIGHT,
            _LAST_OVERFLOW,
        )
        while self._waves:
            self.next_wave()

    @property
    def midpoint(self) -> Tensor:
        """The progress halfway through the coming loop."""
        return (self.progress + self._pace / (2 * self._loops)).clamp(max=1)

    def begin_loop(self, gates: Gates[Tensor]) -> None:
        state, now = self._state, self._state.dials
        to_grow = torch.maximum(
            math.log(_LAST_DENSITY_WEIGHT) - now[dials.DENSITY_WEIGHT].log(),
            _GROWTH_PER_OVERFLOW * (now[dials.OVERFLOW] / _LAST_OVERFLOW).log(),
        )
        steps_left = STEPS_PER_LOOP * ((1 - self.progress) * self._loops).clamp(min=1)
        now[dials.GROWTH] = (to_grow / steps_left * self._pace * gates.growth).clamp(0, _TOP_GROWTH).exp()
        now[dials.BASE_SMOOTHING] = _BASE_SMOOTHING * self._bin_side * gates.smoothing
        now[dials.STIFFNESS_GATE], now[dials.RATE_GATE] = gates.stiffness, gates.rate
        now[dials.TOP_MOMENTUM], now[dials.FILLER_GATE] = 1 - _FRICTION * gates.friction, gates.filler_step
        torch.mul(self._net_weight, gates.net_weight, out=state.net_weight)
        state.sharpness[:], state.push_gate[:] = gates.net_sharpness, gates.cell_push
        state.step_gate[: state.cells] = gates.cell_step
        state.step_gate[state.cells :] = self._virtual_step * gates.virtual_step * gates.coarse_step

    def end_loop(self) -> None:
        """Set `status` to what is to be done next."""
        now = self._state.dials
        self.progress += self._pace / self._loops
        finished = self.progress > 1 - 1e-4
        if self._adaptive:
            # A rising density weight lengthens wires. While they shorten all the same, the layout is still untangling.
            wirelength = (self._state.span * self._net_weight).sum() + 1
            fall = (self._wirelength / wirelength - 1).clamp(min=0)
            self._pace.copy_((1 / (1 + fall / _FALL_THAT_HALVES_PACE)).clamp(min=_SLOWEST_PACE))
            self._wirelength.copy_(wirelength)
            finished &= (now[dials.OVERFLOW] < _TOLERATED_OVERFLOW) | (self.progress > 1.25)
            finished |= now[dials.STEPS] >= _LONGEST_RUN * STEPS_PER_LOOP * self._loops
        due = (now[dials.OVERFLOW] < self._wave_due[0]) & (self.progress > 0.3) | (self.progress > self._wave_due[1])
        self.status.fill_(RUNNING).masked_fill_(due, SETTLE_MACROS).masked_fill_(finished, FINISHED)
        self.status.masked_fill_(now[dials.DIVERGED] > 0, DIVERGED)

    def next_wave(self) -> Array:
        """Which cells to pin now. After the last wave, overflow is a share of the standard cells alone."""
        if len(self._waves) == 1:
            self._state.dials[dials.OVERFLOW_SCALE] = self._bin_area / self._cell_area
        cells = self._waves.pop(0)[0]
        self._wave_due.copy_(self._first_wave_due())
        return cells

    def _first_wave_due(self) -> Tensor:
        return self._state.device.floats(np.array(self._waves[0][1:] if self._waves else (0, np.inf)))
