"""Settling macros one by one, each at the nearest place that no wall is in the way of. It then becomes a wall."""

from typing import NamedTuple

import numpy as np

from netlist_io.design import NONE, TOLERANCE, Array, Rows
from netlist_io.jit import kernel, routine

SOLID = 0  # the kind of wall that is in every macro's way
_HALF = TOLERANCE / 2


class Rules(NamedTuple):
    """By sort of macro."""

    hindered_by: Array  # (sorts, kinds of wall) bool
    starts_on: Array  # (sorts, rows) bool
    shuns_gaps: Array  # (sorts,) bool: it may not leave a single site beside a solid wall


class _Walls(NamedTuple):
    """Each bucket of a grid over the core has a linked list of the walls that touch it."""

    boxes: Array
    kind: Array
    core: Array
    head: Array  # (side, side)
    entries: Array  # wall, next entry
    used: Array  # how many walls, and how many entries


@routine
def _buckets(walls: _Walls, axis: int, low: float, high: float) -> range:
    side = len(walls.head)
    scale = side / (walls.core[axis + 2] - walls.core[axis])
    first, last = (low - walls.core[axis]) * scale, (high - walls.core[axis]) * scale
    return range(int(min(max(first, 0), side - 1)), int(min(max(last, 0), side - 1)) + 1)


@routine
def _link_next_wall(walls: _Walls) -> None:
    box = walls.boxes[walls.used[0]]
    for row in _buckets(walls, 1, box[1], box[3]):
        for column in _buckets(walls, 0, box[0], box[2]):
            walls.entries[walls.used[1], 0], walls.entries[walls.used[1], 1] = walls.used[0], walls.head[row, column]
            walls.head[row, column] = walls.used[1]
            walls.used[1] += 1
    walls.used[0] += 1


@routine
def _step_needed(walls: _Walls, hinders: Array, x: float, y: float, size: Array, gap: float, way: int) -> float:
    """How far a box must go along its row to get past what is in its way; 0 if nothing is."""
    right, top, step = x + size[0], y + size[1], 0.0
    for row in _buckets(walls, 1, y, top):
        for column in _buckets(walls, 0, x - 2 * gap, right + 2 * gap):
            entry = walls.head[row, column]
            while entry != NONE:
                wall, entry = walls.entries[entry, 0], walls.entries[entry, 1]
                box = walls.boxes[wall]
                if hinders[walls.kind[wall]] and box[1] < top - _HALF and box[3] > y + _HALF:
                    between = max(box[0] - right, x - box[2])
                    if between < -_HALF:
                        step = max(step, box[2] - x if way > 0 else right - box[0])
                    elif walls.kind[wall] == SOLID and gap - _HALF <= between < 2 * gap - _HALF:
                        step = max(step, gap)
    return step


@kernel
def _settle(xy: Array, size: Array, sort: Array, rules: Rules, row_boxes: Array, pitch: Array, walls: _Walls) -> int:
    """Returns how many macros found a place."""
    while walls.used[0] < len(walls.boxes) - len(xy):
        _link_next_wall(walls)
    bottoms = row_boxes[:, 1].copy()
    for macro in range(len(xy)):
        want_x, want_y, own, best = xy[macro, 0], xy[macro, 1], sort[macro], np.inf
        above = np.searchsorted(bottoms, want_y)
        below = above - 1
        while below >= 0 or above < len(bottoms):
            if above == len(bottoms) or (below >= 0 and want_y - bottoms[below] < bottoms[above] - want_y):
                row, below = below, below - 1
            else:
                row, above = above, above + 1
            origin, y, gap = row_boxes[row, 0], bottoms[row], pitch[row] * rules.shuns_gaps[own]
            if (y - want_y) ** 2 >= best:
                break
            if not rules.starts_on[own, row] or y + size[macro, 1] > walls.core[3] + _HALF:
                continue
            end = min(walls.core[2] - size[macro, 0], row_boxes[row, 2] - pitch[row])
            last = np.floor((end - origin + _HALF) / pitch[row])
            for way in (-1, 1):
                site = max(min(np.rint((want_x - origin) / pitch[row]), last), 0)
                while 0 <= site <= last:
                    x = origin + site * pitch[row]
                    cost = (x - want_x) ** 2 + (y - want_y) ** 2
                    if cost >= best:
                        break
                    step = _step_needed(walls, rules.hindered_by[own], x, y, size[macro], gap, way)
                    if step == 0:
                        best, xy[macro, 0], xy[macro, 1] = cost, x, y
                    site += way * max(np.ceil((step - _HALF) / pitch[row]), 1)
        if best == np.inf:
            return macro
        for axis in range(2):
            walls.boxes[walls.used[0], axis] = xy[macro, axis]
            walls.boxes[walls.used[0], axis + 2] = xy[macro, axis] + size[macro, axis]
        _link_next_wall(walls)
    return len(xy)


def settle(
    xy: Array, size: Array, sort: Array, rules: Rules, rows: Rows, core: Array, walls: Array, kind: Array
) -> int:
    """Move the macros in order, in place, onto `rows`, which are sorted by y. Returns how many found a place."""
    side = int((len(walls) + len(xy)) ** 0.5) + 1
    sizes = np.vstack([walls[:, 2:] - walls[:, :2], size])
    entries = int(np.minimum(sizes / (core[2:] - core[:2]) * side + 3, side).prod(1).sum()) + 1
    boxes, kind = np.vstack([walls, np.zeros((len(xy), 4))]), np.append(kind, np.full(len(xy), SOLID))
    grid = _Walls(
        boxes, kind, core, np.full((side, side), NONE), np.empty((entries, 2), np.int64), np.zeros(2, np.int64)
    )
    return _settle(xy, size, sort, rules, rows.boxes, rows.pitch, grid)
