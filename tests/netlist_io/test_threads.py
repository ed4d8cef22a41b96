import threading
from functools import partial

import numpy as np
import pytest

from netlist_io import threads
from netlist_io.geometry import overlaps
from netlist_io.threads import allowing, side_by_side


def test_calls_take_threads_only_where_allowed():
    assert set(side_by_side(threading.get_ident, threading.get_ident)) == {threading.get_ident()}
    with allowing(2):
        assert sorted(side_by_side(*[partial(threading.Barrier(2).wait, 10)] * 2)) == [0, 1]


def test_the_first_calls_error_is_raised():
    with allowing(3), pytest.raises(KeyError):
        side_by_side(int, partial({}.pop, 0), [].pop)


def test_overlaps_are_the_same_in_parts(monkeypatch):
    monkeypatch.setattr(threads, "_LEAST_PART", 10)
    corners = np.random.default_rng(0).random((100, 2)) * 10
    boxes = np.hstack([corners, corners + 1])
    whole = overlaps(boxes, boxes)
    with allowing(3):
        np.testing.assert_array_equal(overlaps(boxes, boxes), whole)
