from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import placer_plugin
from netlist_io import InputError
from netlist_io.metal import Metal, Shapes, Tracks
from placer_plugin.routing.router import route
from placer_plugin.routing.supply import Grid, supply
from tests import library
from tests.designs import grid, make_design


def metal(tracks=4, side=8, **more):
    """Gcells of 10 by 10, with so many tracks each way."""
    pitch = 10 / tracks
    layers = tuple(Tracks(name, name == "v", pitch / 2, pitch, tracks * side, 1.0) for name in "hv")
    return Metal(layers, np.array([0, 0, 10, 10.0]) * side, (10, 10), **more)


def routed(nets, wires, **how):
    """Each net is a list of gcells."""
    points = [10 * np.array(point) + 4.5 for net in nets for point in net]
    cells = iter(range(len(points)))
    design = make_design(
        [(1, 1)] * len(points), grid(80, 80), [[next(cells) for _ in net] for net in nets], dict(enumerate(points))
    )
    return route(replace(design, metal=wires), design.given, **how)


def test_each_straight_run_counts_the_gcells_that_it_touches():
    assert routed([[(1, 1), (4, 1)]], metal()).length == 40
    assert routed([[(1, 1), (4, 3)]], metal()).length == 40 + 30
    assert routed([[(1, 1), (1, 1)]], metal()).length == 0


def test_wires_go_around_a_full_edge_and_overflow_only_a_full_cut():
    bus = [[(1, 3), (6, 3)]] * 7
    assert routed(bus, metal(), rounds=0).overflow == 3 * 5
    around = routed(bus, metal())
    assert (around.overflow, around.length > 7 * 60) == (0, True)
    across = [[(0, row), (1, row)] for row in range(2)] * 5
    assert routed(across, metal(side=2)).overflow == 10 - 2 * 4


@given(st.integers(0, 2**32))
def test_the_demand_is_that_of_walking_each_route(seed):
    random = np.random.default_rng(seed)
    routes = routed([random.integers(8, size=(random.integers(2, 6), 2)) for _ in range(25)], metal(2))
    walked = np.zeros((2, 8, 8))
    for (start, end), axis, middle in zip(*routes.wires, strict=True):
        at = start.copy()
        for way, goal in ((axis, middle), (1 - axis, end[1 - axis]), (axis, end[axis])):
            while at[way] != goal:
                following = at + np.sign(goal - at[way]) * np.eye(2, dtype=int)[way]
                column, row = np.minimum(at, following)
                walked[way, row, column] += 1
                at = following
        assert (at == end).all()
    assert np.array_equal(routes.demand, walked)
    assert routes.overflow == np.maximum(walked - routes.supply, 0).sum()


def test_shapes_block_whole_tracks_and_overlapping_ones_count_once():
    boxes = np.array([[10, 11, 30, 14], [10, 12, 30, 13], [50, 0, 80, 80], [1, 71, 2, 72]], float)
    wires = metal(fixed=Shapes(boxes, np.zeros(4, int)))
    design = replace(make_design([(1, 1)], grid(80, 80)), metal=wires)
    horizontal, vertical = supply(design, wires, design.given, Grid.over(wires, 1))
    assert horizontal[1].tolist() == [4, 2, 2, 4, 4, 0, 0, 0]
    assert horizontal[7, :2].tolist() == [3, 4]
    assert (vertical[:-1] == 4).all()
    halved = wires.with_settings(None, 0.45)
    assert supply(design, halved, design.given, Grid.over(wires, 1))[0, 1, :6].tolist() == [1, 1, 1, 1, 1, 0]


def test_a_macros_obstructions_turn_and_move_with_it(save, lef):
    obstruction = "OBS LAYER m3 ; RECT 0 0 9 3 ; END\nEND WALL"
    wall = library.macro("WALL", 9, 6, {"A": (1, 1)}, "BLOCK", None).split("OBS")[0] + obstruction
    lefs = [*lef, save("wall.lef", wall)]

    def closed(place):
        text = library.def_text([f"w WALL + FIXED {place}", "u INV + PLACED ( 1000 1000 ) N"])
        design = placer_plugin.read(save("top.def", text), lef=lefs)
        tracks = supply(design, design.metal, design.given, found := Grid.over(design.metal, 2))
        return (np.argwhere(tracks[0, :, :-1] == 0)[:, ::-1] * found.gcell).tolist()

    side = 15 * 0.224  # between the pitches of m2 and m3
    assert closed(f"( 0 {1000 * side - 1:.0f} ) N") == []
    tall = wall.replace("RECT 0 0 9 3", "RECT 0 0 9 4")
    save("wall.lef", tall)
    assert np.allclose(closed("( 0 3000 ) N"), [[0, side], [side, side]])
    assert np.allclose(closed("( 0 4500 ) FS"), [[0, 2 * side], [side, 2 * side]])


def test_the_report_states_the_settings(place):
    text = library.def_text(*library.chain(["INV"] * 20))
    report = place(text).report
    assert (report["layers"], report["track_share"], report["routing_overflow"]) == ("m2:m3", "0.75", 0)
    report = place(text, layers="M1:m3", track_share="m2=0.25, 0.5").report
    assert (report["layers"], report["track_share"]) == ("m1:m3", "0.5,m2=0.25")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"layers": "m2"}, "give the lowest and the highest, as in --layers m2:m3"),
        ({"layers": "m3:m2"}, "give the lowest and the highest"),
        ({"layers": "m2:m9"}, "'m9' is no routing layer; choose among m1, m2, m3"),
        ({"layers": "m2:m2"}, "leave no horizontal track"),
        ({"track_share": 75}, "choose a share from 0 to 1"),
        ({"track_share": "nan"}, "choose a share from 0 to 1"),
        ({"track_share": "m2=0"}, "leave no vertical track"),
    ],
)
def test_bad_settings_are_refused(place, settings, cause):
    with pytest.raises(InputError, match=cause):
        place(library.def_text(*library.chain(["INV"] * 5)), **settings)
