"""What a run that starts from a placement must leave alone, restated as fixed cells."""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io.arrays import Mask
from netlist_io.design import NONE, Design, Placement, Straps
from netlist_io.geometry import areas, overlaps
from netlist_io.notices import notify
from netlist_io.zones import free_zones
from placer_plugin.legalize.mending import segment_around, well_placed
from placer_plugin.prepare.clearance import around_straps, with_clearances

# Fewer cells than these may have come there by a late change.
_FEWEST_UNDER_STRAPS = 10
_SHARE_UNDER_STRAPS = 0.05  # of those that should keep out


@dataclass(frozen=True)
class Held:
    original: Design
    design: Design

    def released(self, later: Design) -> Design:
        """`later` is `design` with whatever preparing it has added."""
        original = self.original
        cells = self.design.fixed & ~original.fixed
        added = slice(len(self.design.blockages), None)
        halo = np.where(cells[:, None], original.constraints.halo, later.constraints.halo)
        return replace(
            later,
            fixed=later.fixed & ~cells,
            blockages=np.vstack([original.blockages, later.blockages[added]]),
            blockage_density=np.append(original.blockage_density, later.blockage_density[added]),
            constraints=replace(later.constraints, halo=halo),
        )


def with_straps_as_placed(design: Design, start: Placement) -> Design:
    """Not every tool keeps cells out from under low straps. If this placement's did not, those cells may stay there."""
    if not design.shuns_straps.any():
        return design
    cells = np.flatnonzero(design.shuns_straps & ~np.isnan(start.xy[:, 0]))
    cell, strap = overlaps(design.boxes(start)[cells], design.straps.boxes)
    pin_layers = design.constraints.pin_layers
    under = np.isin(np.arange(design.cells), cells[cell][pin_layers[cells[cell]] & design.straps.layers[strap] > 0])
    under = well_placed(replace(design, straps=Straps()), start, under)
    if under.sum() < max(_FEWEST_UNDER_STRAPS, _SHARE_UNDER_STRAPS * len(cells)):
        return design
    notify(
        f"{design.name}: {under.sum():,} cells came under low power straps, and may stay there, although `check` and "
        "OpenROAD do not allow it; --clear-straps moves them."
    )
    return replace(design, constraints=replace(design.constraints, pin_layers=pin_layers * ~under))


def hold(design: Design, start: Placement, firm: Mask) -> Held:
    """Hold the macros and the `firm` cells whose places are legal, and those that lie where no stage would put one."""
    rules = design.constraints
    # Decaps that have a place take part like any other cell, and so stay near the logic that they serve.
    rules = replace(rules, fills_gap=rules.fills_gap & np.isnan(start.xy[:, 0]))
    held = replace(design, given=design.placed(start.xy, start.orientation), constraints=rules)
    single = rules.group == NONE
    for cells in (design.macro, firm):
        held = held.with_fixed(well_placed(held, start, cells & single), start)
    if (design.blockage_density != 0).any() or len(design.straps) or len(rules.regions) or _rows_abut(design):
        held = _with_strays_fixed(held, start, single)
    # A result says nothing new of a block that stays as its file has it.
    as_given = (start.xy == design.given.xy).all(1) & (start.orientation == design.given.orientation)
    return Held(design.with_fixed(rules.block & held.fixed & ~design.fixed & as_given, start), held)


def _rows_abut(design: Design) -> bool:
    return len(np.unique(design.rows.y)) < len(design.rows)


def _with_strays_fixed(design: Design, start: Placement, among: Mask) -> Design:
    """The stages block soft blockages, straps, and a share of each partial blockage, and cut rows at regions."""
    cells = np.flatnonzero(among & ~design.fixed & ~np.isnan(start.xy[:, 0]))
    boxes = design.boxes(start)[cells]
    stand_in = with_clearances(around_straps(design), 0).design
    stray = np.zeros(design.cells, bool)
    stray[cells] = segment_around(free_zones(stand_in, stand_in.obstacles).segments, boxes) == NONE
    density = design.blockage_density.copy()
    partial = np.flatnonzero((density > 0) & (density < 1))
    inside, which = overlaps(boxes, design.blockages[partial])
    stray[cells[inside]] = True
    stray = well_placed(design, start, stray)
    taken = np.bincount(which, areas(boxes[inside]) * stray[cells[inside]], len(partial))
    density[partial] = np.maximum(density[partial] - taken / areas(design.blockages[partial]).clip(1e-30), 0)
    return replace(design, blockage_density=density).with_fixed(stray, start)
