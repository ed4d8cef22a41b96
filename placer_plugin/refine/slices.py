"""Detailed placement on an FPGA: annealing LUTs and flip-flops among slices, in rounds over shifting tiles."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from netlist_io.design import NONE, Array
from netlist_io.fpga.primitives import FF, SLICE_SLOTS
from netlist_io.fpga.source import WEIGHTS
from netlist_io.geometry import starts
from placer_plugin.legalize.fpga.seating import Seating
from placer_plugin.legalize.fpga.slices import slices_of
from placer_plugin.refine.nets import cooling, cut_nets, nets_of
from placer_plugin.refine.slice_moves import SliceTile, sweep

_TILE = np.array([22, 13])  # sites
_HEAT = 0.8  # the first temperature, in sites
_HOT_CLAIM = 1.1


def refine_slices(
    seating: Seating,
    moves: int,
    seed: int,
    threads: int,
    *,
    claim: Array | None = None,
    warmth: float = 1.0,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Shorten the wires of a full seating. Where cells have a `claim` above their area, slices get no fuller."""
    design, device, random = seating.design, seating.source.device, np.random.default_rng(seed)
    slices, placement = slices_of(seating), seating.placement(design.given.xy)
    mobile = (seating.source.resource <= FF) & ~design.fixed & (design.constraints.group == NONE)
    cells, nets, scratch = np.flatnonzero(mobile), nets_of(design, placement), threading.local()
    xy, facing = (placement.xy * WEIGHTS).astype(np.float32), np.ones((design.cells, 4), np.float32)
    local, room = np.full(design.cells, NONE, np.int32), _room(seating, cells, claim)
    site_xy = np.hstack([device.xy * WEIGHTS, -device.xy * WEIGHTS]).astype(np.float32)

    def run_tile(own: Array, window: Array, schedule: tuple[int, float, float], tile_seed: int) -> None:
        if not hasattr(scratch, "arrays"):
            scratch.arrays = [np.full(count, -1, np.int32) for count in (design.cells, len(nets.weight))]
        link_start, links, pin_start, pins, _, weight = cut_nets(nets, xy, facing, own, *scratch.arrays)
        local[own] = np.arange(len(own))
        extremes = np.zeros((len(weight), 2, 4), np.float32)
        tile = SliceTile(
            slices, window, device.grid, device.xy, site_xy, seating.search.open_to, room, own, local,
            link_start, links, pin_start, pins, extremes, weight,
        )  # fmt: skip
        sweep(tile, *schedule, tile_seed)

    rounds = cooling(moves, warmth * _HEAT) if len(cells) else []
    with ThreadPoolExecutor(threads) as pool:
        for done, schedule in enumerate(rounds, 1):
            shift, at = random.integers(_TILE), device.xy[seating.site[cells]]
            xy[cells], corner = at * WEIGHTS, (at + shift) // _TILE
            key = corner[:, 0] * device.height + corner[:, 1]
            order = np.argsort(key * len(device.xy) + seating.site[cells], kind="stable")
            first = starts(np.unique(key[order], return_counts=True)[1])
            low = corner[order[first[:-1]]] * _TILE - shift
            windows = np.hstack([low.clip(0), np.minimum(low + _TILE, [device.width, device.height])])
            seeds = random.integers(2**62, size=len(windows))
            list(pool.map(run_tile, np.split(cells[order], first[1:-1]), windows, [schedule] * len(windows), seeds))
            progress(done / len(rounds))


def _room(seating: Seating, cells: Array, claim: Array | None) -> Array:
    """(sites, 2): how many more LUTs and flip-flops each may take. In a hot spot, up to its neighbourhood's mean."""
    from scipy import ndimage

    device, plane = seating.source.device, seating.source.resource[cells]
    room = np.full((len(device.xy), 2), 2 * SLICE_SLOTS, np.int32)

    def around(sites: Array, values: Array | float) -> Array:
        grid = np.zeros(device.grid.shape)
        np.add.at(grid, tuple(device.xy[sites].T), values)
        return ndimage.uniform_filter(grid, 3)[*device.xy.T]

    if claim is not None:
        slices = around(np.flatnonzero(device.slots[:, FF]), 1) + 1e-9
        hot = around(seating.site[cells], claim[cells] - _HOT_CLAIM) > 1e-9
        for k in range(2):
            sites = seating.site[cells[plane == k]]
            room[hot, k] = (np.ceil(around(sites, 1) / slices - 1e-6) - np.bincount(sites, minlength=len(room))).clip(
                0
            )[hot]
    return room
