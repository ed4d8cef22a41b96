"""Seating rigid groups one by one at the nearest free place, and single macros and IO buffers by assignment."""

from typing import NamedTuple

import numpy as np

from netlist_io.design import NONE, Array
from netlist_io.errors import PlacementError
from netlist_io.fpga.primitives import CARRY, IO, LUT, MACROS, RESOURCES
from netlist_io.fpga.source import WEIGHTS
from netlist_io.geometry import ragged_range, starts
from netlist_io.jit import kernel, routine
from placer_plugin.legalize.fpga.seating import Search, Seating
from placer_plugin.scoring import costed_lengths, net_boxes

_PADS = 26  # An IO site's first slots are real pads. Clock buffers keep to the others.
_DISLIKED, _FORBIDDEN = 1e6, 1e12
_LARGEST_NET = 300


class _Members(NamedTuple):
    """Ordered by group, and then from the bottom up."""

    start: Array  # of each group
    level: Array
    resource: Array
    first_slot: Array
    slots: Array
    region: Array
    fixed: Array
    site: Array  # in and out
    slot: Array


@routine
def _seat(members: _Members, group: int, site: int, shift: int, above: Array, free: Array, open_to: Array) -> bool:
    """Give the members their places if the group fits from that site and slot on. `free` has a bit for each slot."""
    for writing in range(2):
        at, level = site, 0
        for k in range(members.start[group], members.start[group + 1]):
            while level < members.level[k] and at != NONE:
                at, level = above[at], level + 1
            slot = members.first_slot[k] + shift
            bits = ((1 << members.slots[k]) - 1) << slot
            if writing:
                members.site[k], members.slot[k] = at, slot
                free[at, members.resource[k]] &= ~bits
            elif members.fixed[k]:
                if at != members.site[k] or slot != members.slot[k]:
                    return False
            elif at == NONE or free[at, members.resource[k]] & bits != bits or not open_to[members.region[k], at]:
                return False
    return True


@kernel
def _seat_groups(members: _Members, wish: Array, span: Array, above: Array, free: Array, search: Search) -> int:
    """Returns the first group that finds no room, or NONE. A group that takes `span` slots may shift by as many."""
    for group in range(len(wish)):
        seated = False
        for step in search.steps:
            x, y = wish[group, 0] + step[0], wish[group, 1] + step[1]
            if 0 <= x < search.grid.shape[0] and 0 <= y < search.grid.shape[1] and search.grid[x, y] != NONE:
                for shift in range(0, 16, span[group]):
                    seated = seated or _seat(members, group, search.grid[x, y], shift, above, free, search.open_to)
            if seated:
                break
        if not seated:
            return group
    return NONE


def place_groups(seating: Seating, xy: Array, *, shun_regions: bool = False) -> None:
    """The tallest first. With `shun_regions`, groups of no region leave all regions' sites to their members."""
    design, source, device, search = seating.design, seating.source, seating.source.device, seating.search
    group, region = design.constraints.group, design.constraints.region
    cells = np.flatnonzero(group != NONE)
    if not len(cells):
        return
    height, span, bound = np.zeros((3, design.cells), np.int64)
    np.maximum.at(height, group[cells], source.level[cells])
    np.maximum.at(span, group[cells], source.first_slot[cells] + source.slots[cells])
    np.maximum.at(bound, group[cells], 2 * design.fixed[cells] + (region[cells] != NONE))
    span[source.resource != LUT] = 16
    leader = group[cells]
    cells = cells[
        np.lexsort((source.level[cells], leader, -span[leader], -bound[leader], -height[leader], bound[leader] < 2))
    ]
    first = np.flatnonzero(np.diff(group[cells], prepend=NONE))
    leaders = group[cells[first]]
    members = _Members(
        np.append(first, len(cells)),
        *(column[cells] for column in (source.level, source.resource, source.first_slot, source.slots, region)),
        *(column[cells] for column in (design.fixed, seating.site, seating.slot)),
    )
    free, fixed = (1 << device.slots.clip(max=16).astype(np.int64)) - 1, np.flatnonzero(seating.site != NONE)
    fixed = fixed[source.resource[fixed] != IO]
    np.bitwise_and.at(
        free,
        (seating.site[fixed], source.resource[fixed]),
        ~(((1 << source.own_slots[fixed]) - 1) << seating.slot[fixed].clip(0)),
    )
    if shun_regions:
        open_to = search.open_to.copy()
        open_to[NONE] = ~open_to[:NONE].any(0) | (device.slots[:, LUT] > 0)
        search = search._replace(open_to=open_to)
    wish = np.rint(xy[leaders]).clip(0, [device.width - 1, device.height - 1]).astype(np.int32)
    if (failed := _seat_groups(members, wish, span[leaders], device.above, free, search)) != NONE:
        raise _no_room(seating, cells[group[cells] == leaders[failed]])
    seating.site[cells], seating.slot[cells] = members.site, members.slot


