"""Whole placements on the test library. Each rule is checked here by its own arithmetic, not only by `check`."""

from dataclasses import replace

import numpy as np
import pytest

import placer_plugin
from netlist_io import InputError, Placement, PlacementError
from netlist_io.design import FLIPPED, MIRRORED
from netlist_io.geometry import overlapping_others
from tests.library import CELLS, GATE, chain, def_text, macro, pin, rows, section


def boxes_of(result):
    return result.design.boxes(result.placement)[~result.design.fixed].round(6)


def share_covered(result, box):
    low, high = np.maximum(boxes_of(result)[:, :2], box[:2]), np.minimum(boxes_of(result)[:, 2:], box[2:])
    return (high - low).clip(0).prod(1).sum() / ((box[2] - box[0]) * (box[3] - box[1]))


def gaps_in_sites(result):
    """Between neighbours in each row."""
    boxes, gaps = result.design.boxes(result.placement)[result.design.blocking].round(6), []
    for y in result.design.rows.y + 1:
        row = np.sort(boxes[(boxes[:, 1] < y) & (boxes[:, 3] > y)], 0)
        gaps += list(((row[1:, 0] - row[:-1, 2]) / 0.2).round())
    return np.array(gaps)


def test_cells_follow_their_rows_and_mirror_only_where_allowed(place):
    result = place(def_text(*chain(["INV", "STIFF", "BARE"] * 40)))
    orientation = result.placement.orientation
    assert ((orientation & 1) == ((result.placement.xy[:, 1] - 1) / 2).round() % 2).all()
    mirrored = np.isin(orientation, [MIRRORED, MIRRORED ^ FLIPPED])
    assert mirrored[0::3].any()
    assert not mirrored[1::3].any()
    turned = Placement(result.placement.xy, orientation ^ FLIPPED)
    assert placer_plugin.check(result.design, turned)["violations"]["wrong_orientation"]["count"] == 120


def test_tall_cells_stand_on_their_rails(place):
    result = place(def_text(*chain(["ON_GROUND", "ON_POWER", "TRIPLE", "INV", "INV"] * 12)))
    row, upside_down = ((result.placement.xy[:, 1] - 1) / 2).round(), result.placement.orientation & 1
    assert (row[0::5] % 2 == 0).all()
    assert (row[1::5] % 2 == 1).all()
    assert (upside_down[2::5] == row[2::5] % 2).all()
    assert upside_down[2::5].any()
    moved = result.placement.xy.copy()
    moved[0, 1] = 3
    assert (
        "wrong_site" in placer_plugin.check(result.design, Placement(moved, result.placement.orientation))["violations"]
    )


def test_tall_cells_keep_to_rows_of_their_own_site_where_there_are_any(place):
    floor = rows(10, 100) + "ROW d double 1000 9000 N DO 100 BY 1 STEP 200 0 ;\n"
    assert (place(def_text(*chain(["ON_GROUND", "INV"] * 8), floor=floor)).placement.xy[::2, 1] == 9).all()


def test_hybrid_rows_take_only_their_own_cells(place):
    floor = "".join(
        f"ROW r{site}{k} {site} 1000 {y + 5000 * k} {way} DO 100 BY 1 STEP 200 0 ;\n"
        for k in range(4)
        for site, y, way in (("core", 1000, "N"), ("tall", 3000, "FS"), ("both", 1000, "N"))
    )
    result = place(def_text(*chain(["INV", "TALL", "HYBRID"] * 25), floor=floor))
    assert ((result.placement.xy[:, 1] - 1) % 5).tolist() == [0, 2, 0] * 25
    assert (result.placement.orientation & 1).tolist() == [0, 1, 0] * 25


def test_a_floorplan_is_made_for_cells_of_two_core_sites(save, lef):
    gates = "".join(f"{'TALL' if k % 3 else 'INV'} u{k} (.A(n{k}), .Y(n{k + 1}));" for k in range(300))
    result = placer_plugin.place(save("t.v", f"module t; {gates} endmodule"), lef=lef)
    height_at = dict(zip(result.design.rows.y.round(6), result.design.rows.height, strict=True))
    assert [height_at[y] for y in result.placement.xy[:, 1].round(6)] == result.design.size[:, 1].tolist()


