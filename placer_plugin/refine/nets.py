"""What both annealers share: a tile's own copy of its nets and their boxes, the dice, and the cooling."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from netlist_io.design import Array, Design, Placement
from netlist_io.geometry import starts
from netlist_io.jit import body, f32, i64, kernel, u64
from placer_plugin.quad import Quad, larger, load, point, quad, smaller, splat, store

LARGEST_NET = 300  # pins; a local move hardly ever changes a larger net's box
_MOVES_PER_ROUND = 25  # for each cell
_COLD = 0.2  # the last round's temperature, as a share of the first; that round cools to zero
FAR = f32(-1e30)
EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024).astype(np.float32)


class Nets(NamedTuple):
    """Pin offsets are from the cell's centre."""

    start: Array
    pin_cell: Array
    pin_offset: Array
    weight: Array
    cell_start: Array  # into `cell_nets`
    cell_nets: Array  # each cell's distinct nets


def cooling(moves: int, heat: float) -> list[tuple[int, float, float]]:
    """For each round: the tries for each cell, and the temperatures that it starts and ends at."""
    rounds = -(-moves // _MOVES_PER_ROUND)
    return [(moves // rounds, *ends) for ends in pairwise([*heat * np.geomspace(1, _COLD, rounds), 0.0])]


def nets_of(design: Design, placement: Placement) -> Nets:
    degree = np.diff(design.net_start)
    kept = (degree > 1) & (degree <= LARGEST_NET) & (design.net_weight > 0)
    start, pins = starts(degree[kept]), kept[design.pin_net]
    offset = design.turned_pin_offsets(design.placed(placement.xy, placement.orientation * design.macro))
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


@kernel
def cut_nets(
    nets: Nets, xy: Array, facing: Array, cells: Array, local_cell: Array, local_net: Array
) -> tuple[Array, ...]:
    """The netlist part of a tile. Both `local_` arrays are scratch, all -1 before and after."""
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
                at = point(xy, nets.pin_cell[pin]) + point(nets.pin_offset, pin) * load(facing, 4 * nets.pin_cell[pin])
                store(pins, 4 * slot, larger(load(pins, 4 * slot), at))
            count += 1
            pin_start[count] = used
    lean = np.empty((used, 4), np.float32)
    for k, cell in enumerate(cells):
        local_cell[cell] = -1
        for slot in links[link_start[k] : link_start[k + 1], 1]:
            opposite = quad(pins[slot, 2], pins[slot, 3], pins[slot, 0], pins[slot, 1])
            store(lean, 4 * slot, 2 * point(xy, cell) + opposite - load(pins, 4 * slot))
    for net in met[:count]:
        local_net[net] = -1
    return link_start, links, pin_start[: count + 1], pins, lean, weight[:count]


@body
def measure(tile: Any, net: int) -> Quad:
    """Bring the net's extremes up to date, and return how they changed."""
    first = second = splat(FAR)
    for pin in range(tile.pin_start[net], tile.pin_start[net + 1]):
        at = load(tile.pins, 4 * pin)
        first, second = larger(first, at), larger(second, smaller(first, at))
    change = first - load(tile.extremes, 8 * net)
    store(tile.extremes, 8 * net, first)
    store(tile.extremes, 8 * net + 4, second)
    return change


@body
def next_random(state: int) -> int:
    return state * u64(6364136223846793005) + u64(1442695040888963407)
