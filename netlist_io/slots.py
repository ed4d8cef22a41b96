"""The places on a die's edge that unplaced IO pins can take."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Indices, Mask, Points

_NONE = -1


class Run(NamedTuple):
    """Pins of one kind that take neighbouring slots of one edge."""

    pins: Indices
    ordered: bool  # by rising x or y
    twins: Indices  # for each, the pin that takes the slot across the die; or -1


def _no_indices() -> Indices:
    return np.zeros(0, int)


@dataclass(frozen=True)
class PinSlots:
    """Pins of one layer, size and interval are of one kind, and each kind has a ring of slots."""

    xy: Points = field(default_factory=lambda: np.zeros((0, 2)))  # in order around the die, within each kind
    kind: Indices = field(default_factory=_no_indices)
    track: Indices = field(default_factory=_no_indices)  # Slots of one track exclude each other.
    edge: Indices = field(default_factory=_no_indices)
    wanted: Indices = field(default_factory=_no_indices)  # (loose pins,) the kind of each. Lower ones go first.
    confined: frozenset[int] = frozenset()  # the kinds whose ring is only an interval of one side
    runs: tuple[Run, ...] = ()  # They go before all other pins.
    across: Indices = field(default_factory=_no_indices)  # with runs: the slot that faces each, or -1
    first: Indices = field(default_factory=_no_indices)  # (loose pins,) slots that keep all the rules

    @property
    def is_constrained(self) -> bool:
        return bool(self.confined or self.runs)

    def ring(self, kind: int, taken: Indices) -> Indices:
        """The slots of a kind that the `taken` ones leave free."""
        return np.flatnonzero((self.kind == kind) & self._free(taken))

    def _free(self, taken: Indices) -> Mask:
        used = np.zeros(self.track.max(initial=0) + 1, bool)
        used[self.track[taken[taken != _NONE]]] = True
        return ~used[self.track]

    def windows(self, run: Run, taken: Indices) -> Indices:
        """The first of each stretch of slots that the run could take."""
        free = self._free(taken)
        if (run.twins != _NONE).any():
            free = free & (self.across != _NONE) & free[self.across]
        free &= self.kind == self.wanted[run.pins[0]]
        count = len(run.pins)
        first = np.arange(max(len(free) - count + 1, 0))
        total = np.append(0, free.cumsum())
        return first[
            (total[first + count] - total[first] == count) & (self.edge[first] == self.edge[first + count - 1])
        ]

    def seat(self, run: Run, first: int, chosen: Indices, wishes: Points | None = None) -> None:
        """Enter a window's slots in `chosen`. Unless the run is ordered, its pins line up as their `wishes` do."""
        slots = first + np.arange(len(run.pins))
        along = np.ptp(self.xy[slots], 0).argmax()
        order = np.arange(len(slots)) if run.ordered or wishes is None else np.argsort(wishes[:, along], kind="stable")
        chosen[run.pins[order]] = slots[np.argsort(self.xy[slots, along])]
        paired = run.twins != _NONE
        chosen[run.twins[paired]] = self.across[chosen[run.pins[paired]]] if paired.any() else ()
