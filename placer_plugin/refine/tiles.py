"""Cutting a tile out of a legal placement, annealing it, and putting it back.

A tile sees the cells outside it where they were when the round began. Tiles are therefore independent,
fit a core's cache, and give the same result on any number of threads.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.design import Array
from netlist_io.jit import body, f32, i64, kernel, u32, u64
from placer_plugin.quad import larger, load, point, splat, store
from placer_plugin.refine.moves import FAR, GAP, MOST_MOVED, ROW_REACH, WALL, Tile, measure, try_move

LANE = 2**32  # A site's key is its lane times this, plus its number in the lane.
_EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024).astype(np.float32)


class Nets(NamedTuple):
    """Pin offsets are from the cell's lower-left corner."""

    start: Array
    pin_cell: Array
    pin_offset: Array
    weight: Array
    cell_start: Array  # into `cell_nets`
    cell_nets: Array  # each cell's distinct nets


class Layout(NamedTuple):
    """Cells on lanes of one site size. A lane is all the sites at one y that share a grid."""

    pitch: np.float32
    lane_xy: Array  # (lanes, 2): where site 0 lies
    segment_key: Array  # ascending
    segment_sites: Array
    cell: Array  # the design's index of each cell on these lanes
    key: Array  # ascending
    width: Array
    xy: Array  # (all of the design's cells, 2)


@body
def _paint(owner: Array, row_start: int, columns: int, column: int, sites: int, value: int) -> None:
    for site in range(max(column, 0), min(column + sites, columns)):
        owner[row_start + site] = value


@kernel
def _cut_sites(layout: Layout, lane: int, lanes: int, column: int, columns: int, owner: Array, found: Array) -> int:
    """Fill in `owner`, and list the rank, site and row of each cell that lies wholly inside. Returns how many."""
    count = 0
    for row in range(ROW_REACH, ROW_REACH + lanes):
        key, row_start = (lane + row - ROW_REACH) * LANE + column, row * (columns + 2) + 1
        first = max(i64(np.searchsorted(layout.segment_key, key)) - 1, 0)
        for k in range(first, np.searchsorted(layout.segment_key, key + columns)):
            _paint(owner, row_start, columns, layout.segment_key[k] - key, layout.segment_sites[k], GAP)
        for k in range(max(i64(np.searchsorted(layout.key, key)) - 1, 0), np.searchsorted(layout.key, key + columns)):
            inside = key <= layout.key[k] <= key + columns - layout.width[k]
            _paint(owner, row_start, columns, layout.key[k] - key, layout.width[k], count if inside else WALL)
            if inside:
                found[0, count], found[1, count], found[2, count] = k, row_start + layout.key[k] - key, row
                count += 1
    return count


@kernel
def _cut_nets(nets: Nets, xy: Array, cells: Array, local_cell: Array, local_net: Array) -> tuple[Array, ...]:
    """The netlist part of a `Tile`. Both `local_` arrays are scratch, all -1 before and after."""
    link_start = np.zeros(len(cells) + 1, np.uint32)
    for k in range(len(cells)):
        local_cell[cells[k]] = k
        link_start[k + 1] = link_start[k] + nets.cell_start[cells[k] + 1] - nets.cell_start[cells[k]]
    most = i64(link_start[-1])
    links, next_link, met = np.zeros((most, 2), np.uint32), link_start.copy(), np.zeros(most, np.uint32)
    pin_start, weight = np.zeros(most + 1, np.uint32), np.zeros(most, np.float32)
    pins, count, used = np.empty((2 * most, 4), np.float32), 0, 0
    for cell in cells:
        for net in nets.cell_nets[nets.cell_start[cell] : nets.cell_start[cell + 1]]:
            if local_net[net] >= 0:
                continue
            local_net[net], met[count], weight[count] = count, net, nets.weight[net]
            outside = used
            store(pins, 4 * outside, splat(FAR))
            used += 1
            for pin in range(nets.start[net], nets.start[net + 1]):
                k, slot = local_cell[nets.pin_cell[pin]], outside
                if k >= 0 and next_link[k] > link_start[k] and links[next_link[k] - 1, 0] == count:
                    slot = i64(links[next_link[k] - 1, 1])  # A cell's pins on one net merge into their box.
                elif k >= 0:
                    slot, links[next_link[k], 0], links[next_link[k], 1] = used, count, used
                    store(pins, 4 * slot, splat(FAR))
                    next_link[k] += 1
                    used += 1
                at = point(xy, nets.pin_cell[pin]) + point(nets.pin_offset, pin)
                store(pins, 4 * slot, larger(load(pins, 4 * slot), at))
            count += 1
            pin_start[count] = used
    for cell in cells:
        local_cell[cell] = -1
    for net in met[:count]:
        local_net[net] = -1
    return link_start, links, pin_start[: count + 1], pins, weight[:count]


@kernel
def _sweep(tile: Tile, sweeps: int, span: int, hot: float, cold: float, seed: int) -> None:
    for net in range(len(tile.weight)):
        measure(tile, u32(net))
    state = u64(seed)
    for sweep in range(sweeps):
        temperature = f32(hot + (cold - hot) * (sweep + 1) / sweeps)
        for cell in range(len(tile.site)):
            state = state * u64(6364136223846793005) + u64(1442695040888963407)
            allowance = temperature * _EXPONENTIAL[state >> u64(54)]
            try_move(tile, cell, i64(state >> u64(32)), span, allowance)


def anneal_tile(
    layout: Layout,
    nets: Nets,
    window: Array,
    schedule: tuple[int, int, float, float, int],
    scratch: tuple[Array, Array, Array],
    new_key: Array,
) -> None:
    """Anneal the cells inside `window` (first lane, lanes, first column, columns) and write their `new_key`."""
    lane, lanes, column, columns = window
    stride, (found, local_cell, local_net) = columns + 2, scratch
    owner = np.full((lanes + 2 * ROW_REACH) * stride, WALL, np.int32)
    count = _cut_sites(layout, lane, lanes, column, columns, owner, found)
    rank, site, row = found[:, :count]
    link_start, links, pin_start, pins, weight = _cut_nets(nets, layout.xy, layout.cell[rank], local_cell, local_net)
    origin = layout.lane_xy.take(np.arange(lane - ROW_REACH, lane + lanes + ROW_REACH), axis=0, mode="clip")
    tile = Tile(
        stride=stride,
        pitch=layout.pitch,
        row_origin=np.hstack([origin, -origin]),
        owner=owner,
        site=site,
        row=row,
        width=layout.width[rank],
        link_start=link_start,
        links=links,
        pin_start=pin_start,
        pins=pins,
        extremes=np.zeros((len(weight), 2, 4), np.float32),
        weight=weight,
        moved=np.zeros(MOST_MOVED, np.int32),
    )
    _sweep(tile, *schedule)
    new_key[rank] = (lane + row - ROW_REACH) * LANE + column + site - row * stride - 1
