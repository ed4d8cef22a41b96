"""The rules that a legal placement keeps."""

from typing import Any

import numpy as np

from netlist_io.design import NONE, ORIENTATIONS, TOLERANCE, Array, Design, Placement
from netlist_io.geometry import overlapping_others, overlaps, uncovered

Violations = dict[str, dict[str, Any]]


def violations(design: Design, placement: Placement) -> Violations:
    """For each rule that is broken, the `count` of cells that break it and the name of the `first`."""
    missing = np.isnan(placement.xy).any(1)
    moved = (abs(placement.xy - design.given.xy) > TOLERANCE).any(1)
    moved |= placement.orientation != design.given.orientation
    cells = np.flatnonzero(~design.fixed & ~missing)
    boxes, core = design.boxes(placement)[cells], design.core
    outside = _sticks_out(boxes, core) | _hits(boxes, uncovered(core, design.rows.boxes))
    row = _row_under(design, boxes)
    on_row = ~outside & (row != NONE)
    rows = design.rows[row]
    site = (boxes[:, 0] - rows.x) / rows.pitch
    sideways = placement.orientation[cells] >= ORIENTATIONS.index("W")
    broken = {
        "missing_cell": np.flatnonzero(missing),
        "fixed_moved": np.flatnonzero(design.fixed & ~missing & moved),
        "outside_rows": cells[outside],
        "off_row": cells[~outside & ~on_row],
        "off_site": cells[on_row & (abs(site - site.round()) * rows.pitch > TOLERANCE)],
        "wrong_site": cells[on_row & (rows.resource != design.constraints.resource[cells])],
        "wrong_orientation": cells[sideways & ~design.macro[cells]],
        "overlap": cells[overlapping_others(boxes)[0]],
        "overlap_fixed": cells[_hits(boxes, design.obstacles)],
        "outside_region": cells[~outside & _sticks_out(boxes, design.bounds(cells))],
        "group_broken": _out_of_formation(design, placement),
    }
    return {kind: {"count": len(c), "first": design.cell_names[c[0]]} for kind, c in broken.items() if len(c)}


def _sticks_out(boxes: Array, outline: Array) -> Array:
    return ((boxes - outline) * [-1, -1, 1, 1] > TOLERANCE).any(1)


def _hits(boxes: Array, others: Array) -> Array:
    return np.bincount(overlaps(boxes, others, most=1)[0], minlength=len(boxes)) > 0


def _row_under(design: Design, boxes: Array) -> Array:
    """The row whose bottom edge each box's lower-left corner lies on, or NONE."""
    rows = design.rows
    box, row = overlaps(boxes[:, [0, 1, 0, 1]] + np.array([-4, 0, 4, 4]) * TOLERANCE, rows.boxes)
    level = abs(rows.y[row] - boxes[box, 1]) <= TOLERANCE
    box, row = box[level], row[level]
    order = np.argsort(rows.x[row], kind="stable")  # Where two rows meet, the corner belongs to the right one.
    under = np.full(len(boxes), NONE)
    under[box[order]] = row[order]
    return under


def _out_of_formation(design: Design, placement: Placement) -> Array:
    members = np.flatnonzero(design.constraints.group != NONE)
    corner = placement.xy[members] - design.constraints.group_offset[members]
    _, leader, group = np.unique(design.constraints.group[members], return_index=True, return_inverse=True)
    return members[(abs(corner - corner[leader[group]]) > TOLERANCE).any(1)]
