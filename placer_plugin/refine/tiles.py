"""Cutting a tile out of a legal placement, annealing it, and putting it back.

A tile sees the cells outside it where they were when the round began. Tiles are therefore independent,
fit a core's cache, and give the same result on any number of threads.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.design import Array
from netlist_io.jit import body, f32, i64, kernel, u32, u64
from placer_plugin.refine.moves import GAP, MOST_MOVED, ROW_REACH, WALL, Tile, try_move
from placer_plugin.refine.nets import EXPONENTIAL, Nets, cut_nets, measure, next_random

LANE = 2**32  # A site's key is its lane times this, plus its number in the lane.
_CLAIM_STEPS = 16  # to a site


class Layout(NamedTuple):
    """Cells on lanes of one site size. A lane is all the sites at one y that share a grid."""

    pitch: np.float32
    lane_xy: Array  # (lanes, 2): where site 0 lies
    segment_key: Array  # ascending
    segment_sites: Array
    cell: Array  # the design's index of each cell on these lanes
    key: Array  # ascending
    width: Array
    lane_upside_down: Array
    may_mirror: Array
    claim: Array | None  # the sites that each asks for, if that is more than its width
    bin_size: tuple[int, int]  # in lanes and sites, for keeping to the claims
    # For all of the design's cells:
    xy: Array  # the centre
    facing: Array  # (cells, 4) quads: -1 in the lanes of x if it is mirrored, and in those of y if upside down


class _Sites(NamedTuple):
    segment_key: Array
    segment_sites: Array
    key: Array
    width: Array


@body
def _paint(owner: Array, row_start: int, columns: int, column: int, sites: int, value: int) -> None:
    for site in range(max(column, 0), min(column + sites, columns)):
        owner[row_start + site] = value


@kernel
def _cut_sites(layout: _Sites, lane: int, lanes: int, column: int, columns: int, owner: Array, found: Array) -> int:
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
def _sweep(tile: Tile, sweeps: int, span: int, hot: float, cold: float, seed: int) -> None:
    for net in range(len(tile.weight)):
        measure(tile, u32(net))
    state = u64(seed)
    for sweep in range(sweeps):
        temperature = f32(hot + (cold - hot) * (sweep + 1) / sweeps)
        for cell in range(len(tile.site)):
            state = next_random(state)
            allowance = temperature * EXPONENTIAL[state >> u64(54)]
            try_move(tile, cell, i64(state >> u64(32)), span, allowance)


def _room(layout: Layout, owner: Array, rank: Array, site: Array) -> tuple[Array, Array, Array]:
    """The bin of each site, the room left in each bin, and each cell's claim. A bin that is too full may stay so."""
    if layout.claim is None:
        return np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.int32)
    row = (np.arange(len(owner)) - ROW_REACH).clip(0) // layout.bin_size[0]
    column = (np.arange(owner.shape[1]) - 1).clip(0) // layout.bin_size[1]
    bins, claim = np.add.outer(row * (column[-1] + 1), column).ravel(), np.rint(layout.claim[rank] * _CLAIM_STEPS)
    room = np.bincount(bins, owner.ravel() != WALL) * _CLAIM_STEPS
    room -= np.bincount(bins[site + layout.width[rank] // 2], claim, len(room))
    return bins.astype(np.uint32), room.clip(0).astype(np.int32), claim.astype(np.int32)


def anneal_tile(
    layout: Layout,
    nets: Nets,
    window: Array,
    schedule: tuple[int, int, float, float, int],
    scratch: tuple[Array, Array, Array],
    new_key: Array,
    mirrored: Array,
) -> None:
    """Anneal the cells inside `window` (first lane, lanes, first column, columns).

    Writes their `new_key`, and whether they were `mirrored` on the way.
    """
    lane, lanes, column, columns = window
    stride, (found, local_cell, local_net) = columns + 2, scratch
    owner = np.full((lanes + 2 * ROW_REACH) * stride, WALL, np.int32)
    count = _cut_sites(
        _Sites(layout.segment_key, layout.segment_sites, layout.key, layout.width),
        lane,
        lanes,
        column,
        columns,
        owner,
        found,
    )
    rank, site, row = found[:, :count]
    link_start, links, pin_start, pins, lean, weight = cut_nets(
        nets, layout.xy, layout.facing, layout.cell[rank], local_cell, local_net
    )
    rows = np.arange(lane - ROW_REACH, lane + lanes + ROW_REACH).clip(0, len(layout.lane_xy) - 1)
    origin, upside_down, may_mirror = layout.lane_xy[rows], layout.lane_upside_down[rows], layout.may_mirror[rank]
    bins, room, claim = _room(layout, owner.reshape(-1, stride), rank, site)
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
        turns=bool(upside_down.any() or may_mirror.any()),
        upside_down=upside_down,
        may_mirror=may_mirror,
        mirrored=np.zeros(count, bool),
        lean=lean,
        crowds=layout.claim is not None,
        bin=bins,
        room=room,
        claim=claim,
    )
    _sweep(tile, *schedule)
    mirrored[rank] = tile.mirrored
    new_key[rank] = (lane + row - ROW_REACH) * LANE + column + site - row * stride - 1
