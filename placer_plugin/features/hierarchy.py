"""The virtual-node hierarchy: movable cells are matched into clusters, and those again, up to a single top node."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.design import Design
from netlist_io.geometry import grouped, starts
from netlist_io.jit import body, i64, kernel, u32
from placer_plugin.devices.simd import prefetch

_LARGEST_BINDING_NET = 30  # A net with more members says little about which of them belong together.
_AREA_CAP = 5  # times the mean area of the level's nodes
_FEWEST_NODES = 12  # Fewer than this all join the top node.


@dataclass(frozen=True)
class Level:
    links: sparse.csr_array  # (nets, nodes): the nets that join a node to another node or to a fixed cell
    weight: Floats  # (nets,)
    area: Floats  # (nodes,)
    parent: Indices  # (nodes,) index into the next level, ascending

    @property
    def degree(self) -> Integers:
        return np.bincount(self.links.indices, minlength=len(self.area))


@dataclass(frozen=True)
class Hierarchy:
    """Level 0 is the movable cells, and the last level's parent is the top node.

    Each level is ordered so that a node's children are consecutive. Connected cells are therefore close
    in memory, which the kernels' speed depends on.
    """

    cells: Indices  # the design's index of each level-0 node
    levels: list[Level]

    @property
    def level_start(self) -> Indices:
        """Where each level starts when all nodes are numbered together; the last entry is the top node."""
        return starts(np.array([len(level.area) for level in self.levels]))

    @property
    def height(self) -> Indices:
        """The level of each node, in that numbering."""
        return np.repeat(np.arange(len(self.levels) + 1), [*np.diff(self.level_start), 1])

    @property
    def parent(self) -> Indices:
        """The parent of each node but the top one, in that numbering."""
        above = zip(self.levels, self.level_start[1:], strict=True)
        return np.concatenate([level.parent + start for level, start in above])


@body
def _look_ahead(
    net_start: Indices, net_nodes: Indices, node_start: Indices, node_nets: Indices, order: Indices, turn: int
) -> None:
    """Nodes come in random order, so each step from a node to its neighbours would wait for memory."""
    if turn + 8 < len(order):
        prefetch(node_start, order[turn + 8])
        prefetch(node_nets, node_start[order[turn + 6]])
        for link in range(node_start[order[turn + 4]], node_start[order[turn + 4] + 1]):
            prefetch(net_start, node_nets[link])
        for link in range(node_start[order[turn + 2]], node_start[order[turn + 2] + 1]):
            prefetch(net_nodes, net_start[node_nets[link]])


@kernel
def _match(
    net_start: Indices,
    net_nodes: Indices,
    node_start: Indices,
    node_nets: Indices,
    area: Floats,
    cap: float,
    order: Indices,
    parent: Indices,
) -> int:
    """Each node joins the neighbour with the most connection per joined area. Returns the number of clusters."""
    load = np.zeros(len(area))
    score = np.zeros(len(area))
    seen = np.zeros(len(area) + 1, np.uint32)
    count = 0
    loner = -1
    for turn, node in enumerate(order):
        _look_ahead(net_start, net_nodes, node_start, node_nets, order, turn)
        if parent[node] >= 0:
            continue
        neighbours = 0
        for link in range(node_start[node], node_start[node + 1]):
            first = net_start[node_nets[link]]
            last = net_start[node_nets[link] + u32(1)]
            share = 1 / max(i64(last - first) - 1, 1)
            for pin in range(first, last if last - first <= _LARGEST_BINDING_NET else first):
                other = net_nodes[pin]
                seen[u32(neighbours)] = other  # If it was seen before, the next overwrites it.
                neighbours += (score[other] == 0) & (other != node)
                score[other] += share
        score[node] = 0
        best = -1
        best_score = 0.0
        for k in range(neighbours):
            other = seen[k]
            cluster = parent[other]
            own, loaded = area[other], load[u32(max(cluster, 0))]
            joined = area[node] + (own if cluster < 0 else loaded)
            worth = score[other] / joined * (joined <= cap)
            best = i64(other) if worth > best_score else best
            best_score = max(worth, best_score)
            score[other] = 0
        if neighbours == 0:  # Unconnected nodes pair up, so that every level shrinks.
            best, loner = (loner, -1) if loner >= 0 else (-1, node)
        if best >= 0 and parent[best] >= 0:
            parent[node] = parent[best]
        else:
            parent[node] = count
            if best >= 0:
                parent[best] = count
                load[count] = area[best]
            count += 1
        load[parent[node]] += area[node]
    return count


def _regroup(links: sparse.csr_array, column: Indices, columns: int) -> sparse.csr_array:
    """Rename the columns; several that get one name become one link."""
    merged = sparse.csr_array(
        (links.data.copy(), column[links.indices], links.indptr.copy()), (links.shape[0], columns)
    )
    merged.sum_duplicates()
    return merged


def build_hierarchy(design: Design, seed: int) -> Hierarchy:
    random = np.random.default_rng(seed)
    cells = np.flatnonzero(~design.fixed)
    pins = np.ones(len(design.pin_cell), bool), design.pin_cell, design.net_start
    links = sparse.csr_array(pins, (design.nets, design.cells))[:, cells]
    anchored = np.diff(links.indptr) < np.diff(design.net_start)
    weight = design.relative_net_weight
    area: Floats = np.maximum(design.size[cells].prod(1), 1e-3 * design.rows.pitch.min() * design.rows.height.min())
    parent = np.arange(len(cells), dtype=np.int32)
    count = len(cells)
    cap = _AREA_CAP
    levels: list[Level] = []
    while not levels or count > 1:
        links = _regroup(links, parent, count)
        area = np.bincount(parent, area, count).astype(float)
        cut = np.diff(links.indptr) + anchored > 1  # Only the nets that leave a node hold it.
        links = links[cut]
        anchored = anchored[cut]
        weight = weight[cut]
        by_node = links.tocsc()
        parent = np.full(len(area), -1, np.int32)
        arrays = (a.astype(np.uint32) for a in (links.indptr, links.indices, by_node.indptr, by_node.indices))
        count = _match(*arrays, area, cap * area.mean(), random.permutation(len(area)), parent)
        if count < _FEWEST_NODES:
            parent[:] = 0
            count = 1
        if count > 0.8 * len(area):
            cap *= 2
        levels.append(Level(links, weight, area, parent))
    return _with_siblings_together(cells, levels)


def _with_siblings_together(cells: Indices, levels: list[Level]) -> Hierarchy:
    rank = np.zeros(1, np.int32)
    ordered = []
    for level in reversed(levels):
        parent = rank[level.parent]
        order = grouped(parent, len(rank))[0]
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        links = sparse.csr_array((level.links.data, rank[level.links.indices], level.links.indptr), level.links.shape)
        ordered.append(Level(links, level.weight, level.area[order], parent[order]))
    return Hierarchy(cells[order], ordered[::-1])
