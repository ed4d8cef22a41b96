"""Annealing moves on one tile of a legal placement. Every move leaves it legal.

A move exchanges two windows of sites, each holding whole cells and gaps: either equally wide windows in
nearby rows, or windows that abut in one row, which also slides cells into gaps.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.design import Array
from netlist_io.jit import body, f32, i64, u64
from placer_plugin.quad import Quad, larger, load, quad, smaller, splat, store, total, where_at_least

GAP, WALL = -1, -2  # what `Tile.owner` holds where no movable cell is
ROW_REACH = 2  # A cell jumps at most this many rows; as many rows of wall surround a tile.
MOST_MOVED = 8  # cells in one move
FAR = f32(-1e30)


class Tile(NamedTuple):
    """Sites are numbered row by row. Each net's pins are consecutive, and its first stands for all outside the tile."""

    stride: int  # sites from one row to the next
    pitch: np.float32
    row_origin: Array  # (rows, 4) quads: where site 0 of each row lies
    owner: Array  # (sites,) cell, GAP or WALL
    site: Array  # (cells,) its leftmost site
    row: Array
    width: Array  # (cells,) in sites
    link_start: Array  # (cells + 1,) into `links`
    links: Array  # (links, 2): a net of the cell, and the cell's pin on it
    pin_start: Array  # (nets + 1,) into `pins`
    pins: Array  # (pins, 4) quads
    extremes: Array  # (nets, 2, 4) quads: the largest pin in each lane, and the runner-up
    weight: Array  # (nets,)
    moved: Array  # (MOST_MOVED,) scratch


@body
def measure(tile: Tile, net: int) -> Quad:
    """Bring the net's extremes up to date, and return how they changed."""
    first = second = splat(FAR)
    for pin in range(tile.pin_start[net], tile.pin_start[net + 1]):
        at = load(tile.pins, 4 * pin)
        first, second = larger(first, at), larger(second, smaller(first, at))
    change = first - load(tile.extremes, 8 * net)
    store(tile.extremes, 8 * net, first)
    store(tile.extremes, 8 * net + 4, second)
    return change


@body
def _estimate(tile: Tile, start: int, sites: int, shift: Quad, count: int) -> tuple[Quad, int]:
    """The change in wirelength if each cell of a window were the only one to shift. Lists the cells in `moved`."""
    change, site = splat(0), start
    while site < start + sites:
        cell = tile.owner[u64(site)]
        if cell == GAP:
            site += 1
            continue
        tile.moved[u64(min(count, MOST_MOVED - 1))] = cell
        count += 1
        site += tile.width[u64(cell)]
        for link in range(tile.link_start[u64(cell)], tile.link_start[u64(cell + 1)]):
            net, at = tile.links[link, 0], load(tile.pins, 4 * tile.links[link, 1])
            first = load(tile.extremes, 8 * net)
            others = where_at_least(at, first, load(tile.extremes, 8 * net + 4), first)
            change = change + (larger(others, at + shift) - first) * tile.weight[net]
    return change, count


@body
def _shift_pins(tile: Tile, split: int, count: int, first_shift: Quad, second_shift: Quad) -> float:
    """Shift the pins of the listed cells, and return the exact change in wirelength."""
    for k in range(count):
        cell, shift = u64(tile.moved[k]), first_shift if k < split else second_shift
        for link in range(tile.link_start[cell], tile.link_start[cell + u64(1)]):
            store(tile.pins, 4 * tile.links[link, 1], load(tile.pins, 4 * tile.links[link, 1]) + shift)
    change = splat(0)
    for k in range(count):
        cell = u64(tile.moved[k])
        for link in range(tile.link_start[cell], tile.link_start[cell + u64(1)]):
            change = change + measure(tile, tile.links[link, 0]) * tile.weight[tile.links[link, 0]]
    return total(change)


@body
def _displacement(tile: Tile, row: int, rows: int, sites: int) -> Quad:
    across = f32(sites - rows * tile.stride) * tile.pitch
    return load(tile.row_origin, 4 * (row + rows)) - load(tile.row_origin, 4 * row) + quad(1, 0, -1, 0) * across


