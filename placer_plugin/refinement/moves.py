"""Annealing moves on one tile of a legal placement. Every move leaves it legal.

A move exchanges two windows of sites, each holding whole cells and gaps: either equally wide windows in
nearby rows, or windows that abut in one row, which also slides cells into gaps. A cell turns over when
its row's orientation changes, and the one that a move starts from may also be mirrored.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers, Mask
from netlist_io.jit import body, f32, i64, u64
from placer_plugin.devices.simd import Float4, float4, larger, load, splat, store, total, where_at_least
from placer_plugin.refinement.nets import TileNets, measure
from placer_plugin.refinement.turns import Bidder, bid, bid_for_nets

# what `Tile.owner` holds where no movable cell is
GAP = -1
BLOCKED = -2
ROW_REACH = 2  # A cell jumps at most this many rows; as many blocked rows surround a tile.
MOST_MOVED = 8  # cells in one move
SITES_PER_BID = 4
# Of 16 kinds of move, those below these are trades, jumps to the next row, and jumps further. The last keeps its row.
_TRADES = 4
_NEAR_JUMPS = 13
_FAR_JUMPS = 15


class Tile(NamedTuple):
    """Sites are numbered row by row."""

    stride: int  # sites from one row to the next
    pitch: np.float32
    turns: bool  # whether any cell ever turns over or is mirrored
    crowds: bool  # whether bins limit the density
    strapped: bool  # whether any cell must keep out from under straps
    bin: Indices  # (sites,)
    # The rest is each worker's own.
    nets: TileNets
    row_origin: Floats  # (rows, 4) float4s: where site 0 of each row lies
    upside_down: Mask  # (rows,) bool
    owner: Indices  # (sites,) cell, GAP or BLOCKED
    covered: Indices  # (sites,) 1 under a strap
    room: Integers  # (bins,) the inflated width that each can still take
    rank: Indices  # (cells,) its place in the layout
    site: Indices  # its leftmost site
    row: Indices
    width: Integers  # in sites
    inflation: Integers
    may_mirror: Mask
    shuns_straps: Mask
    mirrored: Mask  # since the tile was cut
    moved: Indices  # (MOST_MOVED,) scratch, for each member of the team


class Windows(NamedTuple):
    """Two runs of sites that a move exchanges. There is no move if the first has no sites."""

    first: int  # its leftmost site
    first_sites: int
    first_jump: int
    second: int
    second_sites: int
    second_jump: int
    rows: int  # from the first to the second


class Shift(NamedTuple):
    """What happens to the cells of one window."""

    jump: int  # in sites
    rows: int
    distance: Float4
    turn: Float4  # 1 in the lanes of y if they turn over
    mirror: int  # the cell that is also mirrored, or GAP


@body
def _turn_of(shift: Shift, cell: int) -> Float4:
    return shift.turn + float4(1, 0, 1, 0) * f32(cell == shift.mirror)


@body
def _estimate(tile: Tile, start: int, sites: int, shift: Shift, count: int) -> tuple[Float4, int]:
    """The change in wirelength if each cell of a window were the only one to shift. Lists the cells in `moved`."""
    change = splat(0)
    site = start
    while site < start + sites:
        cell = tile.owner[u64(site)]
        if cell == GAP:
            site += 1
            continue
        tile.moved[u64(min(count, MOST_MOVED - 1))] = cell
        count += 1
        site += tile.width[u64(cell)]
        turn = _turn_of(shift, cell)
        for link in range(tile.nets.link_start[u64(cell)], tile.nets.link_start[u64(cell + 1)]):
            net = tile.nets.links[link, 0]
            at = load(tile.nets.pins, 4 * tile.nets.links[link, 1])
            first = load(tile.nets.extremes, 8 * net)
            goal = at + shift.distance
            if tile.turns:
                goal = goal + turn * load(tile.nets.lean, 4 * tile.nets.links[link, 1])
            others = where_at_least(at, first, load(tile.nets.extremes, 8 * net + 4), first)
            change = change + (larger(others, goal) - first) * tile.nets.weight[net]
    return change, count


@body
def _shift_pins(tile: Tile, split: int, count: int, first: Shift, second: Shift, way: float) -> float:
    """Shift the pins of the listed cells, or with a `way` of -1 back again. Returns the exact change in wirelength."""
    for k in range(count):
        cell = tile.moved[k]
        shift = first if k < split else second
        turn = _turn_of(shift, cell)
        for link in range(tile.nets.link_start[u64(cell)], tile.nets.link_start[u64(cell + 1)]):
            pin = 4 * tile.nets.links[link, 1]
            at = load(tile.nets.pins, pin) + shift.distance * way
            if tile.turns:
                lean = load(tile.nets.lean, pin)
                at = at + turn * lean
                store(tile.nets.lean, pin, lean - 2 * turn * lean)
            store(tile.nets.pins, pin, at)
    change = splat(0)
    for k in range(count):
        cell = u64(tile.moved[k])
        for link in range(tile.nets.link_start[cell], tile.nets.link_start[cell + u64(1)]):
            change = change + measure(tile.nets, tile.nets.links[link, 0]) * tile.nets.weight[tile.nets.links[link, 0]]
    return total(change)


@body
def _bins(tile: Tile, cell: int, jump: int) -> tuple[int, int]:
    """The cell's bin, and the one that it jumps to."""
    middle = tile.site[cell] + tile.width[cell] // 2
    return tile.bin[u64(middle)], tile.bin[u64(middle + jump)]


