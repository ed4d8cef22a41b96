"""When a run's macros are made legal and pinned: early enough for the cells to arrange themselves around them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Mask, Points
from netlist_io.design import Design

#: Makes the macros among some corners legal. The mask marks those that are so already.
SettleMacros = Callable[[Points, Mask], Points]


class Wave(NamedTuple):
    least_share: float  # of the core, that a macro must cover
    overflow: float  # It is due below this,
    progress: float  # or else at this.


# A large macro may jump far when legalized, and cells need time to get off it. Small ones gain from staying loose.
_WAVES = Wave(0.008, 0.3, 0.5), Wave(0, 0.12, 0.75)
LAST_PINNING = _WAVES[-1].progress


class MacroWaves:
    def __init__(self, design: Design, area: Floats, core_area: float, settle: SettleMacros) -> None:
        is_macro = design.macro
        self._design = design
        self.pinned = np.zeros(len(is_macro), bool)
        self._is_macro = is_macro
        self._settle = settle
        self._corners: Points = np.zeros((len(is_macro), 2))
        members = ((wave, is_macro & (area > wave.least_share * core_area)) for wave in _WAVES)
        self._waiting = [(wave, macros) for wave, macros in members if macros.any()]

    @property
    def next(self) -> Wave | None:
        return self._waiting[0][0] if self._waiting else None

    @property
    def all_pinned(self) -> bool:
        return bool(self.pinned.sum() == self._is_macro.sum())

    def settled(self, xy: Points) -> Points:
        """`xy` with all macros legal. Pinned ones get their exact corners back, which single precision cannot hold."""
        return self._settle(np.where(self.pinned[:, None], self._corners, xy), self.pinned)

    def pin_next(self, xy: Points) -> Points:
        """Returns the settled corners."""
        self._corners = self.settled(xy)
        wave, macros = self._waiting.pop(0)
        if wave.least_share and macros.sum() > 1 and not self._design.library.is_real:
            from placer_plugin.legalize.macro_search import rearranged

            self._corners = self.settled(rearranged(self._design, xy, self._corners, np.flatnonzero(macros)))
        self.pinned |= macros
        return self._corners

    def pin_all(self, xy: Points) -> Points:
        """Returns the settled corners."""
        self._corners = self.settled(xy)
        self.pinned |= self._is_macro
        self._waiting.clear()
        return self._corners
