import numpy as np
import pytest
from torch_geometric.utils import to_dense_adj

from placer_plugin.studies.tasks import FAMILIES, Task, geometric_graph


def test_horizons_are_the_papers():
    assert [Task(family).horizon(200) for family in FAMILIES] == [5] * 4
    assert [Task(family).horizon(20_000) for family in FAMILIES] == [5, 9, 16, 50]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_mean_degree_is_as_asked(dimensions):
    links, _ = geometric_graph(20_000, dimensions, 8, np.random.default_rng(0))
    assert links.sum(1).mean() == pytest.approx(8, rel=0.08)


def drawn(task):
    graph = task.draw(450, 12, np.random.default_rng(0))
    return graph, to_dense_adj(graph.edge_index)[0].numpy().astype(float), *graph.x.numpy().T[:2]


def test_the_target_is_the_update_repeated_up_to_the_horizon():
    graph, links, field, noise = drawn(Task("diam", 0.9))
    scale, state = np.diag(links.sum(1) ** -0.5), field + noise / 2
    for step in range(12):
        state = 0.9 * scale @ links @ scale @ state + 0.1 * field
        assert graph.path[:, step].numpy() == pytest.approx(1.5 * state - 0.25, abs=1e-5)
    assert graph.y[:, 0].equal(graph.path[:, Task("diam").horizon(450) - 1])


def test_pagerank_is_the_fixed_point():
    graph, links, field, noise = drawn(Task("pagerank", 0.95))
    solution = np.linalg.solve(np.eye(len(links)) - 0.95 * links / links.sum(1)[:, None], 0.025 * (field + noise))
    assert graph.y[:, 0].numpy() == pytest.approx(solution, abs=1e-5)
