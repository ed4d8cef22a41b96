"""LUTs, flip-flops and hard blocks on an FPGA's fabric."""

from dataclasses import dataclass

import numpy as np

from netlist_io import Design, InputError, Placement
from netlist_io.arrays import Boxes, Indices, Mask, Points
from netlist_io.fpga import FpgaDesign
from netlist_io.fpga.primitives import BRAM, CARRY, DSP, FF, IO, LUT, MACROS, URAM
from placer_plugin import legalize, scoring
from placer_plugin.backends.interface import Legalizer
from placer_plugin.options import Options
from placer_plugin.prepare import pieces
from placer_plugin.prepare.preparation import Prepared
from placer_plugin.scoring import fpga

_SHOWN = {"logic": (LUT, FF, CARRY), "DSP": (DSP,), "BRAM": (BRAM,), "URAM": (URAM,), "IO": (IO,)}


@dataclass
class FpgaBackend:
    design: FpgaDesign
    advice: str = "check its fixed cells and regions"

    def prepare(self, options: Options) -> Prepared:
        if any(pad.left or pad.right for pad in options.pads):
            raise InputError(f"{self.design.name}: an FPGA's cells cannot be padded; use --density to spread them")
        legalize.fpga.check_fit(self.design)
        return Prepared.unchanged(self.design)

    def utilization(self) -> float:
        return legalize.fpga.utilization(self.design)

    def cores_to_try(self, start: Points | None) -> list[Design]:
        """The relaxation crops the fabric by itself."""
        return [self.design]

    def legalizer(self) -> Legalizer:
        from placer_plugin.backends.fpga_legalizer import FpgaLegalizer

        return FpgaLegalizer(self.design)

    def broken_rules(self, placement: Placement, *, macros_only: bool) -> dict[str, Indices]:
        return fpga.broken_rules(self.design, placement, macros_only=macros_only)

    def scored(self) -> Design:
        """Clocks do not count, as in the contests."""
        return self.design.without_pins(self.design.packing.is_clock[self.design.pin_net])

    def own_figures(self, placement: Placement) -> dict[str, float]:
        return {"hpwl_weighted": float(scoring.costed_lengths(self.scored(), placement).sum())}

    def shapes(self, placement: Placement) -> dict[str, Boxes]:
        """Each site that is in use is drawn once, two rows tall unless it is a slice."""
        design = self.design
        shapes = {"slices": design.rows.boxes[design.rows.resource == LUT]}
        for label, resources in _SHOWN.items():
            corners = np.unique(placement.xy[np.isin(design.packing.resource, resources)].round() @ [1, 1j])
            xy = np.column_stack([corners.real, corners.imag])
            shapes[label] = np.hstack([xy, xy + np.array([1, 1 if LUT in resources else 2])])
        return shapes

    def logic(self) -> Mask:
        return ~self.design.fixed & ~self.design.macro & ~np.isin(self.design.packing.resource, (*MACROS, IO))

    def piece(self, layout: Placement, window: Boxes) -> pieces.Piece:
        return pieces.on_fabric(self.design, layout, self.logic(), window.round())
