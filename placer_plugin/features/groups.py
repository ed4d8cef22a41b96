"""DE-HNN features in named groups, each computed when it is first asked for.

They depend on the netlist, the rows and which cells are fixed, and never on where movable cells lie.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from scipy import sparse

from netlist_io.arrays import Floats, Indices, Mask, Points
from netlist_io.design import Design
from placer_plugin.features import neighbourhoods, spectral
from placer_plugin.features.hierarchy import Hierarchy, build_hierarchy


class Features:
    """The directed hypergraph of one design. Cells and nets are in the design's order."""

    def __init__(self, design: Design, seed: int = 0) -> None:
        self.design = design
        self.seed = seed

    def of_cells(self, groups: Iterable[str]) -> Floats:
        """(cells, columns): the named groups of `CELL_GROUPS`, side by side."""
        return self._stack(CELL_GROUPS, groups, self.design.cells)

    def of_nets(self, groups: Iterable[str]) -> Floats:
        """(nets, columns): the named groups of `NET_GROUPS`, side by side."""
        return self._stack(NET_GROUPS, groups, self.design.nets)

    def _stack(self, known: Groups, groups: Iterable[str], rows: int) -> Floats:
        parts = (np.asarray(known[group][1](self), np.float32) for group in groups)
        return np.column_stack([np.zeros((rows, 0), np.float32), *parts])

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return build_hierarchy(self.design, self.seed)

    @cached_property
    def near_order(self) -> Indices:
        """All cells, with connected ones close together."""
        fixed = np.flatnonzero(self.design.fixed)
        return fixed if len(fixed) == self.design.cells else np.append(self.hierarchy.cells, fixed)

    @cached_property
    def is_driver(self) -> Mask:
        """(pins,) bool. Each net's driver is its first output pin or, as files often mark none, its first pin."""
        design = self.design
        driver = design.net_start[:-1].copy()
        outputs = np.flatnonzero(design.pin_drives)
        first = outputs[np.diff(design.pin_net[outputs], prepend=-1) > 0]
        driver[design.pin_net[first]] = first
        return np.bincount(driver[np.diff(design.net_start) > 0], minlength=len(design.pin_cell)) > 0

    @cached_property
    def eigenvectors(self) -> Floats:
        """(cells, 10); zero for fixed cells, which the Laplacian leaves out."""
        vectors = np.zeros((self.design.cells, spectral.COUNT), np.float32)
        if not self.design.fixed.all():
            vectors[self.hierarchy.cells] = spectral.eigenvectors(self.hierarchy)
        return vectors

    def mean_over_nets(self, values: Floats) -> Floats:
        """The mean of (cells, columns) values over each net's movable pins."""
        design = self.design
        pins = (~design.fixed[design.pin_cell]).astype(np.float32), design.pin_cell, design.net_start
        links = sparse.csr_array(pins, (design.nets, design.cells))
        return (links @ values) / np.maximum(links.sum(1), 1)[:, None]

    def directed_edges(self) -> list[sparse.csr_array]:
        """Cell to cell: from each driver to its sinks, and the reverse."""
        design = self.design
        driver = np.zeros(design.nets, np.int32)
        driver[design.pin_net[self.is_driver]] = design.pin_cell[self.is_driver]
        source = driver[design.pin_net]
        sink = design.pin_cell
        ends = source[source != sink], sink[source != sink]
        edges = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (design.cells, design.cells))
        return [edges, edges.T.tocsr()]


def _cell_type(features: Features) -> Floats:
    design = features.design
    return np.column_stack([~design.fixed & ~design.macro, design.macro, design.fixed]).astype(np.float32)


def _cell_size(features: Features) -> Points:
    return np.log1p(features.design.size / features.design.rows.height.min())


def _cell_degree(features: Features) -> Floats:
    return np.log1p(np.bincount(features.design.pin_cell, minlength=features.design.cells))


def _hops(features: Features) -> Floats:
    return np.log1p(
        np.hstack([neighbourhoods.survey(edges, False, features.near_order)[0] for edges in features.directed_edges()])
    )


def _persistence(features: Features) -> Floats:
    diagrams = (neighbourhoods.survey(edges, True, features.near_order)[1] for edges in features.directed_edges())
    return np.log1p(np.hstack([neighbourhoods.persistence_images(diagram) for diagram in diagrams]))


def _spectral_spread(features: Features) -> Floats:
    """How far a net's pins lie apart in the eigenvectors. Unlike the vectors, this compares across designs."""
    vectors = features.eigenvectors
    mean = features.mean_over_nets(vectors)
    square = features.mean_over_nets(np.einsum("ij,ij->i", vectors, vectors)[:, None])[:, 0]
    return np.log(np.maximum(square - np.einsum("ij,ij->i", mean, mean), 0) + 1e-3) / 2


Groups = dict[str, tuple[int, Callable[[Features], Floats]]]  # name -> columns, and how to compute them

CELL_GROUPS: Groups = {
    "type": (3, _cell_type),
    "size": (2, _cell_size),
    "degree": (1, _cell_degree),
    "eigenvectors": (spectral.COUNT, lambda features: features.eigenvectors),
    "hops": (2 * neighbourhoods.HOPS, _hops),
    "persistence": (2 * neighbourhoods.IMAGE_SIDE**2, _persistence),
}
NET_GROUPS: Groups = {
    "degree": (1, lambda features: np.log1p(np.diff(features.design.net_start))),
    "eigenvectors": (spectral.COUNT, lambda features: features.mean_over_nets(features.eigenvectors)),
    "spectral_spread": (1, _spectral_spread),
}
