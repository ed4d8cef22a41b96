"""Padding, halos, and soft and partial blockages, restated as the larger cells and hard blockages that stages know."""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io.arrays import Boxes, Integers, Points
from netlist_io.design import HARD, SOFT, TOLERANCE, Design
from netlist_io.errors import PlacementError
from netlist_io.geometry import overlaps, ragged_range
from netlist_io.sites import free_segments, sites_needed
from placer_plugin.legalize import check_fit, legalize_macros, utilization

_BRICK_ROWS = 16  # A partial blockage's pattern repeats after this many row heights along a row.
_FULLEST_ROOMY = 0.9  # Soft blockages and channels are given up if they would raise the utilization above this.
_HALOS = (3, 0.75), (1, _FULLEST_ROOMY)  # in rows, each with the utilization that it may lead to
_STRAP_CROWDING = 0.25  # It is far below 1, as other cells use what one leaves of a gap between straps.
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Cleared:
    design: Design
    inset: Points  # (cells, 2) from each enlarged cell's corner to the real one's


def with_channels(design: Design, padding: Integers) -> Design:
    """If there is room, each movable block without a halo gets one, so that wires can reach its pins."""
    for rows, fullest in _HALOS:
        spaced = with_halos(design, np.full(2, rows * design.rows.height.min()))
        if spaced is design or is_roomy(with_clearances(spaced, padding).design, fullest):
            return spaced
    return design


def with_halos(design: Design, width: Points) -> Design:
    """On the movable blocks that have none, that wide beside them and above."""
    bare = design.constraints.block & ~design.fixed & ~design.constraints.halo.any(1)
    halo = design.constraints.halo + np.tile(width, 2) * bare[:, None]
    return replace(design, constraints=replace(design.constraints, halo=halo)) if bare.any() else design


def around_straps(design: Design) -> Design:
    """Tell global placement of the straps: as blockages, or else by inflating the cells that must avoid them."""
    design = _without_common_straps(design)
    if not design.shuns_straps.any():
        return design
    sites = free_segments(design.rows, design.obstacles)
    runs = free_segments(sites, design.straps.boxes)
    lengths, counts = np.unique(runs.sites * runs.pitch + TOLERANCE, return_counts=True)
    widths, which = np.unique(design.size[design.shuns_straps, 0], return_inverse=True)
    usable = (lengths // widths[:, None]) @ counts * widths / (sites.sites @ sites.pitch)
    inflation = design.constraints.inflation.copy()
    inflation[design.shuns_straps] *= np.clip(usable, 0.1, 1)[which] ** -_STRAP_CROWDING
    return replace(design, constraints=replace(design.constraints, inflation=inflation))


def _without_common_straps(design: Design) -> Design:
    """Straps that most cells must avoid become blockages.

    So do all where no gap may be one site wide, as closing those gaps slides any cell.
    """
    area = design.size.prod(1) * (~design.fixed & ~design.constraints.block)
    common = np.zeros(len(design.straps), bool)
    for layers in np.unique(design.straps.layers):
        share = area[design.constraints.pin_layers & layers > 0].sum() / max(area.sum(), TOLERANCE)
        common[design.straps.layers == layers] = share > (0.5 if design.constraints.one_site_gaps else 0)
    if not common.any():
        return design
    blocked = replace(design.with_blockages(design.straps.boxes[common]), straps=design.straps[~common])
    runs = free_segments(design.rows, blocked.obstacles)
    longest = (runs.sites * runs.pitch).max(initial=0) + TOLERANCE
    return blocked if (design.size[~design.fixed, 0] <= longest).all() else design


def with_clearances(design: Design, padding: Integers | int, channel: tuple[float, float] = (0, 0)) -> Cleared:
    """`padding` is the sites to the left and to the right of each cell, however that is mirrored.

    Movable blocks are kept a `channel` apart, along x and y.
    """
    rules = design.constraints
    rows = design.rows
    blockages = [design.blockages[design.blockage_density == HARD], _bricks(design)]
    pitch, height = np.zeros((2, max(rows.resource.max(), rules.resource.max()) + 1)) + 1
    pitch[rows.resource] = rows.pitch
    height[rows.resource] = rows.height
    grid = np.tile(np.column_stack([pitch, height])[rules.resource], 2)
    between = np.where(rules.rotatable[:, None], max(channel), np.tile(channel, 2)) * rules.block[:, None]
    margin = sites_needed(np.maximum(rules.halo, between / 2), grid) * grid
    margin[~rules.block] *= [1, 0, 1, 0]  # More rows would put it on other rails.
    margin[design.fixed] = 0
    lopsided = margin[:, 2:] - margin[:, :2]
    padding = np.broadcast_to(padding, (design.cells, 2))
    pads = padding[~design.fixed & ~rules.block]
    all_padded = bool(pads.size and pads.min() > 0)
    if not all_padded and not rules.one_site_gaps:
        padding = padding + (padding == 1)
    margin[:, ::2] = np.maximum(margin[:, ::2], padding * grid[:, :1])
    if all_padded and pads.min() == 1 and not rules.one_site_gaps:  # One padded site beside a fixed cell is such a gap.
        blockages.append(design.obstacles + np.array([-1, 0, 1, 0]) * rows.pitch.max())
        margin[rules.block & ~design.fixed] += np.array([1, 0, 1, 0]) * rows.pitch.max()
    grown = replace(
        design,
        size=design.size + margin[:, :2] + margin[:, 2:],
        pin_offset=design.pin_offset - lopsided[design.pin_cell] / 2 if lopsided.any() else design.pin_offset,
        constraints=replace(
            rules,
            halo=np.zeros_like(rules.halo),
            symmetry=rules.symmetry & (abs(lopsided) < TOLERANCE),
            one_site_gaps=rules.one_site_gaps or all_padded,
        ),
    )

    def with_only(boxes: Boxes) -> Design:
        return replace(grown, blockages=boxes, blockage_density=np.full(len(boxes), HARD))

    soft = design.blockages[design.blockage_density == SOFT]
    if len(soft) and is_roomy(strict := with_only(np.vstack([*blockages, soft]))):
        return Cleared(strict, margin[:, :2])
    return Cleared(with_only(np.vstack(blockages)), margin[:, :2])


def is_roomy(design: Design, fullest: float = _FULLEST_ROOMY) -> bool:
    try:
        check_fit(design)
        legalize_macros(design, np.tile(design.core[:2], (design.cells, 1)))
    except PlacementError:
        return False
    return utilization(design) <= fullest


def _bricks(design: Design) -> Boxes:
    """Staggered pieces of rows that block all but the allowed share of each partial blockage."""
    partial = (design.blockage_density > 0) & (design.blockage_density < 1)
    boxes = design.blockages[partial]
    rows = design.rows.boxes
    blockage, row = overlaps(boxes, rows)
    left, right = np.maximum(boxes[blockage, 0], rows[row, 0]), np.minimum(boxes[blockage, 2], rows[row, 2])
    periods = np.ceil((right - left) / (_BRICK_ROWS * design.rows.height[row])).astype(int)
    strip, k = ragged_range(periods + 1)
    row = row[strip]
    period = ((right - left) / periods)[strip]
    level = np.unique(design.rows.y, return_inverse=True)[1][row]
    start = left[strip] + (k - level * _GOLDEN % 1) * period
    ends = np.clip(
        [start, start + period * (1 - design.blockage_density[partial][blockage[strip]])], left[strip], right[strip]
    )
    return np.column_stack([ends[0], rows[row, 1], ends[1], rows[row, 3]])[ends[1] > ends[0]]
