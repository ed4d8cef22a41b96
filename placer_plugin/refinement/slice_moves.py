"""Annealing moves on one tile of an FPGA's slices. Every move leaves the slices legal.

A cell picks a site. It goes there if the slice has a slot for it, and otherwise trades places with a cell there.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import prange

from netlist_io.arrays import Floats, Indices, Integers, Mask, Points
from netlist_io.design import NONE
from netlist_io.fpga.packing import WEIGHTS
from netlist_io.fpga.primitives import SLICE_SLOTS
from netlist_io.jit import body, f32, i64, routine, u32, u64, worker_kernel
from placer_plugin.devices import team
from placer_plugin.devices.cpu import Device
from placer_plugin.devices.simd import Float4, lane, larger, load, splat, store, total, where_at_least
from placer_plugin.legalize.fpga.slices import Slices, free_slot, sit
from placer_plugin.refinement.nets import Nets, TileNets, cut_nets, measure, next_tile, own_nets, room_for_nets
from placer_plugin.refinement.rounds import Round, roll
from placer_plugin.refinement.turns import (
    Bidder,
    Bids,
    bid,
    bid_for_nets,
    draw,
    fresh_bids,
    has_won,
    movers,
    room_for_bids,
    turns_in_sweep,
)

_X, _Y = WEIGHTS.astype(np.float32)
_PARTNERS = 6  # slots that are tried for a trade
# A plan has a bit for each of those that is worth trying, or this one for a free slot.
_FREE_SLOT = 1 << _PARTNERS
_ANY_PLAN = 2 * _FREE_SLOT - 1
_FEWEST_TURNS = 16
_ROUNDING = f32(1e-4)  # Moves that cost nothing must pass at no heat.
_STEPS = np.array([(1, 0), (-1, 0)] * 3 + [(0, 1), (0, -1)] * 2 + [(1, 1), (1, -1), (-1, 1), (-1, -1), (2, 0), (-2, 0)])


class Chip(NamedTuple):
    grid: Indices
    site_at: Indices  # (sites, 2)
    site_xy: Floats  # (sites, 4) float4s, weighted
    open_to: Mask
    room: Integers  # (sites, 2)


class _Tile(NamedTuple):
    slices: Slices  # the whole device's; a tile changes only its own sites
    chip: Chip
    nets: TileNets
    window: Integers  # left, bottom, right, top; half-open
    listed_at: Indices  # as in `Round`
    first: int  # where its first cell is listed


def room_for_slices(
    device: Device, sites: int, cells: int, links: int, empty: Callable[..., Any]
) -> tuple[TileNets, Bids | None]:
    bids = room_for_bids(_FEWEST_TURNS, cells, links, sites, 0, empty) if device.is_gpu else None
    return room_for_nets(cells, links, empty), bids


@body
def _others(nets: TileNets, link: int) -> Float4:
    """The box around a net's pins but this one."""
    net = nets.links[link, 0]
    first = load(nets.extremes, 8 * nets.links[link, 0])
    return where_at_least(load(nets.pins, 4 * nets.links[link, 1]), first, load(nets.extremes, 8 * net + 4), first)


@body
def _estimate(tile: _Tile, cell: int, site: int) -> float:
    """The change in wirelength if the cell alone went to the site."""
    change = splat(0)
    goal = load(tile.chip.site_xy, 4 * site)
    k = u64(tile.listed_at[cell] - tile.first)
    for link in range(tile.nets.link_start[k], tile.nets.link_start[k + u64(1)]):
        net = tile.nets.links[link, 0]
        growth = larger(_others(tile.nets, link), goal) - load(tile.nets.extremes, 8 * net)
        change = change + growth * tile.nets.weight[net]
    return total(change)


@routine
def _move_pins(tile: _Tile, cell: int, site: int) -> float:
    change = splat(0)
    k = u64(tile.listed_at[cell] - tile.first)
    for link in range(tile.nets.link_start[k], tile.nets.link_start[k + u64(1)]):
        store(tile.nets.pins, 4 * tile.nets.links[link, 1], load(tile.chip.site_xy, 4 * site))
        change = change + measure(tile.nets, tile.nets.links[link, 0]) * tile.nets.weight[tile.nets.links[link, 0]]
    return total(change)


@body
def _nearest(own: int, low: float, high: float, first: int, end: int) -> int:
    """On one axis: the place from `first` to before `end` that is nearest to the interval, and then to `own`."""
    return i64(min(max(min(max(f32(own), low), high), f32(first)), f32(end - 1)) + f32(0.5))


@body
def _target(tile: _Tile, cell: int, dice: int) -> int:
    """A site next to the cell's own, or now and then the nearest one in the box of one of its nets; or NONE."""
    here = tile.slices.site[cell]
    k = u64(tile.listed_at[cell] - tile.first)
    x, y = tile.chip.site_at[here, 0], tile.chip.site_at[here, 1]
    links = i64(tile.nets.link_start[k + u64(1)] - tile.nets.link_start[k])
    step_x = _STEPS[dice & 15, 0]
    step_y = _STEPS[dice & 15, 1]
    if (dice >> 4) & 3 == 0 and links:
        box = _others(tile.nets, tile.nets.link_start[k] + u32(((dice >> 6) & 255) * links >> 8))
        near_x = _nearest(x, -lane(box, 2) / _X, lane(box, 0) / _X, tile.window[0], tile.window[2])
        near_y = _nearest(y, -lane(box, 3) / _Y, lane(box, 1) / _Y, tile.window[1], tile.window[3])
        if near_x != x or near_y != y:
            x, y = near_x - step_x * ((dice >> 14) & 1), near_y - step_y * ((dice >> 14) & 1)
    x, y = x + step_x, y + step_y
    for _ in range(3):  # Columns of other sites are stepped over.
        if not (tile.window[0] <= x < tile.window[2] and tile.window[1] <= y < tile.window[3]):
            return NONE
        site = tile.chip.grid[x, y]
        if site != NONE and tile.slices.is_slice[site]:
            return site if site != here and tile.chip.open_to[tile.slices.region[cell], site] else NONE
        x += 1 if step_x > 0 else -1
    return NONE


