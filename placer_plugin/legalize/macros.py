"""Legalization of macros: push them apart, then give each, largest first, the nearest free place on the sites."""

import numpy as np

from netlist_io.design import TOLERANCE, Array, Rows
from netlist_io.geometry import overlaps, uncovered
from netlist_io.jit import kernel

_PUSH_ROUNDS = 12
_SWEEPS_PER_ROUND = 25


@kernel
def _separate(xy: Array, size: Array, mobility: Array, first: Array, second: Array, core: Array) -> None:
    """Part each overlapping pair along the axis where it overlaps less; the lighter one yields more."""
    for _ in range(_SWEEPS_PER_ROUND):
        for k in range(len(first)):
            a, b = first[k], second[k]
            axis, depth, way = 0, np.inf, 1
            for candidate in range(2):
                forward = xy[a, candidate] + size[a, candidate] - xy[b, candidate]
                backward = xy[b, candidate] + size[b, candidate] - xy[a, candidate]
                if min(forward, backward) < depth:
                    axis, depth, way = candidate, min(forward, backward), 1 if forward < backward else -1
            if depth > 0:
                for box, share in ((a, -mobility[a]), (b, mobility[b])):
                    if share:
                        moved = xy[box, axis] + way * depth * share / (mobility[a] + mobility[b])
                        xy[box, axis] = max(min(moved, core[axis + 2] - size[box, axis]), core[axis])


@kernel
def _settle(xy: Array, size: Array, row_boxes: Array, pitch: Array, walls: Array, count: int) -> int:
    """Move each macro in turn to the nearest free place, which then joins the first `count` of `walls`.

    `walls` is kept sorted by left edge. Returns how many macros were placed.
    """
    for macro in range(len(xy)):
        want_x, want_y, width, height = xy[macro, 0], xy[macro, 1], size[macro, 0], size[macro, 1]
        best = np.inf
        nearest = np.searchsorted(row_boxes[:, 1], want_y)
        for way in (-1, 1):
            row = nearest - 1 if way < 0 else nearest
            while 0 <= row < len(row_boxes) and (row_boxes[row, 1] - want_y) ** 2 < best:
                origin, y, edge = row_boxes[row, 0], row_boxes[row, 1], row_boxes[row, 0]
                for k in range(count):
                    if walls[k, 1] < y + height - TOLERANCE / 2 and walls[k, 3] > y + TOLERANCE / 2:
                        end = min(walls[k, 0] - width, row_boxes[row, 2] - pitch[row])
                        low = np.ceil((edge - origin - TOLERANCE / 2) / pitch[row])
                        high = np.floor((end - origin + TOLERANCE / 2) / pitch[row])
                        x = origin + pitch[row] * max(min(np.rint((want_x - origin) / pitch[row]), high), low)
                        if low <= high and (x - want_x) ** 2 + (y - want_y) ** 2 < best:
                            best, xy[macro, 0], xy[macro, 1] = (x - want_x) ** 2 + (y - want_y) ** 2, x, y
                        edge = max(edge, walls[k, 2])
                row += way
        if best == np.inf:
            return macro
        slot = count
        while slot and walls[slot - 1, 0] > xy[macro, 0]:
            for side in range(4):
                walls[slot, side] = walls[slot - 1, side]
            slot -= 1
        for axis in range(2):
            walls[slot, axis], walls[slot, axis + 2] = xy[macro, axis], xy[macro, axis] + size[macro, axis]
        count += 1
    return len(xy)


def _pushed_apart(xy: Array, size: Array, obstacles: Array, core: Array) -> Array:
    count = len(xy)
    mobility = np.concatenate([1 / np.maximum(size.prod(1), TOLERANCE), np.zeros(len(obstacles))])
    xy, size = np.vstack([xy, obstacles[:, :2]]), np.vstack([size, obstacles[:, 2:] - obstacles[:, :2]])
    margin = np.median(size[:count], 0) / 2
    for _ in range(_PUSH_ROUNDS):
        boxes = np.hstack([xy - margin, xy + size + margin])
        first, second = overlaps(boxes[:count], boxes)
        _separate(xy, size, mobility, first[first < second], second[first < second], core)
    return xy[:count]


def place_macros(rows: Rows, obstacles: Array, core: Array, xy: Array, size: Array) -> Array | None:
    """Legal corners near `xy` on the sorted `rows`, or None if the macros do not fit."""
    (left, bottom, right, top), reach = core, (core[2:] - core[:2]).sum() + size.max()
    fence = [[left - reach, top, right + reach, top + reach], [right, bottom, right + reach, top]]
    obstacles = np.vstack([obstacles[overlaps(core[None], obstacles)[1]], uncovered(core, rows.boxes)])
    walls = np.vstack([obstacles, fence])
    walls = np.vstack([walls[np.argsort(walls[:, 0], kind="stable")], np.zeros((len(xy), 4))])
    row_height = rows.height.min()
    claimed = np.column_stack([size[:, 0], np.ceil(size[:, 1] / row_height - 1e-6) * row_height])
    wishes = _pushed_apart(xy, claimed, obstacles, core)
    # If the first macros leave only scraps of room, draw them all towards one corner, where they pack tightly.
    for pull in (0, 0.1, 0.3, 1, 10):
        for priority in (size.prod(1), size[:, 1], size[:, 0]):
            order = np.argsort(-priority, kind="stable")
            placed = (wishes - pull * (wishes - core[:2]))[order]
            if _settle(placed, size[order], rows.boxes, rows.pitch, walls.copy(), len(walls) - len(xy)) == len(xy):
                return placed[np.argsort(order)]
    return None
