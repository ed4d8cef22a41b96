"""The cells that must keep their places relative to each other: cascades, carry chains, and muxes with their LUTs."""

import numpy as np

from netlist_io.design import NONE, Array, Design
from netlist_io.fpga.primitives import CARRY, LUT, URAM
from netlist_io.fpga.source import FpgaSource

_URAMS_PER_SITE = 4


class Groups:
    """A group is numbered by one of its cells."""

    def __init__(self, design: Design, source: FpgaSource) -> None:
        self._design, self._source = design, source
        self.group, self.slots = np.full(design.cells, NONE, np.int32), source.own_slots.copy()
        self.level, self.first_slot = np.zeros((2, design.cells), np.int32)
        self._driver = np.full(design.nets + 1, NONE)
        self._driver[design.pin_net[design.pin_drives]] = np.flatnonzero(design.pin_drives)
        for chain in (chain for cascade in source.cascades for chain in cascade.chains):
            per_site = _URAMS_PER_SITE if source.resource[chain[0]] == URAM else 1
            self.group[chain] = chain[0]
            self.level[chain], self.first_slot[chain] = np.divmod(np.arange(len(chain)), per_site)
        self._chain_carries()
        self._join_muxes()
        memories = (self.group == NONE) & (source.resource == LUT) & (source.own_slots > 2)
        self.group[memories] = np.flatnonzero(memories)

    def _drivers(self, cells: Array, pin: str) -> tuple[Array, Array]:
        """The cell that drives that pin of each of the cells, or NONE; and the name of its pin."""
        design, names = self._design, self._source.pin_names
        net = np.full(design.cells, NONE)
        named = self._source.pin_name == (names.index(pin) if pin in names else NONE)
        net[design.pin_cell[named]] = design.pin_net[named]
        driver = self._driver[net[cells]]
        found = driver != NONE
        cell, name = np.full(len(cells), NONE), np.full(len(cells), "", object)
        cell[found], name[found] = (
            design.pin_cell[driver[found]],
            np.array(names, object)[self._source.pin_name[driver[found]]],
        )
        return cell, name

    def _adopt(self, owners: Array, pin: str, slot: Array, fits: Array, slots: int) -> None:
        """Take the pin's driver into each owner's site, if it `fits` and has no group yet."""
        cell = self._drivers(owners, pin)[0]
        free = np.flatnonzero((cell != NONE) & fits[cell] & (self.group[cell] == NONE) & ~self._design.fixed[cell])
        free = free[np.unique(cell[free], return_index=True)[1]]
        cell, owners = cell[free], owners[free]
        self.group[cell], self.level[cell] = self.group[owners], self.level[owners]
        self.first_slot[cell], self.slots[cell] = slot[free], slots

    @property
    def _plain_luts(self) -> Array:
        return (self._source.resource == LUT) & (self._source.own_slots <= 2)

    def _chain_carries(self) -> None:
        source = self._source
        carries = np.flatnonzero((source.resource == CARRY) & (self.group == NONE))
        if not len(carries):
            return
        below, pin = self._drivers(carries, "CI")
        top_output = np.where(source.own_slots[below] == 2, "CO[7]", "CO[3]")
        linked = np.isin(below, carries) & (pin == top_output) & (source.own_slots[below] == source.own_slots[carries])
        following = np.full(self._design.cells, NONE)
        following[below[linked]] = carries[linked]
        cells = heads = carries[~np.isin(carries, following)]
        halves = np.zeros(len(cells), int)
        self.group[carries] = carries  # Those in a loop stay alone.
        while len(cells):
            self.group[cells], self.level[cells], self.first_slot[cells] = heads, halves // 2, halves % 2
            more = following[cells] != NONE
            cells, heads, halves = following[cells[more]], heads[more], (halves + source.own_slots[cells])[more]
        for bit in range(8):  # Only the LUT beside it can drive a carry's select input.
            owners = carries[bit < 4 * source.own_slots[carries]]
            self._adopt(owners, f"S[{bit}]", 8 * self.first_slot[owners] + 2 * bit, self._plain_luts, 2)

    def _join_muxes(self) -> None:
        """From the widest down. The lower half of a mux's slots feeds I1."""
        source = self._source
        for slots in (16, 8, 4):
            muxes = np.flatnonzero(source.mux & (source.own_slots == slots))
            roots = muxes[self.group[muxes] == NONE]
            self.group[roots] = roots
            fits = self._plain_luts if slots == 4 else source.mux & (source.own_slots == slots // 2)
            for pin, offset in (("I1", 0), ("I0", slots // 2)) if len(muxes) else ():
                self._adopt(muxes, pin, self.first_slot[muxes] + offset, fits, slots // 2)
