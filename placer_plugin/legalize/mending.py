"""Legalizing a placement that is mostly legal already, so that most of it stays as it is."""

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Mask, Points
from netlist_io.design import NONE, TOLERANCE, Design, Placement, Rows
from netlist_io.geometry import overlaps
from netlist_io.netlist import distinct
from netlist_io.sites import row_under
from placer_plugin.legalize.cells import legalize_cells, on_rows, zones_around_macros
from placer_plugin.legalize.gaps import close_one_site_gaps
from placer_plugin.legalize.insertion import Wishes, insert
from placer_plugin.legalize.macros import legalize_macros
from placer_plugin.scoring import hpwl
from placer_plugin.scoring.rows import broken_rules

_HEAP = 8  # overlaps. A cell with so many gives way to all.
_MOST_MISPLACED = 0.3  # of the cells that have a place. With more it is a global placement, and Abacus moves them less.
# The toll for moving one more cell, in the mean cell's share of the wirelength; and the weight of the distance that it
# moves. On a real library, any distance may cost timing. Elsewhere only wire counts.
_PRICES = {True: (0.2, 1.0), False: (0.6, 0.15)}
_LEAST_TOLL = 2.5  # mean cell sides
_IDLE = 0.6  # a factor on the toll for a cell without wires, such as a decap
_UNTIED = 0.2  # and on the weight of that, or of a new cell


def well_placed(design: Design, placement: Placement, among: Mask) -> Mask:
    """Those of the marked movable cells that may stay, if only the fixed cells and they count.

    Of two that overlap, the one with more overlaps gives way; or else the left one, as a cell grows to the right.
    """
    among = among & ~design.fixed & ~np.isnan(placement.xy[:, 0])
    if not among.any():
        return among
    alone = Placement(np.where((among | design.fixed)[:, None], placement.xy, np.nan), placement.orientation)
    broken = broken_rules(design, alone)
    for rule in broken.keys() - {"overlap", "one_site_gap"}:
        among[broken[rule]] = False
    cells = broken["overlap"][among[broken["overlap"]]]
    boxes = design.boxes(placement)[cells]
    first, second = overlaps(boxes, boxes, most=_HEAP)
    count = np.bincount(first, minlength=len(cells))
    rank = np.argsort(np.lexsort((boxes[:, 2] - boxes[:, 0], -boxes[:, 0], count)))
    among[cells[first[(rank[first] > rank[second]) | (count[first] == _HEAP)]]] = False
    return among


def segment_around(segments: Rows, boxes: Boxes) -> Indices:
    """The segment that each box stands on from end to end, or NONE."""
    home = row_under(segments, boxes[:, :2])
    return np.where(boxes[:, 2] <= np.append(segments.boxes[:, 2], np.inf)[home] + TOLERANCE, home, NONE)


def with_macros_mended(design: Design, placement: Placement, is_new: Mask) -> Placement:
    """Standard cells are not in their way."""
    xy = legalize_macros(design, placement.xy, well_placed(design, placement, design.macro & ~is_new))
    upright = on_rows(design, xy, placement.orientation).orientation if design.macro.any() else 0
    return Placement(xy, np.where(design.macro, upright, placement.orientation))


def mend(
    design: Design, placement: Placement, is_new: Mask, weight: Floats | None = None, *, has_wish: bool = False
) -> Placement:
    """A legal placement near one whose macros are legal. Cells of more `weight` move less.

    New cells go where their nets are shortest, or if each `has_wish`, as near to their places as they can.
    """
    weight = np.ones(design.cells) if weight is None else weight
    xy = placement.xy
    rest = design.with_fixed(design.macro, placement)
    stays = well_placed(rest, placement, ~is_new)
    waiting = ~rest.fixed & ~stays
    if (waiting & ~is_new).sum() > _MOST_MISPLACED * (~rest.fixed & ~is_new).sum():
        xy = legalize_cells(design, xy, weight)
    elif waiting.any():
        inserted = _inserted(rest, placement, waiting, is_new & (not has_wish), weight)
        xy = legalize_cells(design, xy, weight) if inserted is None else inserted
    if not design.constraints.one_site_gaps:
        xy = close_one_site_gaps(design, xy)
    still = (abs(xy - placement.xy) <= TOLERANCE).all(1) & stays
    turned = on_rows(design, xy, placement.orientation).orientation
    return design.placed(np.where(still[:, None], placement.xy, xy), np.where(still, placement.orientation, turned))


def _inserted(design: Design, placement: Placement, waiting: Mask, is_new: Mask, weight: Floats) -> Points | None:
    """Cells that shun straps go first, between them, and then stay."""
    rules = design.constraints
    xy = placement.xy.copy()
    share, per_unit = _PRICES[design.library.is_real]
    side = design.size[~design.fixed].prod(1).mean() ** 0.5
    is_wired = np.bincount(design.pin_cell, minlength=design.cells) > 0
    tolls = (
        max(share * hpwl(design, placement) / design.cells, _LEAST_TOLL * side) * weight * np.where(is_wired, 1, _IDLE)
    )
    weight = per_unit * weight * np.where(is_new | ~is_wired, _UNTIED, 1)
    pin_offset = design.turned_pin_offsets(placement) + (design.centres(placement) - xy)[design.pin_cell]
    first, sort = distinct(rules.resource, rules.region)
    seated = ~design.fixed & ~waiting
    for shunning in (True, False):
        cells = np.flatnonzero(waiting & (design.shuns_straps == shunning))
        if not len(cells):
            continue
        now = Placement(xy, placement.orientation)
        room = design.with_blockages(design.straps.boxes) if shunning else design
        boxes = design.boxes(now)
        firm = seated & design.shuns_straps & (not shunning)
        if shunning:
            firm[seated] = segment_around(zones_around_macros(room, xy).segments, boxes[seated]) == NONE
        zones = zones_around_macros(room.with_fixed(firm, now), xy)
        free = zones.segments
        usable = np.array([zones.open_to(rules.region[k]) & (free.resource == rules.resource[k]) for k in first])
        pushable = np.flatnonzero(seated & ~firm)
        home = segment_around(free, boxes[pushable])
        cells = np.append(cells, pushable[home == NONE])  # They straddle the edge of a region, or two rows that abut.
        cells = cells[np.lexsort((-design.size[cells, 0], is_new[cells]))]
        wishes = Wishes(xy, is_new, weight, tolls, sort, usable)
        if not insert(design, pin_offset, free, wishes, pushable[home != NONE], home[home != NONE], cells):
            return None
        seated[cells] = True
    return xy
