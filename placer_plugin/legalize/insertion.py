"""Inserting cells into rows that are legal, while moving few of the cells that are there.

Each takes the cheapest of three ways: a gap that fits it; one that it widens by pushing neighbours along the row; or
the place of a few cells, which are then inserted in their turn. A way costs the distance and the added wire of all that
move, and a toll for each cell that had not moved before.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers, Mask, Points
from netlist_io.design import NONE, TOLERANCE, Design, Rows
from netlist_io.geometry import grouped, ragged_range, starts
from netlist_io.jit import body, routine, worker_kernel
from netlist_io.sites import sites_needed

_LARGEST_NET = 100  # pins; one cell hardly changes a larger net's box
_MOST_EVICTED = 3  # by one cell
# How far from its home a cell looks for others to evict:
_EVICTION_LEVELS = 6
_EVICTION_SEATS = 12
_MOST_PUSHED = np.int64(12)  # each way, unless a cell finds no room like that
_NEAR = 2  # tolls
_LANDINGS = 16


class Wishes(NamedTuple):
    """For each of the design's cells."""

    xy: Points  # its corner, which is updated as it moves
    is_new: Mask  # Its home is not `xy`, but the nearest place where its nets are shortest.
    weight: Floats  # the cost of moving it one unit, beside that of its wires
    toll: Floats  # the cost of moving it at all
    sort: Indices  # the row of `usable` that has its segments
    usable: Mask  # (sorts, segments)


class _Seats(NamedTuple):
    """The cells of each segment, from left to right. A blank seat at either end stands for the wall."""

    x: Floats
    y: Floats
    height: Floats
    pitch: Floats
    level_y: Floats  # the distinct y values
    level_start: Indices  # the first segment at each
    first: Indices  # (segments + 1,) the seat of the left wall
    last: Indices  # and of the right one, after which some are vacant
    cell: Integers
    left: Integers  # in sites from the segment's start
    right: Integers
    free: Integers  # the sites to its left that no cell takes


class _Wiring(NamedTuple):
    size: Points
    net_start: Indices
    net_weight: Floats
    pin_cell: Indices
    pin_net: Indices
    pin_offset: Points  # from the cell's corner
    cell_start: Indices  # into `cell_pins`
    cell_pins: Indices


class _Pull(NamedTuple):
    """What draws one cell. Each of its nets is no longer for as long as its corner is within an interval."""

    cell: int
    nets: int
    intervals: Floats  # (nets, 5): the least x and y, the greatest, and the weight
    home: Floats  # (4,): x and y, and the wire that it adds there along each
    weight: float


class _Work(NamedTuple):
    least: Floats  # what it costs at least to insert each cell elsewhere. Room only shrinks, so old figures still hold.
    # Room for two pulls: on a cell, and on one that it might evict.
    intervals: Floats
    homes: Floats
    landings: Points  # where the latest cells found room without evicting


class _Way(NamedTuple):
    cost: float
    segment: int
    seat: int  # that the cell takes
    site: int
    evicted: int  # so many cells, from that seat on


@body
def _wire(pull: _Pull, axis: int, at: float) -> float:
    total = 0.0
    for k in range(pull.nets):
        total += pull.intervals[k, 4] * max(pull.intervals[k, axis] - at, at - pull.intervals[k, 2 + axis], 0.0)
    return total


@body
def _cost(pull: _Pull, axis: int, at: float) -> float:
    """It grows with the distance from home, as shorter wires earn nothing."""
    return pull.weight * abs(at - pull.home[axis]) + max(_wire(pull, axis, at) - pull.home[2 + axis], 0.0)


