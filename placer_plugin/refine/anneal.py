"""Detailed placement: low-temperature annealing of standard cells, in rounds over shifting tiles."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse

from netlist_io.design import TOLERANCE, Array, Design, Rows
from netlist_io.geometry import overlaps, starts
from netlist_io.sites import sites_needed
from placer_plugin.legalize import segments_around_macros
from placer_plugin.refine.tiles import LANE, Layout, Nets, anneal_tile

_MOVES, _LEAST_TOTAL_MOVES = 400, 4e6
_LARGEST_NET = 300  # pins; a local move hardly ever changes a larger net's box
_CELLS_PER_TILE = 2000
_MOVES_PER_ROUND = 25  # for each cell
_HEAT = 0.5  # the first temperature, in mean cell sides
_SPAN = 1.5  # how far a cell jumps along a row, in mean cell sides
_COLD = 0.2  # the last round's temperature, as a share of the first; that round cools to zero


def default_moves(design: Design) -> int:
    """Tries for each cell. A small design gets more, as they cost next to nothing."""
    return int(np.clip(_LEAST_TOTAL_MOVES / design.cells, _MOVES, 8 * _MOVES))


def refine(
    design: Design,
    xy: Array,
    moves: int,
    seed: int,
    threads: int,
    *,
    density: float = 1.0,
    progress: Callable[[float], None] = lambda _: None,
) -> Array:
    """Shorten the wires of the legal corners `xy` with `moves` tries for each standard cell."""
    xy, segments = xy.copy(), segments_around_macros(design, xy)
    cells = np.flatnonzero(~design.fixed & ~design.macro)
    corners = xy[cells][:, [0, 1, 0, 1]] + np.array([2, 2, 4, 4]) * TOLERANCE
    home = overlaps(corners, segments.boxes, most=1)[1]
    # Cells move only among sites of one kind, where they keep their width in sites.
    site_sizes = np.column_stack([segments.pitch, segments.height, segments.resource])
    kind = np.unique(site_sizes, axis=0, return_inverse=True)[1].ravel()
    nets, random = _nets(design), np.random.default_rng(seed)
    with ThreadPoolExecutor(threads) as pool:
        for k in np.unique(kind[home]):
            own = kind[home] == k
            annealer = _Annealer(design, nets, xy, segments[kind == k], cells[own], np.cumsum(kind == k)[home[own]] - 1)
            annealer.reserve(design.constraints.inflation[cells[own]] / density)
            rounds = -(-moves // _MOVES_PER_ROUND)
            heat = np.append(_HEAT * (moves / 400) ** 0.25 * np.geomspace(1, _COLD, rounds), 0)
            for done in range(rounds):
                annealer.run_round(pool, random, moves // rounds, heat[done], heat[done + 1])
                progress((done + 1) / rounds)
            xy[annealer.cells] = annealer.corners()
    return xy


def _nets(design: Design) -> Nets:
    degree = np.diff(design.net_start)
    kept = (degree > 1) & (degree <= _LARGEST_NET) & (design.net_weight > 0)
    start, pins = starts(degree[kept]), kept[design.pin_net]
    placement = design.placed(np.zeros((design.cells, 2)))
    offset = design.turned_pin_offsets(placement) + (design.centres(placement) - placement.xy)[design.pin_cell]
    links = np.ones(start[-1], bool), design.pin_cell[pins], start
    by_cell = sparse.csr_array(links, (kept.sum(), design.cells)).tocsc()
    by_cell.sum_duplicates()
    return Nets(
        start=start,
        pin_cell=design.pin_cell[pins].astype(np.uint32),
        pin_offset=offset[pins].astype(np.float32),
        weight=design.relative_net_weight[kept].astype(np.float32),
        cell_start=by_cell.indptr.astype(np.int32),
        cell_nets=by_cell.indices.astype(np.uint32),
    )


class _Annealer:
    """The cells on segments of one site size."""

    def __init__(self, design: Design, nets: Nets, xy: Array, segments: Rows, cells: Array, home: Array) -> None:
        self.cells, self._nets, self._origin = cells, nets, design.core[:2]
        self._pitch, height = segments.pitch[0], segments.height[0]
        column = np.floor((segments.x - self._origin[0] + TOLERANCE / 2) / self._pitch).astype(np.int64)
        phase = segments.x - column * self._pitch
        grids = np.column_stack([segments.y, phase.round(7)])
        _, first, lane = np.unique(grids, axis=0, return_index=True, return_inverse=True)
        self._lane_xy = np.column_stack([phase, segments.y])[first]
        segment_key = lane.ravel() * LANE + column
        self._segments = np.sort(segment_key), segments.sites[np.argsort(segment_key)]
        self._key = segment_key[home] + np.rint((xy[cells, 0] - segments.x[home]) / self._pitch).astype(np.int64)
        self._width = np.maximum(sites_needed(design.size[cells, 0], self._pitch), 1).astype(np.int32)
        self._xy = (xy - self._origin).astype(np.float32)
        self._side = (self._width.mean() * self._pitch * height) ** 0.5
        lanes = int(min(len(first), max(_CELLS_PER_TILE**0.5 * self._side / height, 4)))
        self._tile = np.array([lanes, int(_CELLS_PER_TILE * self._width.mean() / lanes)])
        self._scratch = threading.local()

    def reserve(self, inflation: Array) -> None:
        """Let inflated cells carry the gap on their right with them, or annealing would close it."""
        first, sites = self._segments
        edges = np.sort(np.concatenate([self._key, first + sites]))
        room = edges[np.searchsorted(edges, self._key, "right")] - self._key
        # Many cells have no gap beside them, so the others may keep twice their share.
        wanted = np.ceil(self._width * (2 * inflation - 1))
        self._width = np.clip(wanted, self._width, room).astype(np.int32)

    def corners(self) -> Array:
        xy = self._lane_xy[self._key // LANE]
        xy[:, 0] += self._key % LANE * self._pitch
        return xy

    def run_round(
        self, pool: ThreadPoolExecutor, random: np.random.Generator, sweeps: int, hot: float, cold: float
    ) -> None:
        order = np.argsort(self._key)
        self.cells, self._key, self._width = self.cells[order], self._key[order], self._width[order]
        self._xy[self.cells] = self.corners() - self._origin
        lane_xy = (self._lane_xy - self._origin).astype(np.float32)
        layout = Layout(np.float32(self._pitch), lane_xy, *self._segments, self.cells, self._key, self._width, self._xy)
        windows, new_key = self._windows(random), self._key.copy()
        span = max(round(_SPAN * self._side / self._pitch), 2)
        schedules = [
            (sweeps, span, hot * self._side, cold * self._side, s) for s in random.integers(2**62, size=len(windows))
        ]
        list(pool.map(partial(self._run_tile, layout, new_key), windows, schedules))
        self._key = new_key

    def _windows(self, random: np.random.Generator) -> Array:
        """The tiles of a randomly shifted grid that hold any cell, fullest first."""
        lane, column = np.divmod(self._key, LANE)
        extent = np.array([len(self._lane_xy), (self._segments[0] % LANE + self._segments[1]).max()])
        shift = random.integers(self._tile) * (extent > self._tile)
        tile = (lane + shift[0]) // self._tile[0] * LANE + (column + shift[1]) // self._tile[1]
        tiles, cells = np.unique(tile, return_counts=True)
        corner = np.column_stack(np.divmod(tiles[np.argsort(-cells, kind="stable")], LANE)) * self._tile - shift
        low, high = np.maximum(corner, 0), np.minimum(corner + self._tile, extent)
        return np.column_stack([low, high - low])[:, [0, 2, 1, 3]]

    def _run_tile(
        self, layout: Layout, new_key: Array, window: Array, schedule: tuple[int, int, float, float, int]
    ) -> None:
        if not hasattr(self._scratch, "arrays"):
            local = (np.full(count, -1, np.int32) for count in (len(self._xy), len(self._nets.weight)))
            self._scratch.arrays = np.empty((3, len(self.cells)), np.int32), *local
        anneal_tile(layout, self._nets, window, schedule, self._scratch.arrays, new_key)
