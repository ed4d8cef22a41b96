"""A fast global router. It estimates length and overflow, and writes no routes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.design import NONE, Design, Placement
from netlist_io.geometry import grouped
from netlist_io.jit import i64, kernel
from placer_plugin.routing.patterns import Connections, Edges, negotiate
from placer_plugin.routing.steiner import Trees, edge_length, steiner_trees
from placer_plugin.routing.supply import Grid, supply
from placer_plugin.scoring import pin_points

ROUNDS = 8  # of rip-up, for a verdict
_FIRST_PENALTY = 3.0  # for a wire that overflows an edge, in gcells of wire
_PENALTY_GROWTH = 1.4
_TOLL = 0.4  # what a round of overflowing adds to an edge's cost
_REACH_GROWTH = 2  # gcells a round
_OVERFLOW_PRICE = 10  # An overflowing wire is worth the wires of so many cells.
_SPOT = 3  # gcells across


@dataclass(frozen=True)
class Routes:
    """Maps are (2, rows, columns): from each gcell to the right, and upwards."""

    grid: Grid
    supply: Floats
    demand: Floats
    wires: Connections

    @property
    def overflow(self) -> int:
        """The wires that edges have too many, summed."""
        return int((self.demand - self.supply).clip(0).sum(dtype=float))

    @property
    def load(self) -> Floats:
        """Demand over supply. An edge with no track counts as half of one."""
        return self.demand / np.maximum(self.supply, 0.5)

    def cost(self, cells: int) -> float:
        """The length, with a price on overflow."""
        return self.length * (1 + _OVERFLOW_PRICE * self.overflow / cells)

    def hottest(self) -> tuple[int, Floats]:
        """The axis and the place of the most overflow."""
        from scipy import ndimage

        around = ndimage.uniform_filter((self.demand - self.supply).clip(0), (1, _SPOT, _SPOT), mode="constant")
        axis, row, column = np.unravel_index(around.argmax(), around.shape)
        return int(axis), self.grid.origin + self.grid.gcell * (np.array([column, row]) + 0.5)

    @cached_property
    def length(self) -> float:
        """Of route guides, as routers report it: each straight run counts every gcell that it touches."""
        ends, axis, middle = self.wires
        each = np.arange(len(axis))
        along = abs(ends[each, :, axis] - middle[:, None])
        across = np.ptp(ends[each, :, 1 - axis], 1)
        size = self.grid.gcell
        return float((along + (along > 0)).sum(1) @ size[axis] + (across + (across > 0)) @ size[1 - axis])


def route(design: Design, placement: Placement, rounds: int = ROUNDS) -> Routes:
    """For a design with `metal`. Constants are left out, as they are tied to the nearest rail."""
    metal = design.metal
    assert metal is not None
    grid = Grid.over(metal, design.cells)
    columns, rows = map(int, grid.bins)
    tracks = supply(design, metal, placement, grid)
    gcells = np.floor(grid.locate(pin_points(design, placement)))
    trees = steiner_trees(
        gcells,
        design.net_start,
        np.full(design.nets, NONE),
        design.net_level == NONE if len(design.net_level) else None,
    )
    ends = _connections(trees, design.net_start)
    wires = Connections(ends, np.zeros(len(ends), np.int32), ends[:, 0, 0].copy())
    excess = -np.append(tracks[0], tracks[1].T)
    edges = Edges(columns, rows, excess, np.zeros_like(excess), np.empty_like(excess))
    negotiate(edges, wires, False, 0, _FIRST_PENALTY)
    for k in range(rounds):
        if excess.max() < 1:
            break
        edges.history[:] += _TOLL * (excess > 0)
        negotiate(edges, wires, True, 1 + _REACH_GROWTH * k, _FIRST_PENALTY * _PENALTY_GROWTH**k)
    rightwards, upwards = np.split(excess, 2)
    demand = tracks + np.stack([rightwards.reshape(rows, columns), upwards.reshape(columns, rows).T])
    return Routes(grid, tracks, demand, wires)


@kernel
def _list_edges(trees: Trees, net_start: Indices, ends: Integers, length: Integers) -> int:
    count = 0
    for net in range(len(trees.size)):
        for node in range(2 * i64(net_start[net]), 2 * i64(net_start[net]) + trees.size[net]):
            parent = node if trees.parent[node] == NONE else trees.parent[node]
            for axis in range(2):
                ends[count, 0, axis] = trees.xy[node, axis]
                ends[count, 1, axis] = trees.xy[parent, axis]
            length[count] = edge_length(trees, node, parent)
            count += length[count] > 0
    return count


def _connections(trees: Trees, net_start: Indices) -> Integers:
    """The ends of each edge that leaves its gcell. The shortest come first, as they have least choice."""
    ends = np.empty((len(trees.xy), 2, 2), np.int32)
    length = np.empty(len(ends), np.int32)
    count = _list_edges(trees, net_start.astype(np.int32), ends, length)
    return ends.take(grouped(length[:count], 1)[0], 0)
