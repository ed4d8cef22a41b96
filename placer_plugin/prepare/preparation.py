"""From a design as it was read to the one that the stages place, and back again."""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io import names
from netlist_io.arrays import Integers, Points
from netlist_io.design import FIRST_SIDEWAYS, TOLERANCE, Design, Placement, composed, turn
from netlist_io.notices import notify
from placer_plugin.options import Options, lengths_of
from placer_plugin.prepare.clearance import around_straps, with_channels, with_clearances, with_halos
from placer_plugin.prepare.decaps import insert_decaps
from placer_plugin.prepare.padding import padding_of
from placer_plugin.scoring.rows import broken_rules

_DIGITS = 9  # Sums of site widths carry binary noise beyond this.


@dataclass(frozen=True)
class Prepared:
    original: Design  # with any halos that its blocks were given
    design: Design  # for the stages: spare cells are fixed, decaps set aside, blocks turned, and clearances built in
    inset: Points  # (cells, 2) from each of its cells' corners to the real one's
    turned: Integers  # (cells,) the real cell's orientation when its stand-in's is N

    @classmethod
    def unchanged(cls, design: Design) -> Prepared:
        return cls(design, design, np.zeros((design.cells, 2)), np.zeros(design.cells, np.uint8))

    def stand_in_corners(self, xy: Points) -> Points:
        """From corners in `original`, taken as upright, to those in `design`."""
        size = self.original.size
        return xy - self.inset + (size - size[:, ::-1]) / 2 * (self.turned[:, None] >= FIRST_SIDEWAYS)

    def _insets(self, placement: Placement) -> Points:
        """A block's turns with it, whichever way its halo is lopsided."""
        inset = self.inset.copy()
        blocks = np.flatnonzero(self.design.constraints.block & ~self.design.fixed)
        size = self.original.size[blocks]
        size = np.where(self.turned[blocks, None] >= FIRST_SIDEWAYS, size[:, ::-1], size)
        half = self.design.size[blocks] / 2
        low, high, corner = (
            turn(each, placement.orientation[blocks])
            for each in (inset[blocks] - half, inset[blocks] + size - half, half)
        )
        inset[blocks] = np.minimum(low, high) + abs(corner)
        return inset

    def restored(self, placement: Placement, *, is_legal: bool) -> Placement:
        """From a placement of `design` to one of `original`."""
        xy = np.where(
            self.design.fixed[:, None], placement.xy, np.round(placement.xy + self._insets(placement), _DIGITS)
        )
        placement = replace(placement, xy=xy, orientation=composed(self.turned, placement.orientation))
        if not is_legal or not self.original.constraints.fills_gap.any():
            return placement
        held = self.design.fixed & ~self.original.fixed & ~self.original.constraints.fills_gap
        assigned = insert_decaps(self.original.with_fixed(held, placement), placement)
        return replace(assigned, xy=np.where(self.original.fixed[:, None], xy, assigned.xy.round(_DIGITS)))


def prepare_for_rows(design: Design, options: Options) -> Prepared:
    """Unless routability is off, and if there is room, blocks get halos."""
    if width := lengths_of(options.halo):
        design = with_halos(design, np.array(width))
    wired = _without_idle_cells(design)
    padding = padding_of(wired, options.pads)
    turned = _first_orientations(wired)
    wired = around_straps(_turned(wired, turned))
    if options.routability is not False and not width:
        spaced = with_channels(wired, padding)
        added = spaced.constraints.halo - wired.constraints.halo
        design = replace(design, constraints=replace(design.constraints, halo=design.constraints.halo + added))
        wired = spaced
    cleared = with_clearances(wired, padding, lengths_of(options.channel) or (0, 0))
    return Prepared(design, cleared.design, cleared.inset, turned)


def _without_idle_cells(design: Design) -> Design:
    """Spare cells are fixed if their places are legal. Decaps wait, in nobody's way, for the gaps to be known."""
    spare = design.constraints.spare & ~design.fixed
    decap = design.constraints.fills_gap & ~design.fixed
    if spare.any():
        alone = Placement(np.where((spare | design.fixed)[:, None], design.given.xy, np.nan), design.given.orientation)
        misplaced = np.concatenate(list(broken_rules(design, alone).values()))
        misplaced = misplaced[spare[misplaced]]
        if len(misplaced):
            notify(
                f"{design.name}: spare cells on illegal places move: {names.listed(set(design.cell_names[misplaced]))}."
            )
        spare[misplaced] = False
        design = design.with_fixed(spare, design.given)
    if decap.any():
        waiting = replace(design.given, xy=np.where(np.isnan(design.given.xy), design.core[:2], design.given.xy))
        design = replace(design.with_fixed(decap, waiting), blocking=design.blocking & ~decap)
    return design


def _first_orientations(design: Design) -> Integers:
    """A block lies on its side if it came so and may, or if it fits in no other way."""
    rules = design.constraints
    given = design.given.orientation
    blocks = np.flatnonzero(rules.block & ~design.fixed)
    turned = np.zeros(design.cells, np.uint8)
    bounds = design.bounds(blocks)
    room = bounds[:, 2:] - bounds[:, :2] + TOLERANCE
    fits_upright = (design.size[blocks] <= room).all(1)
    fits_sideways = (design.size[blocks, ::-1] <= room).all(1)
    came_sideways = given[blocks] >= FIRST_SIDEWAYS
    may = rules.rotatable[blocks]
    sideways = fits_sideways & np.where(fits_upright, came_sideways & may, came_sideways | may)
    turned[blocks] = sideways * np.where(came_sideways, given[blocks], FIRST_SIDEWAYS)
    return turned


def _turned(design: Design, orientation: Integers) -> Design:
    """The design with those orientations called N."""
    if not orientation.any():
        return design
    rules = design.constraints
    sideways = orientation[:, None] >= FIRST_SIDEWAYS
    low, high = turn(-rules.halo[:, :2], orientation), turn(rules.halo[:, 2:], orientation)
    return replace(
        design,
        size=np.where(sideways, design.size[:, ::-1], design.size),
        pin_offset=turn(design.pin_offset, orientation[design.pin_cell]),
        constraints=replace(
            rules,
            symmetry=np.where(sideways, rules.symmetry[:, ::-1], rules.symmetry),
            halo=np.hstack([-np.minimum(low, high), np.maximum(low, high)]),
        ),
    )