@body
def _shift_inflated_widths(tile: Tile, split: int, count: int, first: Shift, second: Shift, way: int) -> bool:
    """Move the listed cells' inflated widths to their new bins, or back again. Returns whether those have the room."""
    fits = True
    for checking in range(2 if tile.crowds else 0):
        for k in range(count):
            cell = u64(tile.moved[k])
            home, goal = _bins(tile, cell, first.jump if k < split else second.jump)
            if home == goal:
                continue
            if checking:
                fits &= tile.room[goal] >= 0
            else:
                tile.room[home] += way * tile.inflation[cell]
                tile.room[goal] -= way * tile.inflation[cell]
    return fits


@body
def _clears_straps(tile: Tile, split: int, count: int, first: Shift, second: Shift) -> bool:
    for k in range(count if tile.strapped else 0):
        cell = u64(tile.moved[k])
        goal = tile.site[cell] + (first.jump if k < split else second.jump)
        for site in range(goal, goal + tile.width[cell] * tile.shuns_straps[cell]):
            if tile.covered[u64(site)]:
                return False
    return True


@body
def _shift(tile: Tile, row: int, rows: int, jump: int, mirror: int) -> Shift:
    across = f32(jump - rows * tile.stride) * tile.pitch
    rise = load(tile.row_origin, 4 * (row + rows)) - load(tile.row_origin, 4 * row)
    turn = float4(0, 1, 0, 1) * f32(tile.upside_down[u64(row)] != tile.upside_down[u64(row + rows)])
    return Shift(jump, rows, rise + float4(1, 0, -1, 0) * across, turn, mirror)


