from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse import csgraph

from placer_plugin.features import CELL_GROUPS, NET_GROUPS, Features, neighbourhoods, spectral
from placer_plugin.generators import AsicSpec, generate_asic
from tests.designs import grid, make_design


def test_groups_have_their_stated_widths(mixed):
    features = Features(mixed)
    for table, compute, rows in (
        (CELL_GROUPS, features.of_cells, mixed.cells),
        (NET_GROUPS, features.of_nets, mixed.nets),
    ):
        for name, (width, _) in table.items():
            values = compute([name])
            assert values.shape == (rows, width)
            assert np.isfinite(values).all()
            assert values.std() > 0


def test_only_the_named_groups_are_computed(mixed, monkeypatch):
    monkeypatch.delattr(neighbourhoods, "survey")
    monkeypatch.delattr(spectral, "eigenvectors")
    assert Features(mixed).of_cells(["type", "degree"])[:, :3].sum(0).tolist() == [600, 4, mixed.fixed.sum()]


def test_the_driver_is_the_first_output_or_else_the_first_pin():
    design = make_design([(1, 1)] * 3, grid(2, 4), [[0, 1, 2], [], [2, 1]])
    design = replace(design, pin_drives=np.array([0, 1, 1, 0, 0], bool))
    assert Features(design).is_driver.tolist() == [False, True, False, True, False]


def test_the_hierarchy_is_a_tree_with_siblings_together_and_true_degrees(mixed):
    hierarchy = Features(mixed).hierarchy
    assert sorted(hierarchy.cells) == np.flatnonzero(~mixed.fixed).tolist()
    assert (np.diff(hierarchy.parent) >= 0).all()
    node = np.full(mixed.cells, -1)
    node[hierarchy.cells] = np.arange(len(hierarchy.cells))
    for level in hierarchy.levels:
        members = [set(net) for net in np.split(node[mixed.pin_cell], mixed.net_start[1:-1])]
        assert level.degree.tolist() == [
            sum(len(net) > 1 and k in net for net in members) for k in range(len(level.area))
        ]
        assert level.area.sum() == pytest.approx(mixed.size[~mixed.fixed].prod(1).sum())
        node = np.where(node < 0, -1, level.parent[node])
    assert node.max() == 0


def test_eigenvectors_are_close_to_a_dense_solvers():
    design = generate_asic(AsicSpec(cells=1200, rent=0.4, planted=True, pads=0))
    pins = np.ones(len(design.pin_cell)), design.pin_cell, design.net_start
    links = sparse.csr_array(pins, (design.nets, design.cells)).toarray()
    degree = np.diag(links.sum(0) + 1e-6)
    laplacian = degree - links.T @ (links / links.sum(1, keepdims=True))
    values, _ = linalg.eigh(laplacian + 1e-6, degree)
    ours = Features(design).eigenvectors.astype(float)
    roughness = np.diag(ours.T @ laplacian @ ours) / np.diag(ours.T @ degree @ ours)
    assert roughness.sum() < 1.6 * values[values > 1e-4][:10].sum()
    assert np.linalg.svd(ours / len(ours) ** 0.5)[1].min() > 0.7  # ten different directions


def random_edges():
    edges = np.random.default_rng(0).random((60, 60)) < 0.035
    np.fill_diagonal(edges, False)
    return sparse.csr_array(edges)


def test_hop_counts_agree_with_shortest_paths():
    distance = csgraph.shortest_path(random_edges(), unweighted=True)
    counts, _ = neighbourhoods.survey(random_edges(), False, np.arange(60)[::-1])
    assert counts.tolist() == [[(row == hop).sum() for hop in range(1, 7)] for row in distance]


def test_the_diagram_holds_the_cycles_of_every_band_of_hops():
    edges = random_edges()
    both, (_, diagram) = (edges + edges.T).toarray(), neighbourhoods.survey(edges, True, np.arange(60))
    assert diagram.min() == 0 < diagram.max()
    for root, distance in enumerate(csgraph.shortest_path(edges, unweighted=True)):
        for low, high in zip(*np.triu_indices(7), strict=True):
            band = (low <= distance) & (distance <= high)
            graph = both[band][:, band]
            cycles = graph.sum() // 2 - band.sum() + csgraph.connected_components(graph)[0]
            assert diagram[root, low:, : high + 1].sum() == cycles


def test_a_hub_is_in_nobody_elses_neighbourhood():
    design = make_design([(1, 1)] * 152, grid(20, 20), [[0, 1], range(1, 152)])
    counts, _ = neighbourhoods.survey(Features(design).directed_edges()[0], False, np.arange(152))
    assert counts[:2, 0].tolist() == [0, 150]
