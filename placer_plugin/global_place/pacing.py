"""How fast a run raises the density weight, and when it ends.

A run's progress goes from 0 to 1. With a loop count given, each loop is an equal part of it. Otherwise
the count is planned from the design's size, and stretched by what the run observes.
"""

import math

import numpy as np

from placer_plugin.devices.cpu import Array
from placer_plugin.forces import scalars
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.state import State
from placer_plugin.legalize.macro_waves import Wave
from placer_plugin.network.gates import Gates

STEPS_PER_LOOP = 10
PRETRAINING_LOOPS = 10  # in most runs of pretraining
DEPTH_GROWTH = 0.22  # Loops grow as this power of size.
RUNNING, SETTLE_MACROS, FINISHED, DIVERGED = range(4)

_FIRST_DENSITY_WEIGHT = 1.0  # over the cells' area. The cells then start as one clump, whatever their number.
_UNHURRIED_START = 0.1  # A run with loops to spare starts lower, so large macros can leave the middle first.
_LAST_DENSITY_WEIGHT = 30.0
_LAST_OVERFLOW = 0.08
_TOLERATED_OVERFLOW = 0.13
_GROWTH_PER_OVERFLOW = 3  # Near the end, the weight must grow by about this many e-folds for each of overflow.
_TOP_GROWTH = 0.5  # e-folds in a step
_BASE_SMOOTHING = 0.48  # in bins, at no overflow
_FRICTION = 0.05
COARSE_STEP = 0.5
_FIRST_WAVE_PROGRESS = 0.3  # Before this, a low overflow only means that the cells have not gathered yet.
_LONGEST_OVERRUN = 1.25  # in progress, while the overflow is too high
_SLOWEST_PACE = 0.3
_FALL_THAT_HALVES_PACE = 0.002
_RESTART_PROGRESS = 0.65
_RESTART_DENSITY_WEIGHT = 1.5
_MOST_PLANNED_LOOPS = 46  # More gain next to nothing, even on millions of cells.
_COARSE_UNTIL = 0.6  # progress
_LEAST_COARSE_OVERFLOW = 0.3
_FEWEST_BINS_TO_COARSEN = 100  # each way
_LONGEST_RUN = 3  # times the plan


def size_of(problem: Problem) -> int:
    """News must cross the core, so depth follows its area in cells, which is large if it is sparse too."""
    return math.ceil(min(problem.extent.prod(), 16 * len(problem.cells)))


def planned_loops(size: int) -> int:
    return min(max(round(22 * (size / 1e4) ** DEPTH_GROWTH), 20), _MOST_PLANNED_LOOPS)


def scaled(loops: int, factor: float) -> int:
    """A factor never takes a run below the depth that the model was trained for."""
    return max(round(loops * factor), min(loops, PRETRAINING_LOOPS))


def may_start_coarse(problem: Problem) -> bool:
    """While cells are heaped up, large bins part them as well as small ones. Fences and FPGAs have narrow parts."""
    return len(problem.capacity) == 1 and min(problem.capacity.shape[1:]) >= _FEWEST_BINS_TO_COARSEN


