"""What the weights do to whole placements."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import placer_plugin
from placer_plugin.options import Clocking
from placer_plugin.timing.loading import load_timer
from placer_plugin.timing.weights import TimingWeights
from tests.timing_library import Circuit, clock, liberty_text, random_cells

WIRE = (20, 0.2)


@pytest.fixture(scope="module")
def logic(tmp_path_factory):
    """The design, what times it, its untimed result, and the period at which that is just on time."""
    folder = tmp_path_factory.mktemp("logic")
    design = Circuit(folder, random_cells(800, 60), clock(100), liberty_text(per_load=0.05, per_slew=0.1)).design
    clocking = {"lib": folder / "cells.lib", "sdc": folder / "top.sdc", "wire_rc": WIRE}
    untimed = placer_plugin.place(design)
    period = 0.001 - placer_plugin.check(design, untimed.placement, clock_period=0.001, **clocking)["wns"]
    return design, clocking, untimed, period


@pytest.mark.parametrize("stage", ["global", "legal", "detailed"])
def test_every_stage_gains_slack_for_little_wire(logic, stage):
    design, clocking, _, period = logic
    clocking = clocking | {"clock_period": 0.8 * period}
    before = placer_plugin.check(design, placer_plugin.place(design, stage=stage).placement, **clocking)
    after = placer_plugin.place(design, stage=stage, **clocking).report
    assert 0.7 * before["tns"] < after["tns"] <= 0
    assert before["wns"] < after["wns"]
    assert after["hpwl"] < 1.06 * before["hpwl"]


def test_the_fixed_rules_place_a_design_with_room_to_spare_as_if_untimed(logic):
    design, clocking, _, period = logic
    untimed = placer_plugin.place(design, model="untrained")
    timed = placer_plugin.place(design, model="untrained", clock_period=2 * period, **clocking)
    assert (timed.report["tns"], timed.report["late_endpoints"]) == (0, 0)
    np.testing.assert_array_equal(timed.placement.xy, untimed.placement.xy)


def test_the_report_is_what_check_finds_in_the_written_result(logic, tmp_path):
    design, clocking, _, period = logic
    result = placer_plugin.place(design, clock_period=0.5 * period, effort="low", **clocking)
    result.write(tmp_path / "out.def")
    found = placer_plugin.check(design, tmp_path / "out.def", clock_period=0.5 * period, **clocking)
    worst = found["worst_paths"][0]
    assert (found["wns"], found["tns"]) == pytest.approx((result.report["wns"], result.report["tns"]), rel=1e-3)
    assert (worst["slack"], worst["pins"][0], worst["pins"][-1]) == (found["wns"], worst["start"], worst["end"])


def test_only_a_far_later_placement_is_a_setback(logic):
    design, clocking, untimed, period = logic
    weights = TimingWeights(design, load_timer(design, Clocking(clock_period=period, **clocking)).timer)
    weights.update(untimed.placement)
    shuffled = replace(untimed.placement, xy=np.random.default_rng(0).permutation(untimed.placement.xy))
    assert (weights.is_setback(untimed.placement), weights.is_setback(shuffled)) == (False, True)


def test_after_setbacks_the_best_of_three_runs_is_kept(logic):
    design, clocking, _, period = logic
    options = clocking | {"clock_period": 0.5 * period, "effort": "low"}
    once = placer_plugin.place(design, **options).report
    with mock.patch.object(TimingWeights, "is_setback", return_value=True):
        again = placer_plugin.place(design, **options).report
    assert again["loops"] > 2 * once["loops"]
    assert again["hpwl"] <= once["hpwl"] or again["tns"] > once["tns"]


def test_a_late_sink_is_pulled_and_its_early_sibling_is_not(tmp_path):
    cells = "DFF a clk in q; SLOW s q d; DFF b clk d n; DFF c clk q m"
    circuit = Circuit(tmp_path, cells, clock(0.8), liberty_text(per_load=0.001))
    design = circuit.design
    weights = TimingWeights(design, circuit.timer(WIRE))
    weights.update(design.placed(np.random.default_rng(0).uniform(0, 50, (design.cells, 2))))
    assert np.flatnonzero(weights.pin).tolist() == [circuit.pin("s/A")]
    assert weights.net[circuit.net("d")] > 1 == weights.net[circuit.net("in")]


def test_a_clock_without_a_tree_does_not_pull_and_one_with_a_tree_pulls_harder(tmp_path):
    flops = "; ".join(f"DFF r{k} {'clk' if k > 8 else 'leaf'} q{k} q{k + 1}" for k in range(150))
    circuit = Circuit(tmp_path, f"BUF tree clk leaf; {flops}", clock(0.1), liberty_text(per_load=0.001))
    design = circuit.design
    weights = TimingWeights(design, circuit.timer(WIRE))
    weights.update(design.placed(np.random.default_rng(0).uniform(0, 50, (design.cells, 2))))
    assert weights.net[circuit.net("clk")] == 0
    assert weights.net[circuit.net("leaf")] > 1
