"""Operations on many boxes at once. A box is left, bottom, right, top."""

from functools import partial
from itertools import pairwise

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Integers, Points
from netlist_io.design import TOLERANCE
from netlist_io.jit import kernel
from netlist_io.threads import parts_of, side_by_side

_SAMPLE = 4096  # boxes that a grid is sized by


def areas(boxes: Boxes) -> Floats:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def starts(counts: Integers) -> Indices:
    """Where each of consecutive runs of the given lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)


def ragged_range(counts: Integers) -> tuple[Indices, Indices]:
    """For consecutive runs of the given lengths: each element's run, and its position in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - starts(counts)[run]


@kernel
def _sort_by_counting(keys: Integers, next_place: Indices, order: Indices) -> None:
    for k, key in enumerate(keys):
        order[next_place[key]] = k
        next_place[key] += 1


def grouped(keys: Integers, count: int) -> tuple[Indices, Indices]:
    """A stable order of keys from 0 to `count - 1`, and where each key's run starts. It is faster than sorting."""
    start = starts(np.bincount(keys, minlength=count))
    order = np.empty(len(keys), np.int32)
    _sort_by_counting(np.ascontiguousarray(keys, np.int32), start.copy(), order)
    return order, start


def cut_runs(start: Indices, longest: int) -> tuple[Indices, Indices]:
    """Cut consecutive runs into pieces. Returns where the pieces start, and how many each run has."""
    pieces = -(-np.diff(start) // longest)
    run, k = ragged_range(pieces)
    return np.append(start[run] + longest * k, start[-1]).astype(np.int32), pieces


@kernel
def _fill_buckets(spans: Indices, side: int, next_place: Indices, members: Indices) -> None:
    """List each box in the buckets that it spans. With no room for `members`, only count."""
    for box in range(len(spans)):
        for y in range(spans[box, 1], spans[box, 3] + 1):
            for bucket in range(y * side + spans[box, 0], y * side + spans[box, 2] + 1):
                if len(members):
                    members[next_place[bucket]] = box
                next_place[bucket] += 1


@kernel
def _join(
    a: Floats,
    b: Floats,
    span_a: Indices,
    span_b: Indices,
    start: Indices,
    members: Indices,
    side: int,
    most: int,
    pairs: Indices,
) -> int:
    count = 0
    for i in range(len(a)):
        found = 0
        for y in range(span_a[i, 1], span_a[i, 3] + 1):
            for x in range(span_a[i, 0], span_a[i, 2] + 1):
                for k in range(start[y * side + x], start[y * side + x + 1]):
                    if found == most:
                        break
                    j = members[k]
                    wide = min(a[i, 2], b[j, 2]) - max(a[i, 0], b[j, 0]) > TOLERANCE
                    tall = min(a[i, 3], b[j, 3]) - max(a[i, 1], b[j, 1]) > TOLERANCE
                    # Two boxes may share many buckets; only the lowest, leftmost one reports them.
                    if wide & tall and max(span_a[i, 0], span_b[j, 0]) == x and max(span_a[i, 1], span_b[j, 1]) == y:
                        if count < len(pairs):
                            pairs[count, 0] = i
                            pairs[count, 1] = j
                        count += 1
                        found += 1
    return count


def overlaps(a: Floats, b: Floats, most: int = -1) -> tuple[Indices, Indices]:
    """The index pairs of boxes in `a` and `b` that share area, ordered by `a`; at most `most` for each box of `a`."""
    if not len(a) or not len(b):
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    side = int(len(b) ** 0.5) + 1
    sample = np.sort(b[:: len(b) // _SAMPLE + 1], 0)
    strays = len(sample) // 100  # They must not stretch the grid.
    low, high = sample[strays, :2], sample[-1 - strays, 2:]
    # Buckets no smaller than the RMS box hold a few entries for each box, however the boxes pile up.
    typical = np.array([(np.minimum(b[:, 2 + k] - b[:, k], high[k] - low[k]) ** 2).mean() ** 0.5 for k in range(2)])
    origin = np.tile(low, 2)
    pitch = np.tile(np.maximum((high - low) / side, typical + TOLERANCE), 2)

    def spans(boxes: Boxes) -> Indices:
        scaled = boxes - origin
        scaled /= pitch
        return scaled.clip(0, side - 1, out=scaled).astype(np.int32, order="C")

    same = a is b
    a, b = np.ascontiguousarray(a, float), np.ascontiguousarray(b, float)
    span_b = spans(b)
    start = np.zeros(side * side + 2, np.int32)
    _fill_buckets(span_b, side, start[2:], np.zeros(0, np.int32))
    members = np.empty(np.cumsum(start, out=start)[-1], np.int32)
    _fill_buckets(span_b, side, start[1:], members)

    def joined(part: slice) -> Indices:
        span_a = span_b[part] if same else spans(a[part])
        pairs = np.empty((2 * len(span_a) + len(b), 2), np.int32)
        while (count := _join(a[part], b, span_a, span_b, start, members, side, most, pairs)) > len(pairs):
            pairs = np.empty((count, 2), np.int32)
        pairs[:count, 0] += part.start
        return pairs[:count]

    pairs = np.concatenate(side_by_side(*(partial(joined, part) for part in parts_of(len(a)))))
    return pairs[:, 0], pairs[:, 1]


def overlapping_others(boxes: Boxes) -> tuple[Indices, Indices]:
    """The boxes that overlap another one, each with one such box."""
    first, second = overlaps(boxes, boxes, most=2)  # One of the two may be the box itself.
    first, second = first[first != second], second[first != second]
    first, once = np.unique(first, return_index=True)
    return first, second[once]


def carve(strips: Boxes, cutters: Boxes) -> tuple[Indices, Floats]:
    """What is left of the strips when each cutter takes out the full height of those that it overlaps.

    Returns each piece's strip and box, ordered by strip and then from left to right.
    """
    strip, cutter = overlaps(strips, cutters)
    every = np.arange(len(strips))
    edges = np.clip(cutters[cutter][:, ::2], strips[strip, :1], strips[strip, 2:3])
    # Sweep each strip, counting what covers x. Its own ends count as the edges of cutters.
    owner = np.concatenate([strip, every, strip, every])
    x = np.concatenate([edges[:, 0], strips[:, 2], edges[:, 1], strips[:, 0]])
    order = np.lexsort((x, owner))
    owner = owner[order]
    x = x[order]
    cover = np.cumsum(np.repeat([1, -1], len(x) // 2)[order])
    free = np.flatnonzero((cover[:-1] < 0) & (np.diff(x) > TOLERANCE))
    return owner[free], np.column_stack([x[free], strips[owner[free], 1], x[free + 1], strips[owner[free], 3]])


def uncovered(outline: Boxes, boxes: Boxes) -> Boxes:
    """Disjoint boxes that make up the part of `outline` that none of `boxes` covers."""
    y = np.unique(np.concatenate([outline[1::2], boxes[:, 1::2].ravel()]).clip(*outline[1::2]))
    slabs = np.column_stack(np.broadcast_arrays(outline[0], y[:-1], outline[2], y[1:]))
    return carve(slabs[np.diff(y) > TOLERANCE], boxes)[1]


def on_shelves(size: Points, width: float) -> Floats:
    """Corners that pack boxes of those sizes into a strip from the origin upwards, the tallest first."""
    order = np.lexsort((-size[:, 0], -size[:, 1]))
    xy = np.zeros_like(size, float)
    right = np.append(0, np.cumsum(size[order, 0]))
    first = 0
    bottom = 0.0
    while first < len(order):
        end = max(int(np.searchsorted(right, right[first] + width + TOLERANCE)) - 1, first + 1)
        xy[order[first:end]] = np.column_stack([right[first:end] - right[first], np.full(end - first, bottom)])
        bottom += size[order[first], 1]
        first = end
    return xy


def outside_polygon(corners: Points, outline: Boxes) -> Boxes:
    """Boxes that make up the part of `outline` outside a polygon whose edges run along the axes."""
    following = np.roll(corners, -1, 0)
    low, high = np.minimum(corners[:, 1], following[:, 1]), np.maximum(corners[:, 1], following[:, 1])
    y = np.unique(corners[:, 1])
    inside = []
    for bottom, top in pairwise(y):
        crossings = np.sort(corners[(low <= bottom) & (high >= top), 0])
        inside += [(left, bottom, right, top) for left, right in crossings.reshape(-1, 2)]
    return uncovered(outline, np.array(inside))


@kernel
def _spread_corners(boxes: Boxes, weights: Floats, grid: Floats) -> None:
    for k in range(len(boxes)):
        for corner in range(4):
            x, y = boxes[k, 2 * (corner & 1)], boxes[k, 1 + (corner & 2)]
            column = int(x)
            row = int(y)
            weight = -weights[k] if corner in (1, 2) else weights[k]
            for right, up in ((0, 0), (0, 1), (1, 0), (1, 1)):
                grid[row + up, column + right] += weight * (1 - abs(x - column - right)) * (1 - abs(y - row - up))


def coverage(boxes: Boxes, outline: Boxes, bins: Integers, weights: Floats | float = 1.0) -> Floats:
    """(rows, columns): the weighted share of each bin that the boxes cover. `bins` is (columns, rows).

    Their signed corners are spread bilinearly, and then summed both ways.
    """
    scale = np.tile(bins / (outline[2:] - outline[:2]), 2)
    grid = np.zeros(bins[::-1] + 2)
    corners = np.clip((boxes - np.tile(outline[:2], 2)) * scale, 0, np.tile(bins, 2))
    _spread_corners(np.ascontiguousarray(corners), weights + np.zeros(len(boxes)), grid)
    return grid.cumsum(0).cumsum(1)[:-2, :-2]