class Pacing:
    """`begin_loop` and `end_loop` only change arrays in place, so that a GPU can replay them."""

    def __init__(
        self, problem: Problem, state: State, loops: int, adaptive: bool, first_weight: float, wave: Wave | None
    ) -> None:
        self._state = state
        self._xp = state.device.xp
        self._loops = float(loops)
        self._adaptive = adaptive
        self._bin_side = float(problem.pitch.mean())
        self._net_weight = state.device.floats(problem.wiring.weight)
        self._virtual_step = state.device.floats(COARSE_STEP * problem.novelty)
        area = problem.area
        standard_area = area[~problem.design.macro[problem.cells]].sum() + 0.01 * area.sum()
        self._last_overflow_scale = 1 / standard_area
        self.progress, self.status, self._wirelength = (state.device.zeros() for _ in range(3))
        self._pace = state.device.floats(np.ones(()))
        self._wave_due = self._due(wave)
        state.scalars[scalars.OVERFLOW] = 1
        state.scalars[scalars.OVERFLOW_SCALE] = 1 / area.sum()
        state.scalars[scalars.DENSITY_WEIGHT] = first_weight * float(
            _FIRST_DENSITY_WEIGHT * (_UNHURRIED_START if adaptive else 1) / area.sum()
        )

    def skip_to_end(self, loops: int | None) -> None:
        """For cells that are spread out already. `loops` is how many are to be run."""
        self._loops = (loops or round(self._loops * (1 - _RESTART_PROGRESS))) / (1 - _RESTART_PROGRESS)
        self._adaptive = False
        self.progress += _RESTART_PROGRESS
        self._state.scalars[scalars.DENSITY_WEIGHT] = _RESTART_DENSITY_WEIGHT
        self._state.scalars[scalars.OVERFLOW] = _LAST_OVERFLOW

    @property
    def midpoint(self) -> Array:
        """The progress halfway through the coming loop."""
        return (self.progress + self._pace / (2 * self._loops)).clip(max=1)

    @property
    def needs_fine_bins(self) -> bool:
        overflow = self._state.scalars[scalars.OVERFLOW]
        return self.midpoint > (_FIRST_WAVE_PROGRESS if overflow < _LEAST_COARSE_OVERFLOW else _COARSE_UNTIL)

    def begin_loop(self, gates: Gates[Array]) -> None:
        state = self._state
        now = self._state.scalars
        xp = self._xp
        to_grow = xp.maximum(
            math.log(_LAST_DENSITY_WEIGHT) - xp.log(now[scalars.DENSITY_WEIGHT]),
            _GROWTH_PER_OVERFLOW * xp.log(now[scalars.OVERFLOW] / _LAST_OVERFLOW),
        )
        steps_left = STEPS_PER_LOOP * ((1 - self.progress) * self._loops).clip(min=1)
        now[scalars.GROWTH] = xp.exp((to_grow / steps_left * self._pace * gates.growth).clip(0, _TOP_GROWTH))
        now[scalars.BASE_SMOOTHING] = _BASE_SMOOTHING * self._bin_side * gates.smoothing
        now[scalars.PRECONDITIONER_GATE] = gates.preconditioner_weight
        now[scalars.RATE_GATE] = gates.rate
        now[scalars.TOP_MOMENTUM] = 1 - _FRICTION * gates.friction
        now[scalars.FILLER_GATE] = gates.filler_step
        xp.multiply(state.steered_net_weight, gates.net_weight, out=state.net_weight)
        state.sharpness[:] = gates.net_sharpness
        state.push_gate[:] = gates.cell_push
        state.step_gate[: state.cells] = gates.cell_step
        state.step_gate[state.cells :] = self._virtual_step * gates.virtual_step * gates.coarse_step

    def end_loop(self) -> None:
        """Set `status` to what is to be done next."""
        now = self._state.scalars
        self.progress += self._pace / self._loops
        finished = self.progress > 1 - 1e-4
        if self._adaptive:
            self._slow_down_while_untangling()
            finished &= (now[scalars.OVERFLOW] < _TOLERATED_OVERFLOW) | (self.progress > _LONGEST_OVERRUN)
            finished |= now[scalars.STEPS] >= _LONGEST_RUN * STEPS_PER_LOOP * self._loops
        overflow, progress = self._wave_due
        spread_enough = (now[scalars.OVERFLOW] < overflow) & (self.progress > _FIRST_WAVE_PROGRESS)
        settles = spread_enough | (self.progress > progress)
        status = self._xp.maximum(settles * SETTLE_MACROS, finished * FINISHED)
        self.status[...] = self._xp.maximum(status, (now[scalars.DIVERGED] > 0) * DIVERGED)

    def _slow_down_while_untangling(self) -> None:
        """A rising density weight lengthens wires. If they shorten all the same, the layout is still untangling."""
        wirelength = (self._state.span * self._net_weight).sum() + 1
        fall = (self._wirelength / wirelength - 1).clip(min=0)
        self._pace[...] = (1 / (1 + fall / _FALL_THAT_HALVES_PACE)).clip(min=_SLOWEST_PACE)
        self._wirelength[...] = wirelength

    def after_wave(self, following: Wave | None) -> None:
        """After the last wave of macros, overflow is a share of the standard cells alone."""
        self._wave_due[:] = self._due(following)
        if following is None:
            self._state.scalars[scalars.OVERFLOW_SCALE] = self._last_overflow_scale

    def _due(self, wave: Wave | None) -> Array:
        return self._state.device.floats(np.array((wave.overflow, wave.progress) if wave else (0, np.inf)))
