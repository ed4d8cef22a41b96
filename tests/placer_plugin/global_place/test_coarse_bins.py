from dataclasses import replace

import numpy as np
import pytest

import placer_plugin
from placer_plugin.features import Features
from placer_plugin.global_place import pacing
from placer_plugin.global_place.problem import build_problem


@pytest.mark.parametrize("shape", [(250, 250), (135, 675)])
def test_coarse_bins_keep_the_free_area_and_never_hold_more_than_all(mixed, shape):
    capacity = np.ones((1, *shape))
    capacity[:, :31, :57] = 0
    coarse = replace(build_problem(Features(mixed)), capacity=capacity).coarsened().capacity
    assert coarse.size < capacity.size / 3
    assert coarse.mean() == pytest.approx(capacity.mean())
    assert (coarse[0, 0, 0], coarse.min(), coarse.max()) == (0, 0, 1)


def test_starting_on_them_gives_about_the_same_wires(mixed, monkeypatch):
    fine = placer_plugin.place(mixed, loops=20).report["hpwl"]
    monkeypatch.setattr(pacing, "_FEWEST_BINS_TO_COARSEN", 8)
    assert 0 < abs(placer_plugin.place(mixed, loops=20).report["hpwl"] / fine - 1) < 0.1
