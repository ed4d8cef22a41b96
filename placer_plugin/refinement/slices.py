"""Detailed placement on an FPGA: annealing LUTs and flip-flops among slices, in rounds over shifting tiles."""

from functools import partial

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Integers
from netlist_io.design import NONE
from netlist_io.fpga.packing import WEIGHTS
from netlist_io.fpga.primitives import FF, SLICE_SLOTS
from placer_plugin.legalize.fpga.assignment import SiteAssignment
from placer_plugin.legalize.fpga.slices import slices_of
from placer_plugin.refinement.nets import largest_tile, nets_of
from placer_plugin.refinement.rounds import Annealing, cooling, plan_round
from placer_plugin.refinement.slice_moves import Chip, anneal_slices, room_for_slices

# sites
_TILE = np.array([22, 13])
_GPU_TILE = np.array([11, 7])
_HEAT = 0.8  # the first temperature, in sites
_HOT_INFLATION = 1.1


def refine_slices(assignment: SiteAssignment, how: Annealing) -> None:
    """Shorten the wires of a full assignment. Where cells are inflated, slices get no fuller."""
    device = how.device
    design = assignment.design
    part = assignment.packing.fabric
    random = np.random.default_rng(how.seed)
    placement = assignment.placement(design.given.xy)
    size = _GPU_TILE if device.is_gpu else _TILE
    mobile = (assignment.packing.resource <= FF) & ~design.fixed & (design.constraints.group == NONE)
    cells = np.flatnonzero(mobile)
    nets = nets_of(design, placement)
    xy = device.floats(placement.xy * WEIGHTS)
    links, movable, site_at = device.put((np.diff(nets.cell_start), cells, part.xy.astype(np.int64)))
    site_xy = np.hstack([part.xy * WEIGHTS, -part.xy * WEIGHTS]).astype(np.float32)
    chip = Chip(part.grid, part.xy, site_xy, assignment.search.open_to, _room(assignment, cells, how.inflation))
    slices, chip, nets, facing = device.put((slices_of(assignment), chip, nets, np.ones((design.cells, 4), np.float32)))
    rounds = cooling(how, how.warmth * _HEAT) if len(cells) else []
    for done, temperatures in enumerate(rounds, 1):
        shift = random.integers(size)
        by_site = movable[device.xp.argsort(slices.site[movable], stable=True)]
        site = slices.site[by_site]
        xy[by_site] = chip.site_xy[site][:, :2]
        corner = (site_at[site] + device.put(shift)) // device.put(size)
        windows_of = partial(_windows, size=size, shift=shift, extent=(part.width, part.height))
        code = corner[:, 0] * (part.height + 1) + corner[:, 1]
        round_ = plan_round(device, by_site, code, windows_of, design.cells, temperatures, random)
        space = partial(room_for_slices, device, int(size.prod()), *largest_tile(device, links, round_))
        device.share_out(anneal_slices, len(round_.windows), space, slices, chip, nets, xy, facing, round_)
        how.progress(done / len(rounds))
    assignment.site[:] = device.fetch(slices.site)
    assignment.slot[:] = device.fetch(slices.slot)


def _windows(codes: Integers, size: Integers, shift: Integers, extent: tuple[int, int]) -> Integers:
    low = np.column_stack(np.divmod(codes, extent[1] + 1)) * size - shift
    return np.hstack([low.clip(0), np.minimum(low + size, extent)])


def _room(assignment: SiteAssignment, cells: Indices, inflation: Floats | None) -> Integers:
    """(sites, 2): how many more LUTs and flip-flops each may take. In a hot spot, up to its neighbourhood's mean."""
    from scipy import ndimage

    device = assignment.packing.fabric
    plane = assignment.packing.resource[cells]
    room = np.full((len(device.xy), 2), 2 * SLICE_SLOTS, np.int32)

    def around(sites: Integers, values: Floats | float) -> Boxes:
        grid = np.zeros(device.grid.shape)
        np.add.at(grid, tuple(device.xy[sites].T), values)
        return ndimage.uniform_filter(grid, 3)[*device.xy.T]

    if inflation is not None:
        slices = around(np.flatnonzero(device.slots[:, FF]), 1) + 1e-9
        hot = around(assignment.site[cells], inflation[cells] - _HOT_INFLATION) > 1e-9
        for k in range(2):
            sites = assignment.site[cells[plane == k]]
            room[hot, k] = (np.ceil(around(sites, 1) / slices - 1e-6) - np.bincount(sites, minlength=len(room))).clip(
                0
            )[hot]
    return room