@pytest.mark.parametrize("kind", ["+ TYPE FENCE", ""])
def test_an_l_shaped_region_holds_its_members(place, kind):
    more = section("REGIONS", [f"r ( 1000 1000 ) ( 21000 5000 ) ( 1000 5000 ) ( 6100 21000 ) {kind}"])
    more += section("GROUPS", ["g u1* + REGION r"])
    result = place(def_text(*chain(["INV"] * 119 + ["ON_GROUND"] * 4), more=more))
    boxes, member = boxes_of(result), np.char.startswith(result.design.cell_names.astype(str), "u1")
    assert ((boxes[:, 3] <= 5) | (boxes[:, 2] <= 6.1))[member].all()
    assert ((boxes[:, 1] >= 5) & (boxes[:, 0] >= 6.1))[~member].all() == bool(kind)


def test_a_guide_is_only_a_wish(place):
    more = section("REGIONS", ["r ( 1000 1000 ) ( 3000 3000 ) + TYPE GUIDE"]) + section("GROUPS", ["g * + REGION r"])
    assert boxes_of(place(def_text(*chain(["INV"] * 12), more=more))).max() < 10


def test_a_fence_too_small_for_its_cells_is_named(place):
    more = section("REGIONS", ["r ( 1000 1000 ) ( 3000 3000 ) + TYPE FENCE"]) + section("GROUPS", ["g * + REGION r"])
    with pytest.raises(PlacementError, match=r"region 'r' is too small for its cells.*enlarge it"):
        place(def_text(*chain(["INV"] * 12), more=more))


@pytest.mark.parametrize(
    ("option", "cells", "low", "high"),
    [("", 120, 0, 0), ("+ SOFT", 120, 0, 0), ("+ SOFT", 250, 0.3, 1), ("+ PARTIAL 40", 200, 0.1, 0.4)],
)
def test_blockages(place, option, cells, low, high):
    more = section("BLOCKAGES", [f"PLACEMENT {option} RECT ( 1000 1000 ) ( 11000 21000 )"])
    assert low <= share_covered(place(def_text(*chain(["INV"] * cells), more=more)), [1, 1, 11, 21]) <= high


def test_a_macro_placed_at_zero_moves_and_keeps_its_halo(place):
    components, nets = chain(["RAM + PLACED ( 0 0 ) N + HALO 1000 500 300 2000"] + ["INV"] * 100)
    result = place(def_text(components, nets, floor=rows(12, 100), die=(22000, 26000)))
    upright = result.placement.orientation[0] == 0
    assert upright or result.placement.orientation[0] == FLIPPED  # Either way, its halo takes one row below and above.
    halo = boxes_of(result)[0] + ([-1, -0.5, 0.3, 2] if upright else [-1, -2, 0.3, 0.5])
    assert (boxes_of(result)[0, :2] >= 1).all()
    assert share_covered(result, halo) == pytest.approx(10.1 * 12.3 / (11.4 * 14.8))


def test_blocks_get_channels_between_them_where_there_is_room(place):
    def channel(sites, **options):
        text = def_text(*chain(["RAM", "RAM", "INV"]), floor=rows(14, sites), die=(90000, 30000))
        left, right = np.sort(boxes_of(place(text, **options))[:2], 0)
        return max(right[:2] - left[2:])

    assert channel(400) >= 12
    assert min(channel(400, routability=False, seed=seed) for seed in range(3)) < 6
    assert channel(110) < 6


def test_a_block_stays_where_rows_were_cut_for_it(place):
    floor = rows(10, 40) + "ROW far core 20000 1000 N DO 5 BY 1 STEP 200 0 ;\n"
    result = place(def_text(*chain(["RAM + PLACED ( 9510 4000 ) S"] + ["INV"] * 100), floor=floor))
    assert result.placement.xy[0].tolist() == [9.51, 4]


def test_buffers_on_both_sides_of_a_large_fixed_macro_get_off_it(place):
    buffers = [f"b{k} INV" for k in range(60)]
    nets = [f"{end} ( m {end} ) " + " ".join(f"( b{k} {end} )" for k in range(60)) for end in "AY"]
    result = place(def_text(["m RAM + FIXED ( 6000 4900 ) N", *buffers], nets))
    assert share_covered(result, [6, 4.9, 16.1, 17.2]) == 0
    assert result.report["overflow"] < 0.2  # The loop got them off, not the legalizer.


def test_padding_keeps_cells_apart_and_taps_stay(place):
    components, nets = chain(["INV"] * 100)
    result = place(def_text([*components, "t TAP + PLACED ( 11000 9000 ) N"], nets), padding=2)
    assert np.sort(gaps_in_sites(result))[2:].min() >= 4
    assert gaps_in_sites(result).min() >= 2
    assert result.placement.xy[-1].tolist() == [11, 9]


