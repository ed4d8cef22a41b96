from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from placer_plugin.legalize import legalize_cells, legalize_macros
from placer_plugin.refine import anneal, refine
from placer_plugin.scoring import hpwl, violations
from tests.designs import grid, make_design, random_floorplan


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([0.3, 0.97]))
def test_random_floorplans_stay_legal_and_get_shorter(seed, utilization):
    design, xy = random_floorplan(seed, utilization)
    legal = legalize_cells(design, legalize_macros(design, xy))
    refined = design.placed(refine(design, legal, 100, seed, 2))
    assert violations(design, refined) == {}
    assert hpwl(design, refined) < hpwl(design, design.placed(legal))


def test_a_shuffled_chain_in_a_full_row_is_put_in_order():
    design = make_design([(1, 1)] * 10, grid(1, 10), list(pairwise(range(10))), fixed={0: (0, 0), 9: (9, 0)})
    xy = np.array([[x, 0.0] for x in (0, 5, 2, 7, 1, 8, 3, 6, 4, 9)])
    assert refine(design, xy, 2000, 0, 1)[:, 0].tolist() == list(range(10))


def test_without_heat_no_sweep_lengthens_the_true_wirelength(mixed, monkeypatch):
    """The kernel's incremental lengths, checked against the plain sum."""
    monkeypatch.setattr(anneal, "_HEAT", 0)
    xy, lengths = mixed.given.xy, []
    for seed in range(300):
        lengths.append(hpwl(mixed, mixed.placed(xy)))
        xy = refine(mixed, xy, 1, seed, 1)
    assert max(np.diff(lengths)) <= 1e-3
    assert lengths[-1] < 0.9 * lengths[0]


def test_many_tiles_give_one_legal_result_on_any_number_of_threads(mixed, monkeypatch):
    monkeypatch.setattr(anneal, "_CELLS_PER_TILE", 50)
    one, three = (refine(mixed, mixed.given.xy, 100, 0, threads) for threads in (1, 3))
    assert (one == three).all()
    assert violations(mixed, mixed.placed(one)) == {}
    assert hpwl(mixed, mixed.placed(one)) < 0.9 * hpwl(mixed, mixed.given)
