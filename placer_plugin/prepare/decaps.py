"""Putting the decaps that filled an earlier placement's gaps into those of the new one."""

from dataclasses import replace

import numpy as np

from netlist_io.arrays import Floats, Indices, Points
from netlist_io.design import NONE, SOFT, Design, Placement, Rows
from netlist_io.errors import PlacementError
from netlist_io.geometry import starts
from netlist_io.netlist import distinct
from netlist_io.sites import row_under, sites_needed
from netlist_io.zones import Zones, free_zones
from placer_plugin.legalize import close_one_site_gaps, on_rows
from placer_plugin.legalize.abacus import pack
from placer_plugin.prepare.clearance import with_clearances


def insert_decaps(design: Design, placement: Placement) -> Placement:
    """The widest go first, spread evenly over the gaps that take them. If those are too few, cells slide to make more.

    The decaps keep their order from the bottom up, so each stays at about its height.
    """
    rules = design.constraints
    xy = placement.xy.copy()
    decap = rules.fills_gap & ~design.fixed
    anchored = ~design.fixed & ~decap & (design.macro | design.shuns_straps | rules.halo.any(1))
    room = design.with_fixed(anchored, placement)
    room = replace(room, blockage_density=np.where(room.blockage_density == SOFT, 1, room.blockage_density))
    room = with_clearances(room, padding=0).design
    zones = free_zones(room, room.obstacles)
    assigned = ~room.fixed & ~decap
    decaps = np.flatnonzero(decap)
    decaps = decaps[np.lexsort((*xy[decaps].T, -design.size[decaps, 0]))]
    width_rank = np.unique(-design.size[decaps, 0], return_inverse=True)[1]
    first, sort = distinct(width_rank, rules.resource[decaps], rules.region[decaps])
    for k in range(len(first)):
        _insert_alike(room, zones, xy, np.flatnonzero(assigned), decaps[sort == k])
        assigned[decaps[sort == k]] = True
    if not rules.one_site_gaps:
        xy = close_one_site_gaps(room, xy)
    return replace(on_rows(room, xy, placement.orientation), xy=xy)


def _insert_alike(design: Design, zones: Zones, xy: Points, assigned: Indices, decaps: Indices) -> None:
    """Write into `xy` the corners of decaps of one size, and of the `assigned` cells that make way."""
    segments = zones.segments
    rules = design.constraints
    is_open = zones.open_to(rules.region[decaps[0]]) & (segments.resource == rules.resource[decaps[0]])
    needed = sites_needed(design.size[decaps[0], 0], segments.pitch)
    home = row_under(segments, xy[assigned])
    gap_home, gap_x, gap_sites = _gaps(segments, home, xy[assigned, 0], design.size[assigned, 0])
    holds = gap_sites // needed[gap_home] * is_open[gap_home]
    if (lacking := len(decaps) - holds.sum()) > 0:
        # A gap that is nearly wide enough for one more needs least sliding, if its segment has the sites to spare.
        scraps = gap_sites % needed[gap_home]
        more = np.bincount(gap_home, scraps, len(segments)) // needed * is_open
        by_segment = np.lexsort((-scraps, gap_home))
        rank = np.arange(len(scraps)) - np.searchsorted(gap_home, gap_home[by_segment])
        widened = by_segment[rank < more[gap_home[by_segment]]]
        if len(widened) < lacking:
            cause = f"no gap is left for {lacking - len(widened):,} decaps such as {design.cell_names[decaps[0]]!r}"
            raise PlacementError(f"{design.name}: {cause}; take the decaps out, and put them in after placing")
        holds[widened[np.argsort(-scraps[widened], kind="stable")[:lacking]]] += 1
    first_place = starts(holds)
    place = np.arange(len(decaps)) * int(first_place[-1]) // len(decaps)
    gap = np.searchsorted(first_place, place, "right") - 1
    pitch = segments.pitch[gap_home[gap]]
    width = needed[gap_home[gap]]
    overhang = np.maximum(holds[gap] * width - gap_sites[gap], 0)
    xy[decaps, 0] = gap_x[gap] + ((place - first_place[gap]) * width - overhang // 2) * pitch
    xy[decaps, 1] = segments.y[gap_home[gap]]
    if lacking > 0:
        cells = np.append(assigned, decaps)
        home = np.append(home, gap_home[gap])
        order = np.argsort(xy[cells, 0] + design.size[cells, 0] / 2, kind="stable")
        xy[cells[order]] = pack(segments, xy[cells[order]], design.size[cells[order]], home[order])


def _gaps(segments: Rows, home: Indices, x: Floats, width: Floats) -> tuple[Indices, Floats, Indices]:
    """The segment, left edge and sites of the gap before each cell and at each segment's end, in order."""
    assert (home != NONE).all()
    every = np.arange(len(segments))
    site = np.rint((x - segments.x[home]) / segments.pitch[home]).astype(np.int64)
    end = site + np.maximum(sites_needed(width, segments.pitch[home]), 1)
    owner = np.append(home, every)
    left = np.append(end, np.zeros_like(every))
    right = np.append(site, segments.sites)
    left = left[np.lexsort((left, owner))]
    right = right[np.lexsort((right, owner))]
    owner = np.sort(owner)
    return owner, segments.x[owner] + left * segments.pitch[owner], right - left