@body
def _exchange(
    tile: Tile,
    row: int,
    rows: int,
    first: int,
    first_sites: int,
    first_jump: int,
    second: int,
    second_sites: int,
    second_jump: int,
    allowance: float,
) -> None:
    """Move a window in `row` up by `rows` and another one down into `row`, unless that costs more than allowed."""
    first_shift = _displacement(tile, row, rows, first_jump)
    second_shift = _displacement(tile, row + rows, -rows, second_jump)
    # The estimate is exact unless moved cells share a net. It turns most moves down at a fraction of the cost.
    first_change, split = _estimate(tile, first, first_sites, first_shift, 0)
    second_change, count = _estimate(tile, second, second_sites, second_shift, split)
    if total(first_change + second_change) > allowance or count > MOST_MOVED:
        return
    if _shift_pins(tile, split, count, first_shift, second_shift) > allowance:
        _shift_pins(tile, split, count, 0 - first_shift, 0 - second_shift)
        return
    for start, sites in ((first, first_sites), (second, second_sites)):
        for site in range(start, start + sites):
            tile.owner[u64(site)] = GAP
    for k in range(count):
        cell = u64(tile.moved[k])
        tile.site[cell] += first_jump if k < split else second_jump
        tile.row[cell] += rows if k < split else -rows
        for site in range(tile.site[cell], tile.site[cell] + tile.width[cell]):
            tile.owner[u64(site)] = cell


@body
def _reach(tile: Tile, origin: int, way: int, sites: int) -> int:
    """The width of a window that runs `sites` from `origin`, widened to end with a whole cell; 0 at a wall."""
    cell = tile.owner[u64(origin + way * (sites - 1))]
    if cell < 0:
        return sites if cell == GAP else 0
    left = tile.site[u64(cell)]
    return left + tile.width[u64(cell)] - origin if way > 0 else origin + 1 - left


@body
def _equal_windows(tile: Tile, first: int, second: int, way: int, widest: int) -> int:
    """The least width at which windows from both sites cut no cell and hold no wall, or 0."""
    first_sites = second_sites = 0
    while True:
        if first_sites <= second_sites:
            first_sites = grown = _reach(tile, first, way, first_sites + 1)
        else:
            second_sites = grown = _reach(tile, second, way, second_sites + 1)
        if grown == 0 or grown > widest:
            return 0
        if first_sites == second_sites:
            return grown


@body
def try_move(tile: Tile, cell: int, dice: int, span: int, allowance: float) -> None:
    """Try one move of `cell`, chosen by the bits of `dice`. `span` is the usual reach along a row, in sites."""
    left, width, row = i64(tile.site[cell]), i64(tile.width[cell]), i64(tile.row[cell])
    way, kind, distance = 2 * (dice & 1) - 1, (dice >> 1) & 15, (dice >> 5) & 0xFFFF
    origin = left if way > 0 else left + width - 1
    if kind < 4:  # Trade places with what lies next to the cell.
        rows, sites, wanted = 0, 0, 1 + (distance * distance * span >> 32)
        while sites < wanted:
            grown = _reach(tile, origin + way * width, way, sites + 1)
            if grown == 0:
                break
            sites = grown
        first, first_sites, first_jump = left, width, way * sites
        second, second_jump = left + width if way > 0 else left - sites, -way * width
    else:
        rows = (2 * (kind & 1) - 1) * (1 if kind < 13 else ROW_REACH if kind < 15 else 0)
        column = origin - row * tile.stride + (distance * (2 * span + 1) >> 16) - span
        if not 0 <= column < tile.stride:
            return
        target = (row + rows) * tile.stride + column
        target -= way * max(_reach(tile, target, -way, 1) - 1, 0)
        sites = _equal_windows(tile, origin, target, way, width + 2 * span)
        first, second = (origin, target) if way > 0 else (origin + 1 - sites, target + 1 - sites)
        first_sites, first_jump, second_jump = sites, second - first, first - second
        if abs(first_jump) < sites:
            return
    if sites:
        _exchange(tile, row, rows, first, first_sites, first_jump, second, sites, second_jump, allowance)
