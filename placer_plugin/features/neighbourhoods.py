"""Hop counts and persistence images of each cell's neighbourhood along driver-to-sink edges.

The filtration is the hop distance from the cell, so neither depends on a placement.
"""

import numpy as np
from numba import get_num_threads, prange
from scipy import sparse

from netlist_io.arrays import Floats, Indices, Integers, Mask
from netlist_io.jit import body, i64, threaded_kernel

HOPS = 6
IMAGE_SIDE = 5
HUB_DEGREE = 100  # A cell with this many edges has its own neighbourhood but is in nobody else's.
MOST_CELLS = 2000  # A neighbourhood stops growing here, which keeps the time linear in the design's size.


@body
def _explore(root: int, start: Indices, target: Indices, hub: Mask, hop: Indices, found: Indices) -> int:
    """Search breadth first, listing cells in `found` and their distance in `hop`. Returns how many."""
    found[0] = root
    hop[root] = 0
    count = 1
    done = 0
    while done < count and hop[found[done]] < HOPS:
        cell = found[done]
        done += 1
        for edge in range(start[cell], start[cell + 1]):
            other = target[edge]
            if hop[other] < 0 and not hub[other] and count < MOST_CELLS:
                found[count] = other
                hop[other] = hop[cell] + 1
                count += 1
    return count


@body
def _leader(leaders: Indices, cell: int) -> int:
    while leaders[cell] != cell:
        leaders[cell] = leaders[leaders[cell]]
        cell = leaders[cell]
    return cell


@body
def _cycles_down(edges: Indices, listed: Indices, highest: int, leaders: Indices, cycles: Indices) -> None:
    """Add the edges from the highest hop down. Each that joins what is joined already closes a cycle."""
    closed = 0
    for lowest in range(highest, -1, -1):
        for k in range(listed[lowest]):
            first, second = _leader(leaders, edges[lowest, k, 0]), _leader(leaders, edges[lowest, k, 1])
            leaders[first] = second
            closed += first == second
        cycles[lowest, highest] = closed


@body
def _count_cycles(
    found: Indices,
    start: Indices,
    target: Indices,
    hop: Indices,
    leaders: Indices,
    edges: Indices,
    listed: Indices,
    cycles: Indices,
) -> None:
    """cycles[a, b] becomes the number of independent cycles among the cells from hop a to hop b.

    `edges[a, :listed[a]]` is scratch, for the edges so far whose nearer end is at hop a.
    """
    done = 0
    for highest in range(HOPS + 1):
        listed[highest] = 0
        while done < len(found) and hop[found[done]] == highest:
            cell = found[done]
            done += 1
            for edge in range(start[cell], start[cell + 1]):
                other = target[edge]
                near = hop[other]
                if 0 <= near < highest or (near == highest and other < cell):  # Each is taken once, at its far end.
                    edges[near, listed[near], 0] = cell
                    edges[near, listed[near], 1] = other
                    listed[near] += 1
        for cell in found[:done]:
            leaders[cell] = cell
        _cycles_down(edges, listed, highest, leaders, cycles)


@threaded_kernel
def _survey(
    start: Indices,
    target: Indices,
    both_start: Indices,
    both_target: Indices,
    hub: Mask,
    hop: Indices,
    leaders: Indices,
    found: Indices,
    counts: Integers,
    cycles: Indices,
) -> None:
    for worker in prange(len(hop)):
        edges = np.empty((HOPS + 1, MOST_CELLS * HUB_DEGREE, 2), np.int32)
        listed = np.zeros(HOPS + 1, np.int64)
        for root in range(i64(worker), len(hub), len(hop)):
            cells = found[worker, : _explore(root, start, target, hub, hop[worker], found[worker])]
            if len(cycles):
                _count_cycles(cells, both_start, both_target, hop[worker], leaders[worker], edges, listed, cycles[root])
            for cell in cells:
                counts[root, hop[worker, cell]] += 1
                hop[worker, cell] = -1


def survey(edges: sparse.csr_array, with_cycles: bool, order: Indices) -> tuple[Indices, Indices]:
    """Along `edges`: the (cells, HOPS) cell counts, and the diagram of one-dimensional extended persistence.

    diagram[cell, a, b] counts the cycles that reach from hop a to hop b. The cells are numbered anew in `order`,
    which is fastest if neighbours follow each other.
    """
    cells = edges.shape[0]
    workers = get_num_threads()
    rank = np.empty(cells, np.int32)
    rank[order] = np.arange(cells)
    both = (edges + edges.T).tocsr()[order]
    edges = edges[order]
    counts = np.zeros((cells, HOPS + 1), np.int32)
    cycles = np.zeros((cells if with_cycles else 0, HOPS + 1, HOPS + 1), np.int32)
    arrays = (a.astype(np.int32) for a in (edges.indptr, rank[edges.indices], both.indptr, rank[both.indices]))
    scratch = (np.full((workers, length), -1, np.int32) for length in (cells, cells, MOST_CELLS))
    _survey(*arrays, np.diff(both.indptr) >= HUB_DEGREE, *scratch, counts, cycles)
    # The cycles within [a, b] are the diagram's points inside that interval, so differences give the points.
    for k in range(HOPS, 0, -1):
        cycles[:, :, k] -= cycles[:, :, k - 1]
    for k in range(HOPS):
        cycles[:, k] -= cycles[:, k + 1]
    return counts[rank, 1:], cycles[rank] if with_cycles else cycles


def persistence_images(diagram: Indices) -> Floats:
    """(cells, IMAGE_SIDE ** 2): Gaussians over (first hop, persistence), weighted by persistence."""
    first, last = np.indices((HOPS + 1, HOPS + 1)).reshape(2, -1, 1)
    x, y = (np.indices((IMAGE_SIDE, IMAGE_SIDE)).reshape(2, 1, -1) + 0.5) * HOPS / IMAGE_SIDE
    blur = np.exp(-((first - x) ** 2 + (last - first - y) ** 2) / 2) / (2 * np.pi) * (last - first) / HOPS
    return diagram.reshape(len(diagram), (HOPS + 1) ** 2).astype(np.float32) @ blur.astype(np.float32)