@routine
def _pull_on(cell: int, wiring: _Wiring, wishes: Wishes, intervals: Floats, home: Floats) -> _Pull:
    count = 0
    for own in wiring.cell_pins[wiring.cell_start[cell] : wiring.cell_start[cell + 1]]:
        net = wiring.pin_net[own]
        for axis in range(2):
            low, high = np.inf, -np.inf
            for pin in range(wiring.net_start[net], wiring.net_start[net + 1]):
                if wiring.pin_cell[pin] != cell:
                    at = wishes.xy[wiring.pin_cell[pin], axis] + wiring.pin_offset[pin, axis]
                    low, high = min(low, at), max(high, at)
            intervals[count, axis] = low - wiring.pin_offset[own, axis]
            intervals[count, 2 + axis] = high - wiring.pin_offset[own, axis]
        intervals[count, 4] = wiring.net_weight[net]
        count += intervals[count, 0] < np.inf
    pull = _Pull(cell, count, intervals, home, wishes.weight[cell])
    for axis in range(2):
        wish = home[axis] = wishes.xy[cell, axis]
        home[2 + axis] = _wire(pull, axis, wish)
        for k in range(count * wishes.is_new[cell]):
            at = min(max(wish, intervals[k, axis]), intervals[k, 2 + axis])
            if _wire(pull, axis, at) + 1e-3 * abs(at - wish) < home[2 + axis] + 1e-3 * abs(home[axis] - wish):
                home[axis] = at
                home[2 + axis] = _wire(pull, axis, at)
    return pull


