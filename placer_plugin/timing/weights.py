"""What timing asks of a placement: a weight for each net, and a pull from each late sink towards its driver.

Both follow the gradient of TNS and WNS, averaged over the run, so that a path that was mended keeps some weight.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Floats, Points
from netlist_io.design import NONE
from placer_plugin import scoring
from placer_plugin.timing.result import Timing
from placer_plugin.timing.timer import Timer

_BUDGET = 0.15  # Timing's weights add this share to the weighted length, however late the design is.
_HEAVIEST = 30.0
_WNS_SHARE = 0.2  # The worst endpoint counts as much as this share of all late ones.
_SOFTNESS = 0.05  # of WNS. Paths that are about so much faster than a rival share its weight.
_LEAST_SOFTNESS = 0.005  # of the critical delay
_RATE = 0.2  # the latest timing's share in the average
_CLOCK_TREE_WEIGHT = 0.3  # added to a built tree's nets, which late paths would stretch by pulling on its registers
_MOST_BUFFERED_PINS = 100  # A clock net with more has no tree yet.
_SETBACK = 3  # times the best TNS. The last spreading and legalization cost up to half of that.
_LEAST_SETBACK = 5  # in critical delays. A TNS near zero triples for nothing.
_LEAST_PULL = 0.2  # A weaker one is not worth a net of its own in refinement.


class TimingGates(NamedTuple):
    """Factors on the fixed rules."""

    urgency: Floats | float = 1.0  # for each net
    budget: float = 1.0
    softness: float = 1.0
    pull: float = 1.0


class TimingWeights:
    """For one run. `design` may be a stand-in for the timer's own, with the same nets and pins."""

    def __init__(self, design: Design, timer: Timer) -> None:
        degree = np.diff(design.net_start)
        self._design = design
        self._timer = timer
        self._driver = timer.driver[design.pin_net]  # of each pin
        self._is_pair = degree == 2
        self._unbuffered_clock = timer.clock_net & (degree > _MOST_BUFFERED_PINS)
        self._tns: list[float] = []  # at each update
        self._added = np.zeros(design.nets)
        self.gates = TimingGates()
        self.pin: Floats = np.zeros(len(design.pin_cell))  # the weight of each pin's distance from its driver

    @property
    def net(self) -> Floats:
        """A factor on each net's weight."""
        return (1 + self._added) * ~self._unbuffered_clock

    @property
    def cell(self) -> Floats:
        """The mean weight of each cell's pins."""
        design = self._design
        of_drivers = np.bincount(self._driver.clip(0), self.pin, len(self.pin))
        added = np.bincount(design.pin_cell, self._added[design.pin_net] + self.pin + of_drivers, design.cells)
        return 1 + added / np.maximum(np.bincount(design.pin_cell, minlength=design.cells), 1)

    def update(self, placement: Placement) -> Timing:
        xy = scoring.pin_points(self._design, placement)
        timing = self._timer.run(xy)
        net, pin = self._wanted(timing, placement, xy)
        self._tns.append(timing.tns)
        rate = _RATE / (1 - (1 - _RATE) ** len(self._tns))  # The first update has nothing to be averaged with.
        self._added += rate * (net - self._added)
        self.pin += rate * (pin - self.pin)
        return timing

    def is_setback(self, placement: Placement) -> bool:
        """Whether it is far later than the second half of the run has been at its best.

        A small move can change the tree of a large resistive net, and with it the slack of hundreds of sinks.
        """
        timing = self._timer.run(scoring.pin_points(self._design, placement))
        best = max(self._tns[len(self._tns) // 2 :], default=timing.tns)
        return timing.tns < _SETBACK * best - _LEAST_SETBACK * timing.critical_delay

    def _wanted(self, timing: Timing, placement: Placement, xy: Points) -> tuple[Floats | float, Floats | float]:
        """What this timing alone would add to each net's weight, and each pin's pull."""
        design = self._design
        softness = max(-_SOFTNESS * timing.wns, _LEAST_SOFTNESS * timing.critical_delay, 1e-9)
        urgency = min(1 - timing.worst_slack / (2 * softness), 1)
        if urgency <= 0:
            return 0.0, 0.0
        gates = self.gates
        gradient = timing.gradient(
            _WNS_SHARE * max(int((timing.endpoint_slack < 0).sum()), 1), softness * gates.softness
        )
        span = np.nan_to_num(scoring.net_lengths(design, placement))
        distance = np.nan_to_num(abs(xy - xy.take(self._driver, 0)).sum(1))
        # A tree is longer than its box, and grows in proportion.
        gate = np.broadcast_to(gates.urgency, design.nets)
        net = gate * gradient.net.clip(0) * np.maximum(timing.net_length / np.maximum(span, 1e-9), 1)
        pin = gates.pull * gate[design.pin_net] * gradient.pin.clip(0) * (self._driver != NONE)
        net += np.bincount(design.pin_net, pin, design.nets) * self._is_pair
        pin *= ~self._is_pair[design.pin_net]
        scale = urgency * gates.budget * _BUDGET * span.sum() / max(net @ span + pin @ distance, 1e-30)
        of_trees = urgency * _CLOCK_TREE_WEIGHT * self._timer.clock_net
        return np.minimum(scale * net, _HEAVIEST) + of_trees, np.minimum(scale * pin, _HEAVIEST)

    def reweigh(self, design: Design, placement: Placement) -> Design:
        """With new weights, and a net of two pins for each pull that matters. Only wirelength may be asked of it."""
        self.update(placement)
        count = len(self.pin)
        sinks = np.flatnonzero(self.pin > _LEAST_PULL)
        pins = np.append(np.arange(count), np.column_stack([self._driver[sinks], sinks]))
        return replace(
            design,
            net_start=np.append(design.net_start, count + 2 * np.arange(1, len(sinks) + 1)).astype(np.int32),
            net_weight=np.append(design.relative_net_weight * self.net, self.pin[sinks]),
            pin_cell=design.pin_cell[pins],
            pin_offset=design.pin_offset.take(pins, 0),
        )
