"""Vivado's pblocks, as regions. A pblock has ranges for each kind of site, and so a region for each."""

import numpy as np

from netlist_io.arrays import Indices, Integers, Mask
from netlist_io.design import HOLD, NONE, Regions
from netlist_io.fpga.fabric import Fabric
from netlist_io.fpga.primitives import BRAM, CARRY, DSP, LUT, URAM
from netlist_io.fpga.sites import range_box
from netlist_io.sdc.tcl.values import TclError, shown

_KINDS = {LUT: "slices", DSP: "DSPs", BRAM: "BRAMs", URAM: "URAMs"}


class Pblocks:
    def __init__(self, fabric: Fabric, cells: int) -> None:
        self.names: list[str] = []
        self.member = np.full(cells, NONE)  # each cell's pblock
        self._fabric = fabric
        self._boxes: dict[tuple[int, int], set[tuple[int, ...]]] = {}  # by pblock and resource

    def create(self, name: str) -> int:
        if name in self.names:
            raise TclError(f"the pblock {shown(name)} exists already; give this one another name")
        self.names.append(name)
        return len(self.names) - 1

    def resize(self, pblock: int, ranges: list[str], *, replacing: bool) -> None:
        for resource in _KINDS if replacing else ():
            self._boxes.pop((pblock, resource), None)
        for text in ranges:
            if (found := range_box(self._fabric, text)) is None:
                cause = f"{shown(text)} is no range of this device's slices, DSPs, BRAMs or URAMs"
                raise TclError(f"{cause}; write one such as SLICE_X0Y0:SLICE_X9Y59")
            self._boxes.setdefault((pblock, found[0]), set()).add(found[1])

    def regions(self, placed: Mask, resource: Integers) -> tuple[Regions, Indices]:
        """With the region of each `placed` cell. As in Vivado, one is free if no range is of its kind."""
        member = self.member[placed]
        kind = np.where(resource <= CARRY, LUT, resource)
        used = [(pblock, sites) for pblock, sites in self._boxes if ((member == pblock) & (kind == sites)).any()]
        region = np.full(len(member), NONE, np.int32)
        for k, (pblock, sites) in enumerate(used):
            region[(member == pblock) & (kind == sites)] = k
        boxes = np.array([box for key in used for box in sorted(self._boxes[key])], float).reshape(-1, 4)
        owner = np.repeat(np.arange(len(used)), [len(self._boxes[key]) for key in used])
        region_names = np.array([f"{self.names[pblock]}/{_KINDS[sites]}" for pblock, sites in used], object)
        return Regions(region_names, np.full(len(used), HOLD), boxes, owner), region
