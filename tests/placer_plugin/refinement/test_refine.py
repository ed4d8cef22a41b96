from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netlist_io.design import FLIPPED, MIRRORED
from placer_plugin.devices.cpu import CPU, Device
from placer_plugin.legalize import legalize_cells, legalize_macros, on_rows
from placer_plugin.pipeline.verdict import violations
from placer_plugin.refinement import Annealing, anneal, refine
from placer_plugin.scoring import hpwl
from tests.designs import grid, make_design, random_floorplan
from tests.gpu.shaped import Shaped


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([0.3, 0.97]), st.sampled_from([Device(2), Shaped()]))
def test_random_floorplans_stay_legal_and_get_shorter(seed, utilization, device):
    design, xy = random_floorplan(seed, utilization)
    legal = design.placed(legalize_cells(design, legalize_macros(design, xy)))
    refined = refine(design, legal, Annealing(100, seed, device))
    assert violations(design, refined) == {}
    assert hpwl(design, refined) < hpwl(design, legal)


def test_a_shuffled_chain_in_a_full_row_is_put_in_order():
    design = make_design([(1, 1)] * 10, grid(1, 10), list(pairwise(range(10))), fixed={0: (0, 0), 9: (9, 0)})
    xy = np.array([[x, 0.0] for x in (0, 5, 2, 7, 1, 8, 3, 6, 4, 9)])
    assert refine(design, design.placed(xy), Annealing(2000, 0, CPU)).xy[:, 0].tolist() == list(range(10))


@pytest.mark.parametrize("turning", [False, True])
def test_without_heat_no_sweep_lengthens_the_true_wirelength(mixed, monkeypatch, turning):
    """The kernel's incremental lengths, checked against the plain sum."""
    monkeypatch.setattr(anneal, "_HEAT", 0)
    if turning:
        rules = replace(mixed.constraints, stances=np.array([[0, FLIPPED]]), symmetry=np.ones((mixed.cells, 2), bool))
        offset = np.random.default_rng(0).uniform(-0.5, 0.5, mixed.pin_offset.shape) * mixed.size[mixed.pin_cell]
        rows = replace(mixed.rows, kind=np.arange(len(mixed.rows)) % 2)
        mixed = replace(mixed, constraints=rules, pin_offset=offset, rows=rows)
    placement, lengths = on_rows(mixed, mixed.given.xy), []
    for seed in range(300):
        lengths.append(hpwl(mixed, placement))
        placement = refine(mixed, placement, Annealing(1, seed, CPU))
    assert max(np.diff(lengths)) <= 1e-3
    assert lengths[-1] < 0.9 * lengths[0]
    assert (placement.orientation == MIRRORED).any() == turning


def test_many_tiles_give_one_legal_result_on_any_number_of_threads(mixed, monkeypatch):
    monkeypatch.setattr(anneal, "_CELLS_PER_TILE", 50)
    one, three = (refine(mixed, mixed.given, Annealing(100, 0, Device(threads))) for threads in (1, 3))
    assert (one.xy == three.xy).all()
    assert violations(mixed, one) == {}
    assert hpwl(mixed, one) < 0.9 * hpwl(mixed, mixed.given)


@pytest.mark.parametrize("device", [CPU, Shaped()])
def test_inflation_keeps_cells_from_drawing_together(device):
    count = 40 * 20
    design = make_design([(1, 1)] * count, grid(40, 40), [(k, 410) for k in range(count)])
    even = design.placed(np.array([(2 * (k % 20), k // 20) for k in range(count)], float))

    def in_middle(**options):
        return (abs(refine(design, even, Annealing(1000, 0, device, **options)).xy - 19.5) < 10).all(1).sum()

    assert in_middle(inflation=np.full(count, 2.0)) < 0.65 * 400 < 0.9 * 400 < in_middle()