@body
def _bid_for_move(
    tile: Tile, bidder: Bidder, windows: Windows, split: int, count: int, first: Shift, second: Shift
) -> None:
    for start, sites in ((windows.first, windows.first_sites), (windows.second, windows.second_sites)):
        for place in range(start // SITES_PER_BID, (start + sites - 1) // SITES_PER_BID + 1 if sites else 0):
            bid(bidder, bidder.bids.places, place)
    for k in range(count):
        bid_for_nets(bidder, tile.nets, tile.moved[k])
        if tile.crowds:
            home, goal = _bins(tile, u64(tile.moved[k]), first.jump if k < split else second.jump)
            if home != goal:
                bid(bidder, bidder.bids.bins, home)
                bid(bidder, bidder.bids.bins, goal)


@body
def _exchange(
    tile: Tile, windows: Windows, split: int, count: int, first: Shift, second: Shift, allowance: float
) -> None:
    """Shift two windows, whose cells are listed, unless that costs more than allowed."""
    fits = _shift_inflated_widths(tile, split, count, first, second, 1)
    if not fits or _shift_pins(tile, split, count, first, second, f32(1)) > allowance:
        _shift_inflated_widths(tile, split, count, first, second, -1)
        if fits:
            _shift_pins(tile, split, count, first, second, f32(-1))
        return
    for start, sites in ((windows.first, windows.first_sites), (windows.second, windows.second_sites)):
        for site in range(start, start + sites):
            tile.owner[u64(site)] = GAP
    for k in range(count):
        cell = u64(tile.moved[k])
        shift = first if k < split else second
        tile.site[cell] += shift.jump
        tile.row[cell] += shift.rows
        for site in range(tile.site[cell], tile.site[cell] + tile.width[cell]):
            tile.owner[u64(site)] = cell
    if first.mirror != GAP:
        tile.mirrored[first.mirror] ^= True


@body
def _reach(tile: Tile, origin: int, way: int, sites: int) -> int:
    """The width of a window that runs `sites` from `origin`, widened to end with a whole cell; 0 at a blockage."""
    cell = tile.owner[u64(origin + way * (sites - 1))]
    if cell < 0:
        return sites if cell == GAP else 0
    left = tile.site[u64(cell)]
    return left + tile.width[u64(cell)] - origin if way > 0 else origin + 1 - left


@body
def _equal_windows(tile: Tile, first: int, second: int, way: int, widest: int) -> int:
    """The least width at which windows from both sites cut no cell and hold no blockage, or 0."""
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
def _trade(tile: Tile, left: int, width: int, way: int, wanted: int) -> Windows:
    """A cell trades places with about so many `wanted` sites beside it."""
    beside = left + width if way > 0 else left - 1
    sites = 0
    while sites < wanted:
        grown = _reach(tile, beside, way, sites + 1)
        if grown == 0:
            break
        sites = grown
    return Windows(left, width, way * sites, beside if way > 0 else left - sites, sites, -way * width, 0)


@body
def _jump(tile: Tile, origin: int, row: int, rows: int, along: int, way: int, widest: int) -> Windows:
    """A window from `origin` changes places with an equally wide one, so many `rows` and sites `along` away."""
    column = origin - row * tile.stride + along
    if not 0 <= column < tile.stride:
        return Windows(0, 0, 0, 0, 0, 0, 0)
    target = (row + rows) * tile.stride + column
    target -= way * max(_reach(tile, target, -way, 1) - 1, 0)  # back to the edge of a cell that lies there
    sites = _equal_windows(tile, origin, target, way, widest)
    first = origin if way > 0 else origin + 1 - sites
    jump = target - origin
    apart = abs(jump) >= sites
    return Windows(first, sites * apart, jump, first + jump, sites * apart, -jump, rows)


@body
def try_move(tile: Tile, cell: int, dice: int, span: int, allowance: float, bidder: Bidder | None) -> bool:
    """Try one move of `cell`, chosen by the bits of `dice`, or only bid for it. Returns whether it looked good.

    `span` is the usual reach along a row, in sites.
    """
    left = i64(tile.site[cell])
    width = i64(tile.width[cell])
    row = i64(tile.row[cell])
    way = 2 * (dice & 1) - 1
    kind = (dice >> 1) & 15
    distance = (dice >> 5) & 0xFFFF  # a fraction of 2 ** 16
    mirror = i64(cell) if tile.turns and (dice >> 21) & 3 == 0 and tile.may_mirror[cell] else GAP
    if kind < _TRADES:
        only_mirror = mirror != GAP and kind < _TRADES // 2
        windows = _trade(tile, left, width, way, 0 if only_mirror else 1 + (distance * distance * span >> 32))
    else:
        rows = (2 * (kind & 1) - 1) * (1 if kind < _NEAR_JUMPS else ROW_REACH if kind < _FAR_JUMPS else 0)
        along = (distance * (2 * span + 1) >> 16) - span
        windows = _jump(tile, left if way > 0 else left + width - 1, row, rows, along, way, width + 2 * span)
    if not windows.first_sites or (not windows.second_sites and mirror == GAP):
        return False
    there = _shift(tile, row, windows.rows, windows.first_jump, mirror)
    back = _shift(tile, row + windows.rows, -windows.rows, windows.second_jump, GAP)
    # The estimate is exact unless moved cells share a net. It turns most moves down at a fraction of the cost.
    first_change, split = _estimate(tile, windows.first, windows.first_sites, there, 0)
    second_change, count = _estimate(tile, windows.second, windows.second_sites, back, split)
    if total(first_change + second_change) > allowance or count > MOST_MOVED:
        return False
    if not _clears_straps(tile, split, count, there, back):
        return False
    if bidder is None:
        _exchange(tile, windows, split, count, there, back, allowance)
    else:
        _bid_for_move(tile, bidder, windows, split, count, there, back)
    return True
