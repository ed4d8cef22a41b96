import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from netlist_io import PlacementError
from placer_plugin.legalize import legalize_cells, legalize_macros
from placer_plugin.legalize.mending import mend, well_placed, with_macros_mended
from placer_plugin.scoring.rows import broken_rules
from tests.designs import grid, make_design, random_floorplan


def mended(widths, corners, rows, nets=(), new=(), fixed=None, weight=None):
    design = make_design([(width, 1) for width in widths], rows, nets, fixed)
    placement = mend(design, design.placed(np.array(corners, float)), np.isin(np.arange(len(widths)), new), weight)
    assert not any(map(len, broken_rules(design, placement).values()))
    return placement.xy.tolist()


def test_a_grown_cell_slides_into_the_gap_beside_it():
    corners = [[0, 0], [3, 0], [5, 0], [7, 0], [9, 0]]
    assert mended([2, 3, 2, 2, 2], corners, grid(1, 12)) == [[0, 0], [2, 0], *corners[2:]]


def test_it_pushes_the_side_with_fewer_cells():
    corners = [[1, 0], [3, 0], [5, 0], [7, 0], [9, 0]]
    assert mended([2, 3, 2, 2, 2], corners, grid(1, 12)) == [[0, 0], [2, 0], *corners[2:]]


def test_but_not_a_heavy_one():
    corners = [[1, 0], [3, 0], [5, 0], [7, 0], [9, 0]]
    moved = mended([2, 3, 2, 2, 2], corners, grid(1, 12), weight=np.array([50.0, 1, 1, 1, 1]))
    assert moved == [[1, 0], [3, 0], [6, 0], [8, 0], [10, 0]]


def test_a_new_cell_goes_where_its_nets_are_shortest():
    corners = [[20, 3], [24, 3], [0, 0]]
    assert mended([2, 2, 2], corners, grid(5, 40), [(0, 2), (1, 2), (1, 2)], new=[2])[2] == [22, 3]


def test_a_wide_cell_evicts_narrow_ones_where_no_row_has_room_for_it():
    corners = [[x, y] for y in range(3) for x in range(5)]
    moved = mended([1] * 15 + [3], [*corners, [1, 1]], grid(3, 6), new=[15])
    assert sum(now != before for now, before in zip(moved, corners, strict=False)) <= 4


def test_of_two_cells_on_one_spot_only_one_gives_way():
    design = make_design([(2, 1)] * 3, grid(1, 12))
    stays = well_placed(design, design.placed(np.array([[0.0, 0], [0, 0], [4.5, 0]])), np.ones(3, bool))
    assert sorted(stays[:2]) == [False, True]
    assert not stays[2]


@given(st.integers(0, 10_000), st.sampled_from([0.3, 0.8, 0.95]), st.sampled_from([0, 0.02, 0.2]))
def test_any_floorplan_is_mended_and_a_legal_one_is_left_alone(seed, utilization, share):
    design, wishes = random_floorplan(seed, utilization)
    try:
        legal = legalize_cells(design, legalize_macros(design, wishes))
    except PlacementError:
        assume(False)
    random = np.random.default_rng(seed)
    thrown = (random.random(design.cells) < share) & ~design.macro
    start = design.placed(np.where(thrown[:, None], random.permutation(wishes), legal))
    is_new = thrown & (random.random(design.cells) < 0.5)
    placement = mend(design, with_macros_mended(design, start, is_new), is_new)
    assert not any(map(len, broken_rules(design, placement).values()))
    moved = (placement.xy != start.xy).any(1)
    assert moved.sum() <= 8 * thrown.sum()


def test_a_design_without_room_is_refused():
    with pytest.raises(PlacementError, match="no run of free sites"):
        mended([3, 3, 2], [[0, 0], [0, 1], [0, 0]], grid(2, 4), new=[2])
