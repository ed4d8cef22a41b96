"""The netlist as both annealers take it, and a tile's own copy of its nets and their boxes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from netlist_io.arrays import Floats, Indices, Points
from netlist_io.design import NONE, Design, Placement
from netlist_io.geometry import starts
from netlist_io.jit import body, f32, i64, routine, u32, u64
from placer_plugin.devices import team
from placer_plugin.devices.atomics import count_up
from placer_plugin.devices.cpu import Array, Device
from placer_plugin.devices.simd import Float4, float4, larger, load, point, smaller, splat, store
from placer_plugin.refinement.rounds import Round, local_index

LARGEST_NET = 300  # pins; a local move hardly ever changes a larger net's box
_FAR = f32(-1e30)


class Nets(NamedTuple):
    """A net's pins are in order of cell. Their offsets are from the cell's centre."""

    start: Indices
    pin_cell: Indices
    pin_offset: Points
    weight: Floats
    cell_start: Indices  # into `cell_nets`
    cell_nets: Indices  # each cell's distinct nets


class TileNets(NamedTuple):
    """Each net's pins are consecutive, and its first stands for all outside the tile."""

    link_start: Indices  # (cells + 1,) into `links`
    next_link: Indices  # (cells,) scratch
    told: Indices  # (2,) what the team's leader tells it: the tile's number, and its count of nets
    links: Indices  # (links, 2): a net of the cell, and the cell's pin on it
    net: Indices  # (nets,) the design's index
    weight: Floats
    extremes: Floats  # (nets, 2, 4) float4s: the largest pin in each lane, and the runner-up
    pin_start: Indices  # (nets + 1,) into `pins`
    pins: Floats  # (pins, 4) float4s
    lean: Floats  # (pins, 4) float4s: how far each pin would move if its cell turned over and was mirrored


def nets_of(design: Design, placement: Placement) -> Nets:
    degree = np.diff(design.net_start)
    kept = (degree > 1) & (degree <= LARGEST_NET) & (design.net_weight > 0)
    start = starts(degree[kept])
    pins = np.flatnonzero(kept[design.pin_net])
    by_net = sparse.csr_array((pins, design.pin_cell[pins], start), (kept.sum(), design.cells))
    by_net.sort_indices()
    pins = by_net.data
    offset = design.turned_pin_offsets(design.placed(placement.xy, placement.orientation * design.macro))
    by_cell = by_net.tocsc()
    by_cell.sum_duplicates()
    return Nets(
        start=start,
        pin_cell=design.pin_cell[pins].astype(np.uint32),
        pin_offset=offset[pins].astype(np.float32),
        weight=design.relative_net_weight[kept].astype(np.float32),
        cell_start=by_cell.indptr.astype(np.int32),
        cell_nets=by_cell.indices.astype(np.uint32),
    )


def largest_tile(device: Device, links: Array, round_: Round) -> tuple[int, int]:
    """The most cells, and the most links, that any tile has. `links` counts the nets of each of the design's cells."""
    so_far = device.fetch(links[round_.cells].cumsum(0)[device.put(round_.first[1:] - 1)])
    return int(np.diff(round_.first).max()), int(np.diff(so_far, prepend=0).max())


def room_for_nets(cells: int, links: int, empty: Callable[..., Any]) -> TileNets:
    index = np.uint32
    real = np.float32
    return TileNets(
        link_start=empty(index, cells + 1),
        next_link=empty(index, cells),
        told=empty(index, 2),
        links=empty(index, links, 2),
        net=empty(index, links),
        weight=empty(real, links),
        extremes=empty(real, links, 2, 4),
        pin_start=empty(index, links + 1),
        pins=empty(real, 2 * links, 4),
        lean=empty(real, 2 * links, 4),
    )


@body
def own_nets(space: TileNets, k: int) -> TileNets:
    """Worker `k`'s part of the space."""
    return TileNets(
        space.link_start[k], space.next_link[k], space.told[k], space.links[k], space.net[k], space.weight[k],
        space.extremes[k], space.pin_start[k], space.pins[k], space.lean[k],
    )  # fmt: skip


@body
def next_tile(own: TileNets, round_: Round) -> int:
    """The number of a tile that no other team has taken. Past the last, there are no more."""
    team.wait()
    if team.leads():
        taken = count_up(round_.taken, 0)
        own.told[0] = round_.order[taken] if taken < len(round_.order) else taken
    team.wait()
    return i64(own.told[0])


