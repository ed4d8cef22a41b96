"""What an FPGA design has beyond a `Design`. Its cells are 1 by 1, at their sites' origins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netlist_io.design import Array
from netlist_io.fpga.device import Device
from netlist_io.fpga.primitives import LUT, Primitive

WEIGHTS = np.array([0.7, 1.2])  # of x and y in wirelength: a column is narrower than a row is tall


@dataclass(frozen=True)
class Cascade:
    name: str
    chains: Array  # (columns, rows) cells, from the bottom up


@dataclass(frozen=True)
class FpgaSource:
    device: Device
    types: list[str]
    cell_type: Array
    pin_names: list[str]
    pin_name: Array  # (pins,) index into `pin_names`
    is_clock: Array  # (nets,)
    cascades: list[Cascade]
    inputs: Array  # (cells, PAIR_INPUTS + 1): a LUT's distinct input nets, and then NONE
    half_set: Array  # (cells,) flip-flops may share half a slice if this is equal: clock, and set or reset
    enable: Array  # (cells,) and every other slot of that half if this is too
    # In a rigid group:
    level: Array  # (cells,) how many sites above the lowest
    first_slot: Array  # (cells,) from the group's first
    slots: Array  # (cells,) how many it takes, in or out of a group
    from_verilog: bool = False

    def _of_cells(self, field: str) -> Array:
        values = [getattr(self.device.primitives[name], field) for name in self.types]
        return np.array(values, Primitive.__annotations__[field])[self.cell_type]

    @cached_property
    def resource(self) -> Array:
        return self._of_cells("resource")

    @cached_property
    def mux(self) -> Array:
        return self._of_cells("mux")

    @cached_property
    def own_slots(self) -> Array:
        """What its type takes. In a group, a small LUT takes a whole pair."""
        return self._of_cells("slots")

    @cached_property
    def _bel_rule(self) -> tuple[Array, Array]:
        """A cell of whole pairs is named by its first odd slot; muxes and CARRY8s count in their own size."""
        wide_lut = (self.resource == LUT) & ~self.mux
        return np.where(wide_lut, 1, self.own_slots), wide_lut & (self.own_slots > 1)

    def bel_of(self, slot: Array) -> Array:
        """From each cell's first slot to the BEL that files give."""
        step, odd = self._bel_rule
        return slot // step + (odd | (self.slots > self.own_slots))

    def slot_of(self, bel: Array) -> Array:
        """The first of each cell's `own_slots`."""
        step, odd = self._bel_rule
        return bel * step - odd