@body
def _rank(values: Floats, low: int, high: int, value: float) -> int:
    """The first index from `low` on whose value is greater, or `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if values[middle] > value else (middle + 1, high)
    return low


@body
def _outwards(middle: int, k: int) -> int:
    """From k = 1 on: the middle, and then each side in turn."""
    return middle + k // 2 * (1 - k % 2 * 2)


@body
def _width(seats: _Seats, wiring: _Wiring, wishes: Wishes, cell: int, segment: int) -> int:
    """In sites; 0 if the cell may not lie there."""
    fits = (
        wiring.size[cell, 1] <= seats.height[segment] + TOLERANCE and seats.last[segment] + 1 < seats.first[segment + 1]
    )
    if not (fits and wishes.usable[wishes.sort[cell], segment]):
        return 0
    return max(int(np.ceil((wiring.size[cell, 0] - TOLERANCE / 2) / seats.pitch[segment])), 1)


@body
def _push_cost(seats: _Seats, wishes: Wishes, segment: int, seat: int, way: int, sites: int, bound: float) -> float:
    """Of pushing the cell in a seat so many sites to the left (-1) or right (1). It stops counting at the `bound`."""
    cost = 0.0
    while sites > 0 and cost < bound:
        cell = seats.cell[seat]
        if cell == NONE:
            return np.inf
        cost += wishes.toll[cell] + wishes.weight[cell] * sites * seats.pitch[segment]
        sites -= seats.left[max(seat, seat + way)] - seats.right[min(seat, seat + way)]
        seat += way
    return cost


@routine
def _squeeze(
    seats: _Seats,
    wishes: Wishes,
    pull: _Pull,
    width: int,
    segment: int,
    seat: int,
    evicted: int,
    due: float,
    best: _Way,
) -> _Way:
    """The better of `best` and the ways to take a seat, which cost `due` beside what happens along the row."""
    origin = seats.x[segment]
    pitch = seats.pitch[segment]
    left = seats.right[seat - 1]
    lack = left + width - seats.left[seat + evicted]
    site = min(max(int(np.floor((pull.home[0] - origin) / pitch + 0.5)), left), left - min(lack, 0))
    tolls = 0.0
    pushed = seat - 1
    # Each further cell that it pushes to the left frees the gap beyond, and spares the right side as much.
    while due + tolls < best.cost:
        cost = due + _cost(pull, 0, origin + site * pitch)
        cost += _push_cost(seats, wishes, segment, seat + evicted, 1, lack + site - left, best.cost - cost - tolls)
        cost += _push_cost(seats, wishes, segment, seat - 1, -1, left - site, best.cost - cost)
        if cost < best.cost:
            best = _Way(cost, segment, seat, site, evicted)
        gap = 0
        while gap == 0 and due + tolls < best.cost:
            if site <= left - lack or seats.cell[pushed] == NONE:
                return best
            tolls += wishes.toll[seats.cell[pushed]]
            gap = seats.left[pushed] - seats.right[pushed - 1]
            pushed -= 1
        site = max(site - gap, left - lack)
    return best


@body
def _along_segment(
    seats: _Seats, wishes: Wishes, pull: _Pull, width: int, segment: int, rise: float, reach: int, best: _Way
) -> _Way:
    """It skips the seats that have too few free sites within `reach` of them."""
    origin, pitch = seats.x[segment], seats.pitch[segment]
    first, last = seats.first[segment], seats.last[segment]
    x = pull.home[0]
    nearest = _rank(seats.left, first + 1, last, (x - origin) / pitch)
    for step in (1, -1):
        seat = nearest + min(step, 0)
        while first < seat <= last:
            edge = (
                max(origin + (seats.right[seat - 1] - width) * pitch, x)
                if step > 0
                else min(origin + seats.left[seat] * pitch, x)
            )
            if rise + _cost(pull, 0, edge) >= best.cost:
                break
            low, high = seats.free[max(seat - 1 - reach, first)], seats.free[min(seat + reach, last)]
            if high - low >= width:
                best = _squeeze(seats, wishes, pull, width, segment, seat, 0, rise, best)
                seat += step
            elif step > 0 and seats.free[last] - low >= width:
                seat = _rank(seats.free, seat, last, low + width - 1) - reach
            elif step < 0 and high >= width:
                seat = _rank(seats.free, first, seat, high - width) + reach
            else:
                break
    return best


@routine
def _without_evicting(seats: _Seats, wiring: _Wiring, wishes: Wishes, pull: _Pull, bound: float, reach: int) -> _Way:
    """The best way that costs less than the `bound`. If there is none, its segment is NONE."""
    best = _Way(bound, NONE, 0, 0, 0)
    x, y = pull.home[0], pull.home[1]
    levels = len(seats.level_y)
    above = _rank(seats.level_y, 0, levels, y)
    below = above - 1
    while below >= 0 or above < levels:
        down = _cost(pull, 1, seats.level_y[below]) if below >= 0 else np.inf
        up = _cost(pull, 1, seats.level_y[above]) if above < levels else np.inf
        level, rise = (below, down) if down < up else (above, up)
        below, above = (below - 1, above) if down < up else (below, above + 1)
        if rise >= best.cost:
            break
        first, end = seats.level_start[level], seats.level_start[level + 1]
        right = _rank(seats.x, first, end, x)
        for way in (-1, 1):
            segment = right + min(way, 0)
            while first <= segment < end:
                far_end = seats.x[segment] + seats.left[seats.last[segment]] * seats.pitch[segment]
                if rise + _cost(pull, 0, min(max(x, seats.x[segment]), far_end)) >= best.cost:
                    break
                width = _width(seats, wiring, wishes, pull.cell, segment)
                if 0 < width <= seats.free[seats.last[segment]]:
                    best = _along_segment(seats, wishes, pull, width, segment, rise, reach, best)
                segment += way
    return best


@routine
def _cost_elsewhere(seats: _Seats, wiring: _Wiring, wishes: Wishes, work: _Work, cell: int, bound: float) -> float:
    """Of inserting a cell without evicting, or no less than the `bound`.

    In packed rows the search is long, so it is made only for a cell that could reach a recent landing cheaply enough.
    """
    pull = _pull_on(cell, wiring, wishes, work.intervals[1], work.homes[1])
    near = _NEAR * wishes.toll[cell]
    guess = np.inf if bound > near else 0.0
    for k in range(len(work.landings) if guess else 0):
        guess = min(guess, _cost(pull, 0, work.landings[k, 0]) + _cost(pull, 1, work.landings[k, 1]))
    way = _without_evicting(seats, wiring, wishes, pull, bound if guess < bound else near, _MOST_PUSHED)
    return max(guess, bound) if way.segment == NONE else way.cost


@routine
def _by_evicting(seats: _Seats, wiring: _Wiring, wishes: Wishes, pull: _Pull, work: _Work, best: _Way) -> _Way:
    x = pull.home[0]
    nearest = _rank(seats.level_y, 0, len(seats.level_y), pull.home[1] + TOLERANCE) - 1
    for k in range(1, 2 * _EVICTION_LEVELS + 2):
        level = _outwards(nearest, k)
        if not 0 <= level < len(seats.level_y):
            continue
        rise = _cost(pull, 1, seats.level_y[level])
        segment = _rank(seats.x, seats.level_start[level] + 1, seats.level_start[level + 1], x) - 1
        origin, pitch = seats.x[segment], seats.pitch[segment]
        width = _width(seats, wiring, wishes, pull.cell, segment)
        middle = _rank(seats.left, seats.first[segment] + 1, seats.last[segment], (x - origin) / pitch) - 1
        for j in range(1, 2 * _EVICTION_SEATS + 2 if width and rise < best.cost else 0):
            seat = _outwards(middle, j)
            if seats.first[segment] < seat < seats.last[segment]:
                closest = min(
                    max(x, origin + (seats.right[seat - 1] - width) * pitch), origin + seats.right[seat] * pitch
                )
                if rise + _cost(pull, 0, closest) + wishes.toll[seats.cell[seat]] < best.cost:
                    best = _evicting_from(seats, wiring, wishes, pull, work, width, segment, seat, rise, best)
    return best


@body
def _evicting_from(
    seats: _Seats,
    wiring: _Wiring,
    wishes: Wishes,
    pull: _Pull,
    work: _Work,
    width: int,
    segment: int,
    seat: int,
    due: float,
    best: _Way,
) -> _Way:
    """The better of `best` and the ways that evict the cell in a seat, and perhaps the next ones."""
    spare = seats.free[min(seat + _MOST_PUSHED, seats.last[segment])]
    spare -= seats.free[max(seat - _MOST_PUSHED, seats.first[segment])]
    for last in range(seat, min(seat + _MOST_EVICTED, seats.last[segment])):
        cell = seats.cell[last]
        due += wishes.toll[cell]
        spare += seats.right[last] - seats.left[last]
        least = work.least[cell]
        if due + least >= best.cost:
            break
        way = best
        if spare >= width:
            way = _squeeze(seats, wishes, pull, width, segment, seat, last + 1 - seat, due + least, best)
        if way.cost < best.cost or least == 0:
            rest = way.cost - least if way.cost < best.cost else due
            work.least[cell] = _cost_elsewhere(seats, wiring, wishes, work, cell, best.cost - rest)
            if way.cost < best.cost and work.least[cell] < best.cost - rest:
                best = _Way(rest + work.least[cell], segment, seat, way.site, way.evicted)
        if seats.left[last + 1] - seats.right[seat - 1] >= width:
            break
        due += work.least[cell]
    return best


@routine
def _count_free(seats: _Seats, segment: int) -> None:
    seats.free[seats.first[segment]] = 0
    for seat in range(seats.first[segment] + 1, seats.last[segment] + 1):
        seats.free[seat] = seats.free[seat - 1] + seats.left[seat] - seats.right[seat - 1]


@routine
def _take(seats: _Seats, wishes: Wishes, cell: int, width: int, way: _Way) -> None:
    segment = way.segment
    after = way.seat + way.evicted
    jump = 1 - way.evicted
    for k in range(seats.last[segment] + 1 - after):
        seat = seats.last[segment] - k if jump > 0 else after + k
        for column in (seats.cell, seats.left, seats.right):
            column[seat + jump] = column[seat]
    seats.last[segment] += jump
    seats.cell[way.seat] = cell
    wishes.xy[cell, 1] = seats.y[segment]
    for step in (-1, 1):
        seat, site, sites = way.seat, way.site, width
        while True:
            seats.left[seat] = site
            seats.right[seat] = site + sites
            wishes.xy[seats.cell[seat], 0] = seats.x[segment] + site * seats.pitch[segment]
            wishes.toll[seats.cell[seat]] = 0
            edge = seats.right[seat] if step > 0 else site
            seat += step
            sites = seats.right[seat] - seats.left[seat]
            site = edge if step > 0 else edge - sites
            if (site - seats.left[seat]) * step <= 0:
                break
    _count_free(seats, segment)


@worker_kernel
def _insert(seats: _Seats, wiring: _Wiring, wishes: Wishes, work: _Work, stack: Indices, count: int) -> bool:
    """From the top of the `stack`, which has room for all cells. A cell that was inserted is not evicted."""
    for segment in range(len(seats.last)):
        _count_free(seats, segment)
    turn = 0
    while count:
        count -= 1
        cell = np.int64(stack[count])
        pull = _pull_on(cell, wiring, wishes, work.intervals[0], work.homes[0])
        way = _without_evicting(seats, wiring, wishes, pull, np.inf, _MOST_PUSHED)
        if way.segment == NONE:
            way = _without_evicting(seats, wiring, wishes, pull, np.inf, len(seats.cell))
        if way.segment != NONE:
            turn = (turn + 1) % _LANDINGS
            work.landings[turn, 0] = seats.x[way.segment] + way.site * seats.pitch[way.segment]
            work.landings[turn, 1] = seats.y[way.segment]
        way = _by_evicting(seats, wiring, wishes, pull, work, way)
        if way.segment == NONE:
            return False
        for seat in range(way.seat, way.seat + way.evicted):
            stack[count] = seats.cell[seat]
            count += 1
        _take(seats, wishes, cell, _width(seats, wiring, wishes, cell, way.segment), way)
        work.least[cell] = np.inf
    return True


def _seats(free: Rows, xy: Points, width: Floats, seated: Indices, home: Indices, waiting: Indices) -> _Seats:
    left = np.rint((xy[seated, 0] - free.x[home]) / free.pitch[home]).astype(np.int64)
    sites = np.maximum(sites_needed(width[seated], free.pitch[home]), 1)
    count = np.bincount(home, minlength=len(free))
    narrowest = np.maximum(sites_needed(width[np.append(seated, waiting)].min(keepdims=True), free.pitch), 1)
    capacity = np.minimum(free.sites // narrowest, count + _MOST_EVICTED * len(waiting)) + 3
    first = np.append(0, np.cumsum(capacity))
    cell = np.empty(first[-1], np.int64)
    lefts, rights = np.empty_like(cell), np.empty_like(cell)
    last = first[:-1] + count + 1
    order = np.lexsort((left, home))
    taken = first[home[order]] + 1 + ragged_range(count)[1]
    cell[taken], lefts[taken], rights[taken] = seated[order], left[order], (left + sites)[order]
    cell[first[:-1]] = cell[last] = NONE
    lefts[first[:-1]] = rights[first[:-1]] = 0
    lefts[last] = rights[last] = free.sites
    level_y, counts = np.unique(free.y, return_counts=True)
    levels = level_y, starts(counts).astype(np.int64)
    return _Seats(
        free.x, free.y, free.height, free.pitch, *levels, first, last, cell, lefts, rights, np.empty_like(cell)
    )


def _wiring(design: Design, pin_offset: Points) -> _Wiring:
    pins = np.flatnonzero(((np.diff(design.net_start) <= _LARGEST_NET) & (design.net_weight > 0))[design.pin_net])
    order, start = grouped(design.pin_cell[pins], design.cells)
    nets = design.net_start, design.relative_net_weight
    return _Wiring(design.size, *nets, design.pin_cell, design.pin_net, pin_offset, start, pins[order])


def insert(
    design: Design, pin_offset: Points, free: Rows, wishes: Wishes, seated: Indices, home: Indices, waiting: Indices
) -> bool:
    """Write the `waiting` cells' legal corners into `wishes`, in order. Returns whether all found room.

    The `seated` cells lie on the `free` segments that `home` names. `pin_offset` is from the cells' corners.
    """
    wiring = _wiring(design, pin_offset)
    seats = _seats(free, wishes.xy, design.size[:, 0], seated, home, waiting)
    work = _Work(
        np.zeros(design.cells),
        np.empty((2, np.diff(wiring.cell_start).max() + 1, 5)),
        np.empty((2, 4)),
        np.full((_LANDINGS, 2), design.core[:2]),
    )
    return _insert(seats, wiring, wishes, work, np.append(waiting[::-1], seated), len(waiting))
