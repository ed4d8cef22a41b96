import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netlist_io.geometry import carve, grouped, overlapping_others, overlaps, uncovered
from netlist_io.sites import disjoint_rows, free_segments
from tests.designs import make_rows

boxes = st.lists(st.tuples(*[st.integers(0, 12)] * 2, *[st.integers(0, 8)] * 2), max_size=25).map(
    lambda items: np.array([(x, y, x + w, y + h) for x, y, w, h in items], float).reshape(-1, 4)
)


def painted(some):
    canvas = np.zeros((20, 20), int)
    for left, bottom, right, top in some.astype(int):
        canvas[bottom:top, left:right] += 1
    return canvas


@given(boxes, boxes)
def test_overlaps_agrees_with_trying_every_pair(a, b):
    shared = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    assert sorted(zip(*overlaps(a, b), strict=True)) == sorted(zip(*np.nonzero((shared > 0).all(2)), strict=True))


@given(boxes)
def test_uncovered_is_exactly_the_rest(some):
    assert (painted(uncovered(np.array([0, 0, 20, 20.0]), some)) == (painted(some) == 0)).all()


def test_a_pile_of_boxes_does_not_take_quadratic_memory():
    assert len(overlapping_others(np.tile([0, 0, 3, 8.0], (200_000, 1)))[0]) == 200_000


def test_a_cutter_takes_a_strips_full_height():
    _, pieces = carve(np.array([[0, 0, 10, 4.0]]), np.array([[2, 3, 4, 9.0], [3, 1, 5, 2], [9, -1, 12, 1]]))
    assert pieces.tolist() == [[0, 0, 2, 4], [5, 0, 9, 4]]


def test_an_obstacle_takes_every_site_that_it_touches():
    free = free_segments(make_rows([(1, 0, 5, 2, 10)]), np.array([[6, 1, 9.5, 2]]))
    assert (free.x.tolist(), free.sites.tolist()) == ([1, 11], [2, 5])


def test_of_overlapping_rows_the_lower_is_kept():
    assert disjoint_rows(make_rows([(0, y, 5, 1, 9) for y in (8, 4, 0, 13)])).y.tolist() == [0, 8, 13]


def test_grouping_is_a_stable_sort():
    keys = np.random.default_rng(0).integers(20, size=100)
    order, start = grouped(keys, 25)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    assert start.tolist() == [(keys < key).sum() for key in range(26)]
