"""From the loop's corners to a legal placement on rows."""

from netlist_io import Design, Placement
from netlist_io.arrays import Floats, Mask, Points
from placer_plugin.legalize import close_one_site_gaps, legalize_cells, legalize_macros, on_rows
from placer_plugin.legalize.loose_pins import LoosePins
from placer_plugin.options import UNLEGALIZED
from placer_plugin.prepare.rigid import merge_groups
from placer_plugin.refinement import Annealing, refine


class RowLegalizer:
    def __init__(self, design: Design) -> None:
        self._merged = merge_groups(design)
        self.design = self._merged.design

    def to_loop(self, xy: Points) -> Points:
        return self._merged.gather(xy)

    def settle_macros(self, xy: Points, settled: Mask) -> Points:
        return legalize_macros(self.design, xy, settled)

    def legalize(self, xy: Points, stage: str, weight: Floats | None = None) -> Placement:
        design = self.design
        if stage in UNLEGALIZED:
            orientation = on_rows(design, xy).orientation * design.macro
            return self._with_pins_placed(design.placed(xy, orientation))
        return self._with_pins_placed(on_rows(design, legalize_cells(design, xy, weight)))

    def refine(self, legal: Placement, how: Annealing) -> Placement:
        return self._with_pins_placed(refine(self._with_pins_of(legal), legal, how))

    def finish(self, placement: Placement, stage: str) -> Placement:
        if stage not in UNLEGALIZED and not self.design.constraints.one_site_gaps:
            design = self._with_pins_of(placement)
            placement = on_rows(design, close_one_site_gaps(design, placement.xy), placement.orientation)
        return self._merged.expand(placement)

    def _with_pins_of(self, placement: Placement) -> Design:
        return self.design.with_loose_pins_at(placement.xy[self.design.loose_pins])

    def _with_pins_placed(self, placement: Placement) -> Placement:
        if len(self.design.loose_pins):
            placement.xy[self.design.loose_pins] = LoosePins(self.design).assign(placement)
        return placement
