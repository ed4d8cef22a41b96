import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from netlist_io.geometry import starts
from placer_plugin.forces.trees import pull_along_trees
from placer_plugin.routing.branches import branches, forks


@given(st.integers(0, 2**32))
def test_branches_span_each_wanted_net_and_forks_hold_each_once(seed):
    random = np.random.default_rng(seed)
    degree = random.integers(1, 30, 6)
    start, wanted = starts(degree), random.random(6) < 0.8
    xy = random.integers(40, size=(start[-1], 2)).astype(float)
    net = np.repeat(np.arange(6), degree)
    found = branches(xy, start, start[:-1] + random.integers(degree), wanted)
    assert len(found) == (degree - 1) @ wanted
    assert (net[found[:, 0]] == net[found[:, 1]]).all()
    graph = coo_array((np.ones(len(found)), found.T), (len(xy), len(xy)))
    assert connected_components(graph, directed=False)[0] == len(xy) - len(found)
    distance = (abs(xy[:, None] - xy).sum(2) + 1e-6) * (net[:, None] == net) * wanted[net]
    length = abs(xy[found[:, 0]] - xy[found[:, 1]]).sum()
    assert length <= 1.3 * minimum_spanning_tree(distance).sum()

    cut = forks(found, len(xy))
    held = [(pin, parent) for pin, parent in found for fork in cut if pin in fork and parent in fork]
    assert held == list(map(tuple, found))
    assert np.ptp(xy[cut], axis=1).sum() <= length


def test_pulls_are_the_gradient_of_the_smoothed_lengths():
    random = np.random.default_rng(0)
    xy, offset, gradient = random.normal(size=(3, 4, 2)).astype(np.float32)
    axis_weight = random.uniform(0.5, 2, (4, 2)).astype(np.float32)
    node = np.array([2, 0, 3, 1], np.uint32)
    start, neighbours = np.array([0, 1, 3, 4, 4], np.int32), np.array([1, 0, 2, 1], np.int32)

    def cost(pins):
        apart = abs(np.diff(pins[:3], axis=0))
        return 2 * (apart - 0.5 * np.log(apart + 0.5)).sum()

    pins = (xy[node] + offset).astype(float)
    slope = [(cost(pins + step) - cost(pins - step)) / 2e-5 for step in 1e-5 * np.eye(8).reshape(8, 4, 2)]
    expected = (gradient + np.reshape(slope, (4, 2))) * axis_weight
    weights = np.full(4, 2, np.float32), axis_weight
    pull_along_trees(xy, node, offset, np.array([0.5], np.float32), gradient, start, neighbours, *weights)
    assert np.allclose(gradient, expected, atol=1e-4)
