"""What differs between rows and an FPGA, on either side of the one loop that both share."""

from typing import Any

import numpy as np

from netlist_io.design import Array, Design, Placement
from placer_plugin.devices import Device
from placer_plugin.legalize import close_one_site_gaps, fpga, legalize_cells, legalize_macros, on_rows
from placer_plugin.loose_pins import LoosePins
from placer_plugin.options import UNLEGALIZED
from placer_plugin.refine import refine, refine_slices
from placer_plugin.relaxation import relax
from placer_plugin.rigid import merge_groups


class RowBackend:
    def __init__(self, design: Design) -> None:
        self._merged = merge_groups(design)
        self.design = self._merged.design  # as the loop sees it

    def to_loop(self, xy: Array) -> Array:
        return self._merged.gather(xy)

    def settle_macros(self, xy: Array, settled: Array) -> Array:
        return legalize_macros(self.design, xy, settled)

    def legalize(self, xy: Array, stage: str) -> Placement:
        design = self.design
        if stage in UNLEGALIZED:
            turned = on_rows(design, xy).orientation * design.macro
            return self._with_pins_placed(design.placed(xy, turned))
        return self._with_pins_placed(on_rows(design, legalize_cells(design, xy)))

    def refine(
        self, legal: Placement, moves: int, seed: int, device: Device, claim: Array | None = None, **how: Any
    ) -> Placement:
        design = self.design.with_loose_pins_at(legal.xy[self.design.loose_pins])
        return self._with_pins_placed(refine(design, legal, moves, seed, device, claim=claim, **how))

    def finish(self, placement: Placement, stage: str) -> Placement:
        """The placement of the design that this was made for."""
        if stage not in UNLEGALIZED and not self.design.constraints.one_site_gaps:
            design = self.design.with_loose_pins_at(placement.xy[self.design.loose_pins])
            placement = on_rows(design, close_one_site_gaps(design, placement.xy), placement.orientation)
        return self._merged.expand(placement)

    def _with_pins_placed(self, placement: Placement) -> Placement:
        if len(self.design.loose_pins):
            placement.xy[self.design.loose_pins] = LoosePins(self.design).assign(placement)
        return placement


class FpgaBackend:
    def __init__(self, design: Design) -> None:
        self._relaxed, self._seating = relax(design), fpga.Seating(design)
        self.design = self._relaxed.design

    def to_loop(self, xy: Array) -> Array:
        return self._relaxed.to_corners(xy)

    def settle_macros(self, xy: Array, settled: Array) -> Array:
        """Those that are settled already are nearest to their own sites, so they stay."""
        wishes = self._relaxed.to_sites(xy)
        fpga.place_blocks(self._seating, wishes)
        return np.where(self.design.macro[:, None], self.to_loop(self._seating.placement(wishes).xy), xy)

    def legalize(self, xy: Array, stage: str) -> Placement:
        seating, device = self._seating, self._seating.source.device
        wishes = self._relaxed.to_sites(xy).clip(0, [device.width - 1, device.height - 1])
        fpga.place_blocks(seating, wishes)
        if stage not in UNLEGALIZED:
            fpga.pack_slices(seating, wishes)
        fpga.reassign(seating, wishes)
        return seating.placement(wishes)

    def refine(
        self, legal: Placement, moves: int, seed: int, device: Device, claim: Array | None = None, **how: Any
    ) -> Placement:
        """`legal` must be the last result of `legalize`."""
        claim = None if claim is None else claim[self._relaxed.merged.body]
        refine_slices(self._seating, moves, seed, device, claim=claim, **how)
        fpga.reassign(self._seating, legal.xy)
        return self._seating.placement(legal.xy)

    def finish(self, placement: Placement, stage: str) -> Placement:
        return placement


Backend = RowBackend | FpgaBackend


def backend_for(design: Design) -> Backend:
    return FpgaBackend(design) if design.fpga else RowBackend(design)