@routine
def _trade(tile: _Tile, cell: int, other: int, allowance: float) -> bool:
    slices = tile.slices
    plane = tile.slices.plane[cell]
    here = slices.site[cell]
    my_slot = slices.slot[cell]
    there = slices.site[other]
    their_slot = slices.slot[other]
    slices.owner[here, plane, my_slot] = slices.owner[there, plane, their_slot] = NONE
    mine = free_slot(slices, there, cell)[0]
    theirs = free_slot(slices, here, other)[0] if mine != NONE else NONE
    if theirs != NONE:
        # The estimates were wrong if the two share a net.
        if _move_pins(tile, cell, there) + _move_pins(tile, other, here) <= allowance:
            sit(slices, cell, there, mine)
            sit(slices, other, here, theirs)
            return True
        _move_pins(tile, cell, here)
        _move_pins(tile, other, there)
    slices.owner[here, plane, my_slot] = cell
    slices.owner[there, plane, their_slot] = other
    return False


@body
def _bid_for_site(tile: _Tile, bidder: Bidder, site: int) -> None:
    x, y = tile.chip.site_at[site, 0] - tile.window[0], tile.chip.site_at[site, 1] - tile.window[1]
    bid(bidder, bidder.bids.places, x * (tile.window[3] - tile.window[1]) + y)


@body
def _try_move(tile: _Tile, cell: int, dice: int, allowance: float, plan: int, bidder: Bidder | None) -> int:
    """Try what the `plan` allows. A bidder changes nothing, and returns the plan that it bid for."""
    there = _target(tile, cell, dice)
    if there == NONE:
        return 0
    change = _estimate(tile, cell, there)
    if change > allowance:  # A trade that pays has one partner that gains. It is found when that one's turn comes.
        return 0
    slices = tile.slices
    plane = tile.slices.plane[cell]
    here = tile.slices.site[cell]
    slot = free_slot(slices, there, cell)[0] if tile.chip.room[there, plane] > 0 else NONE
    if bidder is None and slot != NONE:
        slices.owner[here, plane, slices.slot[cell]] = NONE
        tile.chip.room[here, plane] += 1
        tile.chip.room[there, plane] -= 1
        sit(slices, cell, there, slot)
        _move_pins(tile, cell, there)
    wanted = _FREE_SLOT if slot != NONE else 0
    for k in range(_PARTNERS if slot == NONE else 0):
        other = slices.owner[there, plane, ((dice >> 15) + 5 * k) % SLICE_SLOTS]
        willing = other != NONE and tile.listed_at[other] != NONE and tile.chip.open_to[slices.region[other], here]
        if willing and plan >> k & 1 and change + _estimate(tile, other, here) <= allowance:
            if bidder is not None:
                bid_for_nets(bidder, tile.nets, i64(tile.listed_at[other] - tile.first))
                wanted |= 1 << k
            elif _trade(tile, cell, other, allowance):
                break
    if bidder is not None and wanted:
        bid_for_nets(bidder, tile.nets, i64(tile.listed_at[cell] - tile.first))
        _bid_for_site(tile, bidder, here)
        _bid_for_site(tile, bidder, there)
    return wanted


@body
def _sweep(tile: _Tile, space: Bids | None, worker: int, round_: Round, number: int) -> None:
    """Cell by cell, or in turns if there is space for bids."""
    cells = round_.cells[round_.first[number] : round_.first[number + 1]]
    if space is None:
        state = u64(round_.seeds[number])
        for temperature in round_.temperatures:
            for cell in cells:
                state, dice, allowance = roll(round_, state, temperature)
                _try_move(tile, cell, dice, allowance + _ROUNDING, _ANY_PLAN, None)
    else:
        bids = fresh_bids(space, worker)
        turns = turns_in_sweep(bids, len(cells))
        for turn in range(turns * len(round_.temperatures)):
            for k in movers(turn, turns, len(cells)):
                ticket, dice, allowance = draw(round_, number, turn, turns, k)
                bids.plan[k] = _try_move(tile, cells[k], dice, allowance + _ROUNDING, _ANY_PLAN, Bidder(bids, ticket))
            team.wait()
            for k in movers(turn, turns, len(cells)):
                if has_won(bids, turn, k):
                    _, dice, allowance = draw(round_, number, turn, turns, k)
                    _try_move(tile, cells[k], dice, allowance + _ROUNDING, i64(bids.plan[k]), None)
            team.wait()


@worker_kernel
def anneal_slices(
    space: tuple[TileNets, Bids | None],
    slices: Slices,
    chip: Chip,
    nets: Nets,
    xy: Points,
    facing: Floats,
    round_: Round,
) -> None:
    for worker in prange(len(space[0].weight)):
        own = own_nets(space[0], worker)
        while True:
            number = next_tile(own, round_)
            if number >= len(round_.windows):
                break
            cut_nets(own, nets, xy, facing, round_, number)
            tile = _Tile(slices, chip, own, round_.windows[number], round_.listed_at, i64(round_.first[number]))
            _sweep(tile, space[1], worker, round_, number)
