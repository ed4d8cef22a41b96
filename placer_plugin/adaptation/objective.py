"""What adaptation minimizes. Every cost is relative to the base model's outcome on the same design."""

import math
from dataclasses import dataclass

from placer_plugin.training.rollouts import Example, Outcome

# Where cells are spread out for routing, the cheapest way to shorten wires is to spread them less. These prices take
# back what that earns.
_OVERFLOW_PRICE = 1.0
_CONGESTION_PRICE = 0.45
_TOLERATED_OVERFLOW = 0.015
_TOLERATED_CONGESTION = 0.03
_LATENESS_POWER = 0.25  # For the objective timing, a tenth of the TNS is worth 2.6% of the wire.
_TOLERATED_WIRE = 0.02  # for that objective
_TOLERATED_LATENESS = 0.05  # for the others
_STEP_PRICE = 0.035  # A quarter of the steps is worth 1% of the wirelength.


def _growth(after: float, before: float) -> float:
    return math.log((after + 1e-12) / (before + 1e-12))


def _wires(after: Outcome, before: Outcome) -> float:
    """The growth of half-perimeters and of routes, so that neither is bought with the other."""
    return (_growth(after.wirelength, before.wirelength) + _growth(after.routed, before.routed)) / 2


def _crowding(after: Outcome, before: Outcome, example: Example) -> tuple[float, float]:
    """The rise in overflow and in congestion, as far as the design is to be spread."""
    overflow = after.overflow - before.overflow if example.routability or example.density < 1 else 0
    has_no_router = example.routability and example.design.metal is None
    return overflow, _growth(after.rudy, before.rudy) if has_no_router else 0


@dataclass(frozen=True)
class Objective:
    to_reference: bool
    for_timing: bool = False

    @property
    def typical_difference(self) -> float:
        """Between the costs of two runs with slightly different weights."""
        return 0.03 if self.to_reference else 0.02 if self.for_timing else 0.004

    def _figure(self, after: Outcome, before: Outcome) -> float:
        if self.to_reference:
            return _growth(after.error, before.error)
        return _wires(after, before) + self.for_timing * _LATENESS_POWER * _growth(after.lateness, before.lateness)

    def cost(self, after: Outcome, before: Outcome, example: Example) -> float:
        overflow, congestion = _crowding(after, before, example)
        crowding = _OVERFLOW_PRICE * max(overflow - _TOLERATED_OVERFLOW, 0) + _CONGESTION_PRICE * max(congestion, 0)
        excess = max(_wires(after, before) - _TOLERATED_WIRE / 2, 0) if self.for_timing else 0
        return self._figure(after, before) + crowding + excess

    def priced(self, after: Outcome, before: Outcome, example: Example) -> float:
        """With a price on steps too."""
        return self.cost(after, before, example) + _STEP_PRICE * _growth(after.loops, before.loops)

    def is_no_worse(self, after: Outcome, before: Outcome, example: Example) -> bool:
        overflow, congestion = _crowding(after, before, example)
        spread = overflow <= _TOLERATED_OVERFLOW and congestion <= _TOLERATED_CONGESTION
        timely = _growth(after.lateness, before.lateness) <= (0 if self.for_timing else _TOLERATED_LATENESS)
        short = not self.for_timing or _wires(after, before) <= _TOLERATED_WIRE
        return spread and timely and short and self._figure(after, before) <= 0
