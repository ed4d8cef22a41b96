"""Annealing moves on one tile of an FPGA's slices. Every move leaves the slices legal.

A cell picks a site. It goes there if the slice has a slot for it, and otherwise trades places with a cell there.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.design import NONE, Array
from netlist_io.fpga.primitives import SLICE_SLOTS
from netlist_io.fpga.source import WEIGHTS
from netlist_io.jit import body, f32, i64, kernel, routine, u32, u64
from placer_plugin.legalize.fpga.slices import Slices, free_slot, sit
from placer_plugin.quad import Quad, lane, larger, load, splat, store, total, where_at_least
from placer_plugin.refine.nets import EXPONENTIAL, measure, next_random

_X, _Y = WEIGHTS
_PARTNERS = 6  # slots that are tried for a trade
_STEPS = np.array([(1, 0), (-1, 0)] * 3 + [(0, 1), (0, -1)] * 2 + [(1, 1), (1, -1), (-1, 1), (-1, -1), (2, 0), (-2, 0)])


class SliceTile(NamedTuple):
    slices: Slices  # the whole device's; a tile changes only its own sites
    window: Array  # left, bottom, right, top; half-open
    grid: Array
    site_at: Array  # (sites, 2)
    site_xy: Array  # (sites, 4) quads, weighted
    open_to: Array
    room: Array  # (sites, 2)
    cells: Array
    local: Array  # each of the design's cells' index in its tile, or NONE if it never moves
    # As in `moves.Tile`:
    link_start: Array
    links: Array
    pin_start: Array
    pins: Array
    extremes: Array
    weight: Array


@body
def _others(tile: SliceTile, link: int) -> Quad:
    """The box around a net's pins but this one."""
    net, first = tile.links[link, 0], load(tile.extremes, 8 * tile.links[link, 0])
    return where_at_least(load(tile.pins, 4 * tile.links[link, 1]), first, load(tile.extremes, 8 * net + 4), first)


@body
def _estimate(tile: SliceTile, cell: int, site: int) -> float:
    """The change in wirelength if the cell alone went to the site."""
    change, goal, k = splat(0), load(tile.site_xy, 4 * site), u64(tile.local[cell])
    for link in range(tile.link_start[k], tile.link_start[k + u64(1)]):
        net = tile.links[link, 0]
        change = change + (larger(_others(tile, link), goal) - load(tile.extremes, 8 * net)) * tile.weight[net]
    return total(change)


@routine
def _move_pins(tile: SliceTile, cell: int, site: int) -> float:
    change, k = splat(0), u64(tile.local[cell])
    for link in range(tile.link_start[k], tile.link_start[k + u64(1)]):
        store(tile.pins, 4 * tile.links[link, 1], load(tile.site_xy, 4 * site))
        change = change + measure(tile, tile.links[link, 0]) * tile.weight[tile.links[link, 0]]
    return total(change)


@body
def _target(tile: SliceTile, cell: int, dice: int) -> int:
    """A site next to the cell's own, or now and then the nearest one in the box of one of its nets; or NONE."""
    here, k = tile.slices.site[cell], u64(tile.local[cell])
    x, y, links = tile.site_at[here, 0], tile.site_at[here, 1], i64(tile.link_start[k + u64(1)] - tile.link_start[k])
    step_x, step_y = _STEPS[dice & 15, 0], _STEPS[dice & 15, 1]
    if (dice >> 4) & 3 == 0 and links:
        box = _others(tile, tile.link_start[k] + u32(((dice >> 6) & 255) * links >> 8))
        near_x = min(max(x * _X, -lane(box, 2)), lane(box, 0)) / _X
        near_y = min(max(y * _Y, -lane(box, 3)), lane(box, 1)) / _Y
        near_x = i64(min(max(near_x, tile.window[0]), tile.window[2] - 1) + 0.5)
        near_y = i64(min(max(near_y, tile.window[1]), tile.window[3] - 1) + 0.5)
        if near_x != x or near_y != y:
            x, y = near_x - step_x * ((dice >> 14) & 1), near_y - step_y * ((dice >> 14) & 1)
    x, y = x + step_x, y + step_y
    for _ in range(3):  # Columns of other sites are stepped over.
        if not (tile.window[0] <= x < tile.window[2] and tile.window[1] <= y < tile.window[3]):
            return NONE
        site = tile.grid[x, y]
        if site != NONE and tile.slices.is_slice[site]:
            return site if site != here and tile.open_to[tile.slices.region[cell], site] else NONE
        x += 1 if step_x > 0 else -1
    return NONE


@routine
def _trade(tile: SliceTile, cell: int, other: int, allowance: float) -> bool:
    slices, plane = tile.slices, tile.slices.plane[cell]
    here, my_slot, there, their_slot = slices.site[cell], slices.slot[cell], slices.site[other], slices.slot[other]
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
    slices.owner[here, plane, my_slot], slices.owner[there, plane, their_slot] = cell, other
    return False


@body
def _try_move(tile: SliceTile, cell: int, dice: int, allowance: float) -> None:
    there = _target(tile, cell, dice)
    if there == NONE:
        return
    change = _estimate(tile, cell, there)
    if change > allowance:  # A trade that pays has one partner that gains. It is found when that one's turn comes.
        return
    slices, plane, here = tile.slices, tile.slices.plane[cell], tile.slices.site[cell]
    slot = free_slot(slices, there, cell)[0] if tile.room[there, plane] > 0 else NONE
    if slot != NONE:
        slices.owner[here, plane, slices.slot[cell]] = NONE
        tile.room[here, plane] += 1
        tile.room[there, plane] -= 1
        sit(slices, cell, there, slot)
        _move_pins(tile, cell, there)
        return
    for k in range(_PARTNERS):
        other = slices.owner[there, plane, ((dice >> 15) + 5 * k) % SLICE_SLOTS]
        willing = other != NONE and tile.local[other] != NONE and tile.open_to[slices.region[other], here]
        if willing and change + _estimate(tile, other, here) <= allowance and _trade(tile, cell, other, allowance):
            return


@kernel
def sweep(tile: SliceTile, sweeps: int, hot: float, cold: float, seed: int) -> None:
    for net in range(len(tile.weight)):
        measure(tile, u32(net))
    state = u64(seed)
    for done in range(sweeps):
        temperature = f32(hot + (cold - hot) * (done + 1) / sweeps)
        for cell in tile.cells:
            state = next_random(state)
            _try_move(tile, cell, i64(state >> u64(32)), temperature * EXPONENTIAL[state >> u64(54)] + f32(1e-4))
