"""A fast global router. It estimates length and overflow, and writes no routes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.design import NONE, Design, Placement
from netlist_io.geometry import grouped, ragged_range
from netlist_io.metal import Metal
from placer_plugin.routing.patterns import Connections, Edges, negotiate
from placer_plugin.routing.steiner import Trees, steiner_trees
from placer_plugin.routing.supply import Grid, supply

ROUNDS = 8  # of rip-up, for a verdict
_FIRST_PENALTY = 3.0  # for a wire that overflows an edge, in gcells of wire
_PENALTY_GROWTH = 1.4
_TOLL = 0.4  # what a round of overflowing adds to an edge's cost
_REACH_GROWTH = 2  # gcells a round
_VIA_DEMAND = 0.0  # tracks that a pin's vias take, each way


@dataclass(frozen=True)
class Routes:
    """Maps are (2, rows, columns): from each gcell to the right, and upwards."""

    grid: Grid
    supply: Floats
    demand: Floats
    wires: Connections
    net: Indices  # of each connection

    @property
    def overflow(self) -> int:
        """The wires that edges have too many, summed."""
        return int(np.floor(self.demand - self.supply).clip(0).sum())

    @cached_property
    def length(self) -> float:
        """Of route guides, as routers report it: each straight run counts every gcell that it touches."""
        ends, axis, middle = self.wires
        each = np.arange(len(axis))
        along = abs(ends[each, :, axis] - middle[:, None])
        across = np.ptp(ends[each, :, 1 - axis], 1)
        size = self.grid.gcell
        return float((along + (along > 0)).sum(1) @ size[axis] + (across + (across > 0)) @ size[1 - axis])


def route(design: Design, metal: Metal, placement: Placement, pin_xy: Floats, rounds: int = ROUNDS) -> Routes:
    """Pins at NaN are left out, and so are constants, which are tied to the nearest rail."""
    grid = Grid.over(metal, design.cells)
    columns, rows = map(int, grid.bins)
    tracks = supply(design, metal, placement, grid)
    gcells = np.floor(grid.locate(pin_xy))
    trees = steiner_trees(
        gcells,
        design.net_start,
        np.full(design.nets, NONE),
        design.net_level == NONE if len(design.net_level) else None,
    )
    ends, net = _connections(trees, design.net_start)
    wires = Connections(ends, np.zeros(len(net), np.int32), ends[:, 0, 0].copy())
    at = gcells @ [1, columns]
    vias = np.bincount(at[np.isfinite(at)].astype(int), minlength=rows * columns).reshape(rows, columns)
    load = np.minimum(_VIA_DEMAND * vias, tracks) - tracks
    excess = np.append(load[0], load[1].T).astype(np.float32)
    edges = Edges(columns, rows, excess, np.zeros_like(excess), np.empty_like(excess))
    negotiate(edges, wires, False, 0, _FIRST_PENALTY)
    for k in range(rounds):
        if excess.max() < 1:
            break
        edges.history[:] += _TOLL * (excess > 0)
        negotiate(edges, wires, True, 1 + _REACH_GROWTH * k, _FIRST_PENALTY * _PENALTY_GROWTH**k)
    rightwards, upwards = np.split(excess, 2)
    demand = tracks + np.stack([rightwards.reshape(rows, columns), upwards.reshape(columns, rows).T])
    return Routes(grid, tracks, demand, wires, net)


def _connections(trees: Trees, net_start: Indices) -> tuple[Integers, Indices]:
    """The ends and the net of each edge that leaves its gcell. The shortest come first, as they have least choice."""
    net, k = ragged_range(trees.size)
    node = 2 * net_start[net] + k
    parent = np.where(trees.parent[node] == NONE, node, trees.parent[node])
    ends = np.stack([trees.xy.take(node, 0), trees.xy.take(parent, 0)], 1).astype(np.int32)
    span = abs(ends[:, 0] - ends[:, 1])
    order, start = grouped(span[:, 0] + span[:, 1], 1)
    order = order[start[1] :]
    return ends.take(order, 0), net[order]