def _no_room(seating: Seating, cells: Array) -> PlacementError:
    design, source = seating.design, seating.source
    resource, region = source.resource[design.constraints.group[cells[0]]], design.constraints.region[cells].max()
    what = "cascade" if resource in MACROS else "carry chain" if resource == CARRY else "group"
    where = "the device" if region == NONE else f"its region {design.constraints.regions.names[region]!r}"
    return PlacementError(
        f"{design.name}: the {what} of {design.cell_names[cells[0]]!r}, {source.level[cells].max() + 1} sites tall, "
        f"finds no such free column in {where}; shorten it, or make room"
    )


def _free_slots(seating: Seating, resource: int, cells: Array) -> tuple[Array, Array]:
    """The site and slot of each place that no cell but these has."""
    site, slot = ragged_range(seating.source.device.slots[:, resource])
    others = (seating.source.resource == resource) & (seating.site != NONE)
    others[cells] = False
    free = ~np.isin(site * 64 + slot, seating.site[others] * 64 + seating.slot[others])
    return site[free], slot[free]


def _singles(seating: Seating, resource: int) -> Array:
    design = seating.design
    return np.flatnonzero((seating.source.resource == resource) & ~design.fixed & (design.constraints.group == NONE))


def _assign(seating: Seating, cells: Array, site: Array, slot: Array, cost: Array) -> None:
    """`cost` is (cells, places)."""
    from scipy.optimize import linear_sum_assignment

    design, source = seating.design, seating.source
    region, resource = design.constraints.region[cells], source.resource[cells[0]]
    cost += _FORBIDDEN * ~seating.search.open_to[:, site][region]
    if resource == IO:
        is_pad = np.array([not name.startswith("BUFG") for name in source.types])[source.cell_type[cells]]
        cost += _DISLIKED * (is_pad[:, None] != (slot < _PADS))
    row, place = linear_sum_assignment(cost)
    if len(row) < len(cells) or cost[row, place].max() >= _FORBIDDEN:
        raise PlacementError(
            f"{design.name}: the {RESOURCES[resource]} cells do not all fit into their regions; enlarge the regions"
        )
    seating.site[cells], seating.slot[cells] = site[place], slot[place]


def place_blocks(seating: Seating, xy: Array) -> None:
    """Seat everything but single LUTs and flip-flops, near `xy`."""
    for shun_regions in (False, True):
        seating.clear()
        place_groups(seating, xy, shun_regions=shun_regions)
        try:
            for resource in (*MACROS, IO):
                if len(cells := _singles(seating, resource)):
                    site, slot = _free_slots(seating, resource, cells)
                    (x, y), (site_x, site_y) = (xy[cells] * WEIGHTS).T, (seating.source.device.xy[site] * WEIGHTS).T
                    _assign(seating, cells, site, slot, (x[:, None] - site_x) ** 2 + (y[:, None] - site_y) ** 2)
            return
        except PlacementError:
            if shun_regions:
                raise


def reassign(seating: Seating, xy: Array) -> None:
    """Move single macros and IO buffers to where their nets are shortest, given the other cells' places."""
    whole, device = seating.design, seating.source.device
    # A clock buffer has no other net, so clocks pull a little too.
    weight = np.where(seating.source.is_clock, 0.01, whole.net_weight * (np.diff(whole.net_start) <= _LARGEST_NET))
    touched = np.bincount(whole.pin_net, np.isin(seating.source.resource, (*MACROS, IO))[whole.pin_cell], whole.nets)
    design = whole.without_pins((touched * weight == 0)[whole.pin_net])
    for resource in (*MACROS, IO):
        if not len(cells := _singles(seating, resource)):
            continue
        own, placement = np.isin(design.pin_cell, cells), seating.placement(xy)
        rest = design.without_pins(own)
        pins = np.flatnonzero(own & (np.diff(rest.net_start) > 0)[design.pin_net])
        pins = pins[np.argsort(design.pin_cell[pins], kind="stable")]
        net, cell = design.pin_net[pins], np.searchsorted(cells, design.pin_cell[pins])
        boxes, (site, slot) = net_boxes(rest, placement)[net] - 0.5, _free_slots(seating, resource, cells)
        cost = np.zeros((len(cells), len(site)))
        for axis in range(2):
            places, which = np.unique(device.xy[site, axis], return_inverse=True)
            table = np.zeros((len(cells), len(places)))
            _add_distances(
                starts(np.bincount(cell, minlength=len(cells))),
                boxes[:, axis::2].copy(),
                weight[net],
                1.0 * places,
                table,
            )
            table += 1e-3 * abs(places - placement.xy[cells, axis, None])  # Other things equal, it stays.
            cost += WEIGHTS[axis] * table[:, which]
        before = seating.site[cells], seating.slot[cells], weight @ costed_lengths(design, placement)
        _assign(seating, cells, site, slot, cost)
        if weight @ costed_lengths(design, seating.placement(xy)) > before[2]:  # Nets among the cells were not priced.
            seating.site[cells], seating.slot[cells] = before[:2]


@kernel
def _add_distances(start: Array, intervals: Array, weight: Array, places: Array, table: Array) -> None:
    for cell in range(len(table)):
        for pin in range(start[cell], start[cell + 1]):
            for k, at in enumerate(places):
                table[cell, k] += weight[pin] * max(intervals[pin, 0] - at, at - intervals[pin, 1], 0.0)
