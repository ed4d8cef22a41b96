"""Low eigenvectors of the cell-net Laplacian, approximated on the hierarchy.

They are solved exactly on a coarse level and smoothed on the way down. That is some thirty times faster
than Lanczos iteration and gives vectors nearly as smooth, though not the same ones.
"""

from functools import partial

import numpy as np

from netlist_io.arrays import Floats, Indices
from netlist_io.jit import f32, kernel, u64
from netlist_io.threads import parts_of, side_by_side
from placer_plugin.devices.simd import load, splat, store
from placer_plugin.features.hierarchy import Hierarchy, Level

COUNT = 10
_COLUMNS = 12  # three float4s
_DENSE_NODES = 250
_MOST_DENSE_NODES = 1500
_SMOOTHING_STEPS = 4
_OWN_WEIGHT = 0.1  # of a node, beside each of its nets
# A weak tie of every node to all others, as a share of the mean degree. Without it the lowest vectors
# each single out one loosely attached clump.
_REGULARIZATION = 0.02


@kernel
def _blend(out: Floats, own_weight: float, start: Indices, sources: Indices, values: Floats) -> None:
    """Each row of `out` becomes the mean of its sources' `values` and, with that weight, of itself."""
    for row in range(len(out)):
        at = _COLUMNS * row
        a = b = c = splat(0)
        for k in range(u64(start[row]), u64(start[row + 1])):
            source = _COLUMNS * sources[k]
            a, b, c = a + load(values, source), b + load(values, source + 4), c + load(values, source + 8)
        share = f32(1 / (start[row + 1] - start[row] + own_weight))
        for k, part in enumerate((a, b, c)):
            store(out, at + 4 * k, (part + load(out, at + 4 * k) * own_weight) * share)


def _smooth(level: Level, vectors: Floats) -> None:
    """Average the nodes onto their nets and back, a few times."""
    nets = np.zeros((level.links.shape[0], _COLUMNS), np.float32)
    ways = (nets, 1e-20, level.links, vectors), (vectors, _OWN_WEIGHT, level.links.tocsc(), nets)
    for out, own_weight, links, values in ways * _SMOOTHING_STEPS:
        start, sources = (each.astype(np.int32, copy=False) for each in (links.indptr, links.indices))
        parts = parts_of(len(out))
        side_by_side(*(partial(_blend, out[p], own_weight, start[p.start :], sources, values) for p in parts))


def eigenvectors(hierarchy: Hierarchy) -> Floats:
    """(movable cells, COUNT) in the hierarchy's order: smoothest first, the constant one left out, RMS 1.

    A design with too few cells has zeros in the last columns. One with no coarse structure, such as a
    star whose cells all cluster at once, has only zeros.
    """
    levels = hierarchy.levels
    coarse = next((k for k, level in enumerate(levels) if len(level.area) <= _DENSE_NODES), len(levels) - 1)
    if len(levels[coarse].area) > _MOST_DENSE_NODES:
        return np.zeros((len(hierarchy.cells), COUNT), np.float32)
    mass: list[Floats] = [levels[0].degree + _OWN_WEIGHT]
    for level in levels[:coarse]:
        mass.append(np.bincount(level.parent, mass[-1]).astype(float))
    solved = _solve_densely(levels[coarse], mass[-1])
    vectors = np.pad(solved, ((0, 0), (0, _COLUMNS - solved.shape[1]))).astype(np.float32, order="C")
    for level in reversed(levels[:coarse]):
        vectors = vectors.take(level.parent, 0)
        _smooth(level, vectors)
    vectors = np.ascontiguousarray(vectors.T[: solved.shape[1]])
    vectors -= vectors.mean(1, keepdims=True)
    sign = np.where(np.einsum("ij,ij,ij->i", vectors, vectors, vectors) < 0, -1, 1)  # A vector's sign is arbitrary.
    vectors *= (sign / np.maximum(vectors.std(1), 1e-12))[:, None]
    return np.pad(vectors.T, ((0, 0), (0, COUNT - len(vectors))))


def _solve_densely(level: Level, mass: Floats) -> Floats:
    degree = level.degree
    average = level.links / np.maximum(np.diff(level.links.indptr), 1)[:, None]
    laplacian = np.diag(degree.astype(float)) - (level.links.T @ average).toarray()
    laplacian += _REGULARIZATION * max(degree.mean(), 1) * (np.eye(len(mass)) - 1 / len(mass))
    scale = mass**-0.5
    return np.linalg.eigh(laplacian * scale * scale[:, None])[1][:, 1 : COUNT + 1] * scale[:, None]
