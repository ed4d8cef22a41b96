"""From the loop's corners to a site and a slot for each cell of an FPGA design."""

from dataclasses import replace

import numpy as np

from netlist_io import Placement
from netlist_io.arrays import Floats, Mask, Points
from netlist_io.fpga import FpgaDesign
from placer_plugin.legalize import fpga
from placer_plugin.options import UNLEGALIZED
from placer_plugin.prepare.relaxation import relax
from placer_plugin.refinement import Annealing, refine_slices


class FpgaLegalizer:
    def __init__(self, design: FpgaDesign) -> None:
        self._relaxed = relax(design)
        self._assignment = fpga.SiteAssignment(design)
        metal = design.metal and design.metal.scaled(np.array(design.wire_cost))
        self.design = replace(self._relaxed.design, metal=metal)

    def to_loop(self, xy: Points) -> Points:
        return self._relaxed.to_corners(xy)

    def settle_macros(self, xy: Points, settled: Mask) -> Points:
        """Those that are settled already are nearest to their own sites, so they stay."""
        wishes = self._relaxed.to_sites(xy)
        fpga.place_blocks(self._assignment, wishes)
        return np.where(self.design.macro[:, None], self.to_loop(self._assignment.placement(wishes).xy), xy)

    def legalize(self, xy: Points, stage: str, weight: Floats | None = None) -> Placement:
        assignment = self._assignment
        fabric = assignment.packing.fabric
        wishes = self._relaxed.to_sites(xy).clip(0, [fabric.width - 1, fabric.height - 1])
        fpga.place_blocks(assignment, wishes)
        if stage not in UNLEGALIZED:
            fpga.pack_slices(assignment, wishes)
        fpga.reassign(assignment, wishes)
        return assignment.placement(wishes)

    def refine(self, legal: Placement, how: Annealing) -> Placement:
        if how.inflation is not None:
            how = replace(how, inflation=how.inflation[self._relaxed.merged.body])
        refine_slices(self._assignment, how)
        fpga.reassign(self._assignment, legal.xy)
        return self._assignment.placement(legal.xy)

    def finish(self, placement: Placement, stage: str) -> Placement:
        return placement
