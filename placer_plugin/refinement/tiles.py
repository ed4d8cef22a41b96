"""Cutting tiles out of a legal placement on rows, annealing them, and putting them back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import prange

from netlist_io.arrays import Indices, Integers
from netlist_io.design import NONE
from netlist_io.jit import body, f32, i64, routine, u64, worker_kernel
from placer_plugin.devices import team
from placer_plugin.devices.cpu import Array, Device
from placer_plugin.devices.simd import float4, point, store
from placer_plugin.refinement.lanes import LANE
from placer_plugin.refinement.moves import BLOCKED, GAP, MOST_MOVED, ROW_REACH, SITES_PER_BID, Tile, try_move
from placer_plugin.refinement.nets import Nets, cut_nets, next_tile, own_nets, room_for_nets
from placer_plugin.refinement.rounds import Round, local_index, roll
from placer_plugin.refinement.turns import (
    Bidder,
    Bids,
    draw,
    fresh_bids,
    has_won,
    movers,
    room_for_bids,
    turns_in_sweep,
)

INFLATION_STEPS = 16  # to a site
_FEWEST_TURNS = 4


class Layout(NamedTuple):
    """Cells on lanes of one site size."""

    pitch: np.float32
    span: int  # how far a cell jumps along a lane, in sites
    turns: bool  # whether any cell ever turns over or is mirrored
    lane_xy: Array  # (lanes, 2): where site 0 lies
    lane_upside_down: Array
    segment_key: Array  # ascending
    segment_sites: Array
    clear_key: Array  # Likewise for the runs of sites between straps; empty if no cell needs them.
    clear_sites: Array
    cell: Array  # the design's index of each cell on these lanes
    key: Array  # ascending
    # For all of the design's cells:
    width: Array
    may_mirror: Array
    shuns_straps: Array
    inflation: Array  # the steps that each asks for; empty if none asks for more than its width
    half_size: Array
    xy: Array  # the centre
    facing: Array  # (cells, 4) float4s: -1 in the lanes of x if it is mirrored, and in those of y if upside down


class Places(NamedTuple):
    """What a round changes in a layout."""

    key: Array
    xy: Array
    facing: Array


def room_for_tiles(
    device: Device,
    layout: Layout,
    size: Integers,
    bin_size: tuple[int, int],
    cells: int,
    links: int,
    empty: Callable[..., Any],
) -> tuple[Tile, Bids | None]:
    """For tiles of up to that `size`. It and `bin_size` are in lanes and sites."""
    rows = int(size[0]) + 2 * ROW_REACH
    stride = int(size[1]) + 2
    row, column = (np.arange(rows) - ROW_REACH).clip(0) // bin_size[0], (np.arange(stride) - 1).clip(0) // bin_size[1]
    crowds = len(layout.inflation) > 0
    bins = np.add.outer(row * (column[-1] + 1), column).ravel().astype(np.uint32)
    bin_count = (int(bins[-1]) + 1) * crowds
    places = rows * stride // SITES_PER_BID + 1
    bids = room_for_bids(_FEWEST_TURNS, cells, links, places, bin_count, empty) if device.is_gpu else None
    tile = Tile(
        stride=stride,
        pitch=layout.pitch,
        turns=layout.turns,
        crowds=crowds,
        strapped=len(layout.clear_key) > 0,
        bin=bins,
        nets=room_for_nets(cells, links, empty),
        row_origin=empty(np.float32, rows, 4),
        upside_down=empty(bool, rows),
        owner=empty(np.int32, rows * stride),
        covered=empty(np.int32, rows * stride * (len(layout.clear_key) > 0)),
        room=empty(np.int32, bin_count),
        **{name: empty(np.int32, cells) for name in ("rank", "site", "row", "width", "inflation")},
        may_mirror=empty(bool, cells),
        shuns_straps=empty(bool, cells),
        mirrored=empty(bool, cells),
        moved=empty(np.int32, device.team, MOST_MOVED),
    )
    return tile, bids


@body
def _own_tile(space: Tile, k: int) -> Tile:
    return Tile(
        space.stride, space.pitch, space.turns, space.crowds, space.strapped, space.bin, own_nets(space.nets, k),
        space.row_origin[k], space.upside_down[k], space.owner[k], space.covered[k], space.room[k], space.rank[k],
        space.site[k], space.row[k], space.width[k], space.inflation[k], space.may_mirror[k], space.shuns_straps[k],
        space.mirrored[k], space.moved[k, team.member()],
    )  # fmt: skip


@body
def _reaching(keys: Integers, start: int, columns: int) -> range:
    """Which of the runs that begin at the ascending `keys` may reach into so many columns from `start`."""
    low = 0
    high = len(keys)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if keys[middle] < start else (low, middle)
    while high < len(keys) and keys[high] < start + columns:
        high += 1
    return range(low, high)


@body
def _paint(owner: Indices, row_start: int, columns: int, column: int, sites: int, value: int) -> None:
    for site in range(max(column, 0), min(column + sites, columns)):
        owner[row_start + site] = value


@routine
def _cut_sites(tile: Tile, layout: Layout, round_: Round, number: int) -> None:
    lane, lanes, column, columns = round_.windows[number]
    for site in team.share(0, len(tile.owner)):
        tile.owner[u64(site)] = BLOCKED
    for site in team.share(0, len(tile.covered)):
        tile.covered[u64(site)] = 1
    for row in team.share(0, len(tile.upside_down)):
        nearest = min(max(lane + row - ROW_REACH, 0), len(layout.lane_xy) - 1)
        store(tile.row_origin, 4 * row, point(layout.lane_xy, nearest))
        tile.upside_down[row] = layout.lane_upside_down[nearest]
    team.wait()
    for row in team.share(ROW_REACH, ROW_REACH + lanes):
        key = (lane + row - ROW_REACH) * LANE + column
        row_start = row * tile.stride + 1
        for k in _reaching(layout.segment_key, key, columns):
            _paint(tile.owner, row_start, columns, layout.segment_key[k] - key, layout.segment_sites[k], GAP)
        for k in _reaching(layout.clear_key, key, columns):
            _paint(tile.covered, row_start, columns, layout.clear_key[k] - key, layout.clear_sites[k], 0)
        for k in _reaching(layout.key, key, columns):
            index = layout.cell[k]
            cell = local_index(round_, number, index)
            left = layout.key[k] - key
            _paint(tile.owner, row_start, columns, left, layout.width[index], BLOCKED if cell == NONE else cell)
            if cell != NONE and 0 <= left < columns:
                tile.rank[cell] = k
                tile.site[cell] = row_start + left
                tile.row[cell] = row
                tile.width[cell] = layout.width[index]
                tile.may_mirror[cell] = layout.may_mirror[index]
                tile.shuns_straps[cell] = layout.shuns_straps[index]
                tile.mirrored[cell] = False
    team.wait()


@routine
def _measure_room(tile: Tile, layout: Layout, cells: int) -> None:
    """A bin that is too full may stay so."""
    for k in team.share(0, len(tile.room)):
        tile.room[k] = 0
    team.wait()
    for site in team.share(0, len(tile.owner)):
        team.add(tile.room, tile.bin[site], INFLATION_STEPS * (tile.owner[site] != BLOCKED))
    for cell in team.share(0, cells):
        tile.inflation[cell] = layout.inflation[layout.cell[tile.rank[cell]]]
        team.add(tile.room, tile.bin[tile.site[cell] + tile.width[cell] // 2], -tile.inflation[cell])
    team.wait()
    for k in team.share(0, len(tile.room)):
        tile.room[k] = max(tile.room[k], 0)
    team.wait()


@routine
def _sweep(tile: Tile, space: Bids | None, worker: int, round_: Round, number: int, cells: int, span: int) -> None:
    """Cell by cell, or in turns if there is space for bids."""
    if space is None:
        state = u64(round_.seeds[number])
        for temperature in round_.temperatures:
            for cell in range(cells):
                state, dice, allowance = roll(round_, state, temperature)
                try_move(tile, cell, dice, span, allowance, None)
    else:
        bids = fresh_bids(space, worker)
        turns = turns_in_sweep(bids, cells)
        for turn in range(turns * len(round_.temperatures)):
            for cell in movers(turn, turns, cells):
                ticket, dice, allowance = draw(round_, number, turn, turns, cell)
                bids.plan[cell] = try_move(tile, cell, dice, span, allowance, Bidder(bids, ticket))
            team.wait()
            for cell in movers(turn, turns, cells):
                if has_won(bids, turn, cell):
                    _, dice, allowance = draw(round_, number, turn, turns, cell)
                    try_move(tile, cell, dice, span, allowance, None)
            team.wait()


@routine
def _put_back(tile: Tile, layout: Layout, window: Integers, cells: int, after: Places) -> None:
    for cell in team.share(0, cells):
        index = layout.cell[tile.rank[cell]]
        row = i64(tile.row[cell])
        lane = window[0] + row - ROW_REACH
        column = window[2] + tile.site[cell] - row * tile.stride - 1
        after.key[tile.rank[cell]] = lane * LANE + column
        after.xy[index, 0] = layout.lane_xy[lane, 0] + f32(column) * layout.pitch + layout.half_size[index, 0]
        after.xy[index, 1] = layout.lane_xy[lane, 1] + layout.half_size[index, 1]
        x = layout.facing[index, 0] * f32(1 - 2 * tile.mirrored[cell])
        y = f32(1 - 2 * tile.upside_down[row])
        store(after.facing, 4 * index, float4(x, y, x, y))


@worker_kernel
def anneal_tiles(space: tuple[Tile, Bids | None], layout: Layout, nets: Nets, round_: Round, after: Places) -> None:
    """Write where each cell in a tile is `after` the round.

    A window is its first lane, its lanes, its first column and its columns.
    """
    for worker in prange(len(space[0].owner)):
        tile = _own_tile(space[0], worker)
        while True:
            number = next_tile(tile.nets, round_)
            if number >= len(round_.windows):
                break
            cells = i64(round_.first[number + 1] - round_.first[number])
            _cut_sites(tile, layout, round_, number)
            cut_nets(tile.nets, nets, layout.xy, layout.facing, round_, number)
            if tile.crowds:
                _measure_room(tile, layout, cells)
            _sweep(tile, space[1], worker, round_, number, cells, layout.span)
            _put_back(tile, layout, round_.windows[number], cells, after)