@pytest.mark.parametrize(("cells", "padding"), [(60, 0), (125, 0), (60, 1)])
def test_no_one_site_gap_is_left_without_a_one_site_filler(place, save, lef, cells, padding):
    components, nets = chain(["INV", "NAND"] * cells + ["ON_GROUND"] * 3)
    taps = [f"t{k} TAP + FIXED ( {4000 + 1400 * k} {1000 + 2000 * k} ) N" for k in range(10)]
    text = def_text(components + taps, nets)
    assert 1 in gaps_in_sites(place(text, padding=padding))
    strict = place(text, lef=[lef[1], save("no_fill1.lef", CELLS)], padding=padding)
    assert 1 not in gaps_in_sites(strict)
    assert "one_site_gap" in placer_plugin.check(strict.design, place(text, padding=padding).placement)["violations"]


def test_unplaced_pins_go_on_free_tracks_near_their_logic(place):
    floor = rows(10, 100) + "TRACKS X 30 DO 100 STEP 220 LAYER m2 ;\nTRACKS Y 70 DO 80 STEP 270 LAYER m3 ;\n"
    components = ["right INV + FIXED ( 20400 11000 ) N", "low INV + FIXED ( 9000 1000 ) N", "u INV"]
    nets = ["r ( right A ) ( PIN r0 ) ( PIN r1 )", "l ( low A ) ( PIN l )", "taken ( PIN taken ) ( u A )"]
    pins = ["r0 + NET r", "r1 + NET r", "l + NET l", pin("taken", 9050, 0)]
    result = place(def_text(components, nets, pins, floor))
    r0, r1, low = (result.placement.xy[3:6] * 1000).round()
    assert min(r0[0], r1[0]) > 21500 > 500 > low[1]
    assert (r0[1] - 70) % 270 == (r1[1] - 70) % 270 == (low[0] - 30) % 220 == 0
    assert 0 < abs(r0[1] - r1[1]) < 1000 > abs(r0[1] - 11500)
    assert 220 < abs(low[0] - 9050) < 1200


def knotted(chained, knot):
    """A long chain of cells, and a knot of others that are wired to each other at random."""
    components, nets = chain(["INV"] * chained)
    loads = np.random.default_rng(0).permuted(np.tile(np.arange(knot), (2, 1)), axis=1).T
    components += [f"k{k} NAND" for k in range(knot)]
    nets += [f"knot{k} ( k{k} Y ) ( k{a} A ) ( k{b} B )" for k, (a, b) in enumerate(loads)]
    return def_text(components, nets, floor=rows(100, 1000), die=(202000, 202000))


def test_the_default_density_leaves_room_and_a_given_one_must_fit(place):
    spread, tight = (place(knotted(1, 3000), routability=False, **options) for options in ({}, {"density": 1}))
    assert spread.placement.xy.std(0).prod() > 1.18 * tight.placement.xy.std(0).prod()
    full = def_text(*chain(["INV"] * 300))
    assert place(full).report["density"] == pytest.approx(0.9)
    with pytest.raises(InputError, match=r"under the utilization; choose at least 0.9"):
        place(full, density=0.8)


def test_without_tracks_routability_spreads_the_hottest_spots(save, lef):
    design = replace(placer_plugin.read(save("top.def", knotted(6000, 1500)), lef=lef), metal=None)
    spread, tight = (placer_plugin.place(design, routability=on).report for on in (True, False))
    assert spread["rudy"] < 0.93 * tight["rudy"]
    assert "routed_length" not in spread


def test_a_heavy_net_gets_shorter(place):
    components, nets = chain(["NAND"] * 150)
    far = "far " + " ".join(f"( u{k} B )" for k in range(0, 150, 25))
    light, heavy = (place(def_text(components, [*nets, f"{far} + WEIGHT {weight}"])) for weight in (1, 30))
    lengths = [placer_plugin.scoring.net_lengths(result.design, result.placement)[-1] for result in (light, heavy)]
    assert lengths[1] < 0.7 * lengths[0]


