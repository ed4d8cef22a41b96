import numpy as np
import pytest

from netlist_io.geometry import starts
from placer_plugin.features import Features
from placer_plugin.forces import density, descent, dynamic_features, scalars


def test_each_cell_gets_the_steps_of_all_its_ancestors(mixed):
    hierarchy, random = Features(mixed).hierarchy, np.random.default_rng(0)
    parent, level_start, cells = np.uint32(hierarchy.parent), np.int64(hierarchy.level_start), len(hierarchy.cells)
    gradient, preconditioner = np.float32(random.uniform(1, 2, (2, len(parent) + 1, 2)))
    gate, step, settings = (
        np.float32(random.random(len(parent) + 1)),
        np.zeros_like(gradient),
        np.full(scalars.COUNT, 3, "f"),
    )
    under, node = np.zeros((len(parent), cells)), np.arange(cells)
    for _ in hierarchy.levels:
        under[node, np.arange(cells)] = 1
        node = parent[node]
    expected = under.T @ ((gate / (preconditioner @ [1, 3]))[:-1, None] * (under @ gradient[:cells]))
    whole = np.column_stack([level_start[:-1], level_start[1:]])  # as one subtree
    descent.pool(whole[1:], np.uint32(starts(np.bincount(parent))), gradient)
    descent.spread(whole, parent, preconditioner, gate, settings, gradient, step)
    np.testing.assert_allclose(step[:cells], expected, rtol=1e-4)


@pytest.mark.parametrize("large", [False, True])
def test_gather_adds_pins_to_the_gated_field(large):
    xy, footprint = np.full((3, 2), 2, "f"), np.float32([[2, 2, 0.5, 0]] * 3)  # two cells and a filler, of charge 2
    slopes = np.ones((2, 1, 4 + density.PAD_ROWS, 4 + density.PAD_COLUMNS), "f") * np.float32([1, -2]).reshape(
        2, 1, 1, 1
    )
    settings, (push, gradient), move = np.zeros(scalars.COUNT, "f"), np.zeros((2, 2, 2), "f"), np.zeros((3, 2), "f")
    settings[[scalars.DENSITY_WEIGHT, scalars.FILLER_GATE, scalars.PRECONDITIONER_WEIGHT]] = 10, 3, 4
    pins = np.uint32([0, 2, 3]), np.uint32([2, 0, 1]), np.float32([[1, 2], [3, 4], [5, 6]])
    field, is_large = (xy, footprint, np.ones(2, "f"), *slopes, np.float32([0.5, 1])), np.array([large, False, False])
    descent.repel(*field, np.float32([2]), settings, push, move, is_large)
    descent.repel_large(*field, settings, push, np.flatnonzero(is_large))
    descent.gather(*pins, push, np.float32([1, 0]), gradient)
    assert gradient.tolist() == [[10 + 6, -20 + 8], [0, 0]]
    np.testing.assert_allclose(move[2], [6, -12], rtol=1e-6)


def test_the_rate_is_the_inverse_curvature():
    xy, last_xy = np.float32(np.random.default_rng(0).normal(size=(2, 700, 2)))
    sums, settings = np.zeros((3, 2), "f"), np.ones(scalars.COUNT, "f")
    descent.compare(xy, 4 * xy, np.ones(700, "f"), last_xy, 4 * last_xy, sums)
    scalars.set_rate(settings, sums)
    np.testing.assert_allclose(settings[scalars.RATE], 1 / 4, rtol=1e-5)


def test_advance_is_nesterovs_update_and_never_leaves_the_bounds():
    move, settings = np.float32([1, np.nan, np.inf, -np.inf]), np.zeros(scalars.COUNT, "f")
    settings[[scalars.RATE, scalars.MOMENTUM]] = 2, 0.5
    settled, ahead = np.full(4, 5, "f"), np.full(4, 6, "f")
    descent.advance(move, np.zeros(4, "f"), np.full(4, 9, "f"), settings, settled, ahead)
    assert (settled.tolist(), ahead.tolist()) == ([4, 0, 0, 9], [3.5, 0, 0, 9])


def test_persistence_is_the_cosine_to_the_last_gradient():
    cells, nets, virtual = (np.zeros((1, columns), "f") for columns in dynamic_features.COLUMNS)
    place = np.ones((1, 2), "f"), np.zeros((1, 4), "f"), np.ones(2, "f"), np.ones((1, 4, 4), "f"), np.ones((1, 2), "f")
    last = np.zeros((2, 2), "f")
    for gradient in ([[2, 0], [0, 7]], [[3, 4], [0, -1]]):
        dynamic_features.measure_features(
            *place, np.float32(gradient), last, np.ones((2, 2), "f"), np.float32([4]), cells, nets, virtual
        )
    np.testing.assert_allclose(
        [cells[0, dynamic_features.PERSISTENCE], virtual[0, dynamic_features.PERSISTENCE]], [0.6, -1], rtol=1e-5
    )
