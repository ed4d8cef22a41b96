"""Detailed placement on an FPGA: annealing LUTs and flip-flops among slices, in rounds over shifting tiles."""

from collections.abc import Callable
from functools import partial

import numpy as np

from netlist_io.design import NONE, Array
from netlist_io.fpga.primitives import FF, SLICE_SLOTS
from netlist_io.fpga.source import WEIGHTS
from placer_plugin.devices import Device
from placer_plugin.legalize.fpga.seating import Seating
from placer_plugin.legalize.fpga.slices import slices_of
from placer_plugin.refine.nets import largest_tile, nets_of, room_for_nets
from placer_plugin.refine.rounds import cooling, plan_round
from placer_plugin.refine.slice_moves import Chip, anneal_slices

_TILE, _GPU_TILE = np.array([22, 13]), np.array([8, 5])  # sites
_HEAT = 0.8  # the first temperature, in sites
_HOT_CLAIM = 1.1


def refine_slices(
    seating: Seating,
    moves: int,
    seed: int,
    device: Device,
    *,
    claim: Array | None = None,
    warmth: float = 1.0,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Shorten the wires of a full seating. Where cells have a `claim` above their area, slices get no fuller."""
    design, part, random = seating.design, seating.source.device, np.random.default_rng(seed)
    placement, size = seating.placement(design.given.xy), _GPU_TILE if device.is_gpu else _TILE
    mobile = (seating.source.resource <= FF) & ~design.fixed & (design.constraints.group == NONE)
    cells, nets = np.flatnonzero(mobile), nets_of(design, placement)
    xy, links = (placement.xy * WEIGHTS).astype(np.float32), np.diff(nets.cell_start)
    site_xy = np.hstack([part.xy * WEIGHTS, -part.xy * WEIGHTS]).astype(np.float32)
    chip = Chip(part.grid, part.xy, site_xy, seating.search.open_to, _room(seating, cells, claim))
    slices, chip, nets, facing = device.put((slices_of(seating), chip, nets, np.ones((design.cells, 4), np.float32)))
    rounds = cooling(moves, warmth * _HEAT) if len(cells) else []
    for done, temperatures in enumerate(rounds, 1):
        shift, by_site = random.integers(size), cells[np.argsort(seating.site[cells], kind="stable")]
        at = part.xy[seating.site[by_site]]
        xy[by_site], corner = at * WEIGHTS, (at + shift) // size
        first, tile = np.unique(corner @ [part.height + 1, 1], return_index=True, return_inverse=True)[1:]
        low = corner[first] * size - shift
        windows = np.hstack([low.clip(0), np.minimum(low + size, [part.width, part.height])])
        round_ = plan_round(windows, by_site, tile, design.cells, temperatures, random)
        space = partial(room_for_nets, *largest_tile(links, round_))
        device.share_out(anneal_slices, len(windows), space, slices, chip, nets, xy, facing, round_)
        seating.site[:], seating.slot[:] = slices.site.cpu().numpy(), slices.slot.cpu().numpy()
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