@body
def _cells_if_first(nets: Nets, net: int, round_: Round, listed: int, tile: int) -> int:
    """The net's cells in the tile, or 0 if one of them is listed before that place."""
    first, end = round_.first[tile], round_.first[tile + 1]
    count = 0
    previous = NONE
    for pin in range(nets.start[net], nets.start[net + 1]):
        at = i64(round_.listed_at[nets.pin_cell[pin]])
        if (first <= at) & (at < listed):
            return 0
        count += (listed <= at) & (at < end) & (at != previous)
        previous = at
    return count


@body
def _number_nets(own: TileNets, nets: Nets, cells: Indices, round_: Round, tile: int) -> int:
    """In order of their first cell. Sets `link_start`, `net` and `pin_start`, and returns the count of nets."""
    if team.leads():
        own.link_start[0] = own.pin_start[0] = 0
        for k in range(len(cells)):
            own.link_start[k + 1] = own.link_start[k] + nets.cell_start[cells[k] + 1] - nets.cell_start[cells[k]]
    team.wait()
    for k in team.share(0, len(cells)):
        own.next_link[k] = own.link_start[k]
        to_design = nets.cell_start[cells[k]] - i64(own.link_start[k])
        for link in range(own.link_start[k], own.link_start[k + 1]):
            net = nets.cell_nets[u64(to_design + link)]
            own.net[link] = net
            own.pin_start[link + 1] = _cells_if_first(nets, net, round_, round_.first[tile] + k, tile)
    team.wait()
    if team.leads():
        count = 0
        for link in range(own.link_start[len(cells)]):
            inside = own.pin_start[link + 1]
            own.net[u64(count)] = own.net[link]  # If the net has a number already, the next overwrites this.
            own.pin_start[u64(count + 1)] = own.pin_start[u64(count)] + inside + 1
            count += inside > 0
        own.told[1] = count
    team.wait()
    return i64(own.told[1])


@body
def _fill_net(own: TileNets, number: int, nets: Nets, xy: Points, facing: Floats, round_: Round, tile: int) -> None:
    net = own.net[number]
    outside = i64(own.pin_start[number])
    own.weight[number] = nets.weight[net]
    store(own.pins, 4 * outside, splat(_FAR))
    used = outside
    previous = NONE
    for pin in range(nets.start[net], nets.start[net + 1]):
        cell = nets.pin_cell[pin]
        k = local_index(round_, tile, cell)
        if k != NONE and k != previous:  # A cell's pins on one net merge into their box.
            used += 1
            link = team.add(own.next_link, k, 1)
            own.links[link, 0] = number
            own.links[link, 1] = used
            store(own.pins, 4 * used, splat(_FAR))
        previous = k
        slot = outside if k == NONE else used
        at = point(xy, cell) + point(nets.pin_offset, pin) * load(facing, 4 * cell)
        store(own.pins, 4 * slot, larger(load(own.pins, 4 * slot), at))
    measure(own, u32(number))


@body
def _sort_links(links: Indices, first: int, end: int) -> None:
    """By net. A team's members add them in any order, and sums over them must not depend on that."""
    for last in range(first + 1, end):
        net, pin = links[last, 0], links[last, 1]
        place = last
        while place > first and links[place - 1, 0] > net:
            links[place, 0], links[place, 1] = links[place - 1, 0], links[place - 1, 1]
            place -= 1
        links[place, 0], links[place, 1] = net, pin


@routine
def cut_nets(own: TileNets, nets: Nets, xy: Points, facing: Floats, round_: Round, tile: int) -> None:
    """Fill `own` with the nets of one tile's cells."""
    cells = round_.cells[round_.first[tile] : round_.first[tile + 1]]
    for number in team.share(0, _number_nets(own, nets, cells, round_, tile)):
        _fill_net(own, number, nets, xy, facing, round_, tile)
    team.wait()
    for k in team.share(0, len(cells)):
        _sort_links(own.links, i64(own.link_start[k]), i64(own.link_start[k + 1]))
        for link in range(own.link_start[k], own.link_start[k + 1]):
            slot = own.links[link, 1]
            opposite = float4(own.pins[slot, 2], own.pins[slot, 3], own.pins[slot, 0], own.pins[slot, 1])
            store(own.lean, 4 * slot, 2 * point(xy, cells[k]) + opposite - load(own.pins, 4 * slot))
    team.wait()


@body
def measure(own: TileNets, net: int) -> Float4:
    """Bring the net's extremes up to date, and return how they changed."""
    first = second = splat(_FAR)
    for pin in range(own.pin_start[net], own.pin_start[net + 1]):
        at = load(own.pins, 4 * pin)
        first, second = larger(first, at), larger(second, smaller(first, at))
    change = first - load(own.extremes, 8 * net)
    store(own.extremes, 8 * net, first)
    store(own.extremes, 8 * net + 4, second)
    return change