@pytest.mark.parametrize(("layer", "barred"), [("m3", "FLOP"), ("m2", "FLOP INV")])
def test_cells_keep_out_from_under_the_straps_that_would_hide_their_pins(place, layer, barred):
    straps = np.arange(2500, 21000, 2500)
    wires = " NEW ".join(f"{layer} 300 ( {x} 0 ) ( * 22000 )" for x in straps)
    masters = ["INV", "INV", "INV", "FLOP"] * 25
    result = place(def_text(*chain(masters), more=section("SPECIALNETS", [f"VDD + USE POWER + ROUTED {wires}"])))
    boxes = boxes_of(result) * 1000
    under = ((boxes[:, :1] < straps + 150) & (boxes[:, 2:3] > straps - 150)).any(1)
    assert set(np.array(masters)[under]) == {"FLOP", "INV"} - set(barred.split())
    unaware = place(def_text(*chain(masters))).placement
    assert "under_strap" in placer_plugin.check(result.design, unaware)["violations"]


def test_a_cell_too_wide_for_any_gap_between_straps_is_named(place, caplog):
    wires = " NEW ".join(f"m3 100 ( {x} 0 ) ( * 22000 )" for x in range(1500, 22000, 1500))
    place(def_text(*chain(["INV", "FLOP"]), more=section("SPECIALNETS", [f"VDD + USE POWER + ROUTED {wires}"])))
    assert "must lie under one: 'u1'" in caplog.text


@pytest.mark.parametrize(
    ("given", "sites", "ways"), [(" + PLACED ( 0 0 ) E", 300, [5, 7]), ("", 60, [4, 5, 6, 7]), ("", 300, [0, 2])]
)
def test_a_block_lies_on_its_side_if_it_came_so_or_must(place, save, lef, given, sites, ways):
    wide = save("wide.lef", macro("WIDE", 30, 6, {"A": (0.1, 3), "Y": (29, 3)}, "BLOCK", None, "Y R90"))
    text = def_text(*chain([f"WIDE{given}", "INV", "INV"]), floor=rows(20, sites), die=(70000, 42000))
    result = place(text, lef=[*lef, wide], routability=False)
    assert result.placement.orientation[0] in ways
    assert result.report["hpwl"] < 8  # Its pins turned with it.


def test_a_tall_cell_without_rails_goes_on_the_row_of_its_site(place, save, lef):
    bare = save("bare.lef", macro("DOUBLE", 0.6, 4, GATE, site="double", rails=()))
    floor = rows(3, 20).split("\n", 1)[1] + "ROW d double 1000 3000 N DO 20 BY 1 STEP 200 0 ;\n"
    assert place(def_text(*chain(["DOUBLE", "INV"]), floor=floor), lef=[*lef, bare]).placement.xy[0, 1] == 3


@pytest.mark.parametrize(
    ("masters", "options"), [(["RAM"] * 5 + ["INV"] * 9, {}), (["INV", "FLOP"] * 40, {"padding": 4, "utilization": 1})]
)
def test_a_core_that_we_size_holds_the_design(save, lef, masters, options):
    gates = "".join(f"{master} u{k} (.A(n{k}), .Y(n{k + 1}));" for k, master in enumerate(masters))
    assert placer_plugin.place(save("t.v", f"module t; {gates} endmodule"), lef=lef, **options).report["legal"]


@pytest.mark.parametrize("pins", [0, 1, 2])
def test_a_huge_empty_die_costs_no_wire(place, pins):
    def excess(side):
        """Beyond the one crossing that two pins in opposite corners need."""
        components, nets = chain(["INV", "NAND"] * 100)
        ports = [pin("p0", 0, 0), pin("p1", side, side)][:pins]
        nets += ["p0 ( PIN p0 ) ( u1 B )", "p1 ( PIN p1 ) ( u199 B )"][:pins]
        return place(def_text(components, nets, ports, "", die=(side, side))).report["hpwl"] - (pins == 2) * side / 500

    assert excess(5_000_000) < 1.15 * excess(60_000) + 60 * (pins == 2)


def test_padding_goes_by_master_or_name_and_by_side(place, caplog):
    masters = ["INV", "NAND"] * 50
    result = place(def_text(*chain(masters)), padding=["0:1", "N*D=3:0", "u0=5", "gone=1"], density=1)
    sites = np.array([(5, 5), *((0, 1) if master == "INV" else (3, 0) for master in masters[1:])])
    padded = boxes_of(result) + 0.2 * np.column_stack([-sites[:, 0], 0 * sites[:, 0], sites[:, 1], 0 * sites[:, 0]])
    assert not len(overlapping_others(padded)[0])
    assert 0 in gaps_in_sites(result)
    assert np.isin(result.placement.orientation, [MIRRORED, MIRRORED ^ FLIPPED]).any()
    assert "'gone' is not used" in caplog.text
