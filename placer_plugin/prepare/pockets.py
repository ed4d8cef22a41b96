"""Keeping logic out of narrow channels and small walled-in places, and IO pins from behind blocks."""

import math
from dataclasses import replace

import numpy as np

from netlist_io.arrays import Boxes, Points
from netlist_io.design import TOLERANCE, Design
from netlist_io.geometry import areas, overlaps, uncovered
from netlist_io.stacks import stacked

_SPARE_SLOTS = 1.3
_HIDING = 0.25  # of the core. A block further in hides no slot.
_NARROW_ROWS = 16
_LEAST_SHARE = 0.2  # of the logic's area, for a walled-in place to be worth using


def pockets(design: Design, taken: Boxes) -> Boxes:
    """Beside those boxes. Regions are left as they are."""
    from scipy import sparse

    core = design.core
    logic = design.size[~design.fixed & ~design.constraints.block].prod(1).sum()
    narrow = min(_NARROW_ROWS * design.rows.height.min(), logic**0.5 / 4)
    grow = np.array([-1, -1, 1, 1]) * narrow / 2
    large = design.obstacles[(design.obstacles[:, 2:] - design.obstacles[:, :2] > narrow).all(1)]
    solid = np.vstack([taken, large])
    if (core[2:] - core[:2] <= narrow).any():
        return taken[:0]
    middles = uncovered(core - grow, solid + grow)  # where the centre of a square that wide can be
    first, second = overlaps(middles + 2 * TOLERANCE * np.sign(grow), middles)
    touching = sparse.coo_array((np.ones(len(first)), (first, second)), (len(middles),) * 2)
    piece = sparse.csgraph.connected_components(touching)[1]
    area = np.bincount(piece, areas(middles))
    roomy = middles[(area >= min(_LEAST_SHARE * logic, area.max(initial=0)))[piece]] + grow
    left = stacked(uncovered(core, np.vstack([solid, roomy, design.constraints.regions.boxes])))
    return left[np.unique(overlaps(left, taken + 2 * grow)[0])]


def without_hidden_slots(design: Design, taken: Boxes) -> Design:
    """Unplaced IO pins keep to the slots that have least of those boxes between them and the logic."""
    slots = design.slots
    needed = math.ceil(_SPARE_SLOTS * len(design.loose_pins))
    if not needed or slots.is_constrained or np.bincount(slots.kind).min() < needed:
        return design
    ways = ways_in(slots.xy, design.core, np.full(2, design.rows.height.min()), _HIDING)
    way, box = overlaps(ways, taken)
    shared = np.hstack([np.maximum(ways[way], taken[box])[:, :2], np.minimum(ways[way], taken[box])[:, 2:]])
    hidden = np.bincount(way, areas(shared), len(ways)).round(6)
    kept = np.ones(len(ways), bool)
    for kind in np.unique(slots.kind):
        own = slots.kind == kind
        kept[own] = hidden[own] <= np.sort(hidden[own])[:needed][-1]
    fewer = {name: getattr(slots, name)[kept] for name in ("xy", "kind", "track", "edge")}
    return replace(design, slots=replace(slots, first=slots.first[:0], **fewer))


def ways_in(at: Points, core: Boxes, width: Points, share: float) -> Boxes:
    """For IO pins at those places, a lane from the nearest side of the core to that share of the way across."""
    side = ((np.tile(at, 2) - core) * [1, 1, -1, -1]).argmin(1)
    axis = side % 2
    at = at.clip(core[:2] + width / 2, core[2:] - width / 2)
    ways = np.hstack([at - width / 2, at + width / 2])
    reach = (core[2:] - core[:2])[axis] * share
    ways[np.arange(len(at)), axis] = core[side] - reach * (side >= 2)
    ways[np.arange(len(at)), axis + 2] = core[side] + reach * (side < 2)
    return ways
