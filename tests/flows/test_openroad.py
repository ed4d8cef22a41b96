"""flows/openroad in the real OpenROAD that the environment variable OPENROAD names."""

import json
import math
import os
import re
from pathlib import Path

import pytest

from tests import library
from tests.flows import liberty

pytestmark = pytest.mark.skipif(not os.environ.get("OPENROAD"), reason="needs OPENROAD to name OpenROAD's program")
SCRIPT = Path(__file__).parents[2] / "flows/openroad/place.tcl"
PLACE = "placer_plugin::openroad_place {tech.lef cells.lef}"
REPLACE = "placer_plugin::replace_global_placement {tech.lef cells.lef}"
CELLS, NETS = library.chain(["INV"] * 40)


@pytest.fixture
def openroad(run_tool, save, lef):
    """Runs lines on a design, and leaves the result in after.def. `early` comes before our script is sourced."""
    save("cells.lef", lef[0].read_text() + liberty.BUFFER_LEF)
    save("cells.lib", liberty.CELLS)

    def run(*lines, design=None, early=""):
        save("input.def", design or library.def_text(CELLS, NETS))
        start = ["read_lef tech.lef", "read_lef cells.lef", "read_liberty cells.lib", "read_def input.def", early]
        script = [*start, "write_def before.def", f"source {{{SCRIPT}}}", *lines, "write_def after.def"]
        return run_tool([os.environ["OPENROAD"], "-no_init", "-no_splash", "-exit"], script, {})

    return run


def places(path):
    """Each placed component's or port's corner, in nanometres."""
    text = path.read_text()
    per_nanometre = int(re.findall(r"MICRONS (\d+)", text)[0]) / 1000
    found = re.findall(r"- (\S+) [^;]*\+ (?:PLACED|FIXED) \( (\d+) (\d+) \)", text)
    return {name: (int(x) / per_nanometre, int(y) / per_nanometre) for name, x, y in found}


def without_movable_cells(path):
    return [line for line in path.read_text().splitlines() if not re.match(r"\s*- u\d+ INV", line)]


def test_only_movable_cells_change_and_they_are_legal_as_we_placed_them(openroad, tmp_path):
    ram = "ram RAM + FIXED ( 1000 1000 ) N + HALO 0 0 1000 1000"
    design = library.def_text([*CELLS, ram], [*NETS, "in ( PIN in ) ( u0 A )"], [library.pin("in", 21950, 9000)])
    status, said = openroad("set_dont_touch u3", PLACE, "check_placement", design=design)
    assert (status, "legalizer" in said) == (0, False), said
    assert without_movable_cells(tmp_path / "after.def") == without_movable_cells(tmp_path / "before.def")
    assert re.search(r"\) (FN|S) ;", (tmp_path / "after.def").read_text())


def test_names_stay_text(openroad, tmp_path):
    names = ["top/a\\/b", "r\\[0\\]", "$x[exit]", "{open", "-name"]
    design = library.def_text([f"{name} INV" for name in names], ["n " + " ".join(f"( {name} A )" for name in names)])
    status, said = openroad(PLACE, design=design)
    assert (status, set(places(tmp_path / "after.def"))) == (0, set(names)), said


@pytest.mark.parametrize("tracks", ["make_tracks", ""])
def test_unplaced_ports_keep_their_constraints_and_placed_ones_their_places(openroad, tmp_path, tracks):
    free = [f"p{k}" for k in range(6)]
    cells = [*CELLS, *(f"b{name} INV" for name in free)]
    nets = [*NETS, "in ( PIN in ) ( u0 A )", *(f"{name} ( PIN {name} ) ( b{name} Y )" for name in free)]
    design = library.def_text(cells, nets, [library.pin("in", 21950, 9000), *(f"{name} + NET {name}" for name in free)])
    constraint = "set_io_pin_constraint -pin_names p* -region left:14-20"
    status, said = openroad(constraint, PLACE, design=design, early=tracks)
    assert status == 0, said
    after, text = places(tmp_path / "after.def"), (tmp_path / "after.def").read_text()
    assert all(after[name][0] < 500 and 14000 <= after[name][1] <= 20000 for name in free)
    assert max(after[f"b{name}"][0] for name in free) < 8000
    assert (after["in"], "FIXED" in text, "TRACKS" in text) == ((21950, 9000), False, bool(tracks))


def with_free_ports(names):
    nets = [*NETS, *(f"n{name} ( PIN {name} ) ( b{k} Y )" for k, name in enumerate(names))]
    cells = [*CELLS, *(f"b{k} INV" for k in range(len(names)))]
    return library.def_text(cells, nets, [f"{name} + NET n{name}" for name in names])


@pytest.mark.parametrize(
    ("options", "layer", "runs"), [("-hor_layers m3", "m3", 2), ("--pins own.tcl", "m1", 1)], ids=["theirs", "ours"]
)
def test_the_placer_is_told_the_constraints_on_ports(openroad, tmp_path, save, options, layer, runs):
    save("own.tcl", "set_io_pin_constraint -layer m1 -pin_names d*")
    constraints = [
        "set_io_pin_constraint -group -order -region right:* -pin_names [get_ports {d[2] d[0] d[1]}]",
        "exclude_io_pin_region -region right:0-15",
    ]
    design = with_free_ports(["d[0]", "d[1]", "d[2]"])
    status, said = openroad(*constraints, f"{PLACE} {options}", design=design, early="make_tracks")
    assert (status, len((tmp_path / "calls").read_text().splitlines())) == (0, runs), said
    after = places(tmp_path / "after.def")
    assert 15000 <= after["d[2]"][1] < after["d[0]"][1] < after["d[1]"][1]
    assert min(after[name][0] for name in ("d[0]", "d[1]", "d[2]")) > 21000
    assert re.findall(r"\+ LAYER (\w+)", (tmp_path / "after.def").read_text()) == [layer] * 3


def test_a_constraint_that_we_refuse_is_left_to_the_pin_placer(openroad, tmp_path):
    grid = "define_pin_shape_pattern -layer m3 -x_step 2 -y_step 2 -region {8 8 14 14} -size {1 1} -pin_keepout 0.1"
    constraint = "set_io_pin_constraint -region up:* -pin_names p"
    status, said = openroad(grid, constraint, PLACE, design=with_free_ports(["p"]), early="make_tracks")
    assert (status, "made again without the constraints" in said) == (0, True), said
    assert all(8000 <= at <= 14000 for at in places(tmp_path / "after.def")["p"])


def test_an_unplaced_port_does_not_lose_its_layer(openroad):
    pins = ["in + NET in + LAYER m3 ( -50 -50 ) ( 50 50 )"]
    status, said = openroad(PLACE, design=library.def_text(CELLS, [*NETS, "in ( PIN in ) ( u0 A )"], pins))
    assert (status, "port in has a shape" in said) == (1, True), said


def test_padding_by_side_master_and_instance_becomes_ours(openroad):
    settings = "-instances u7 -left 4", "-masters BUF -left 2 -right 3", "-global -right 1"
    design = library.def_text(*library.chain(["INV", "INV", "BUF"] * 14))
    lines = (f"set_placement_padding {each}" for each in settings)
    status, said = openroad(*lines, f"{PLACE} --density 1", "check_placement", design=design)
    assert (status, "legalizer" in said) == (0, False), said


def test_the_routers_layers_and_adjustments_become_ours(openroad, tmp_path):
    early = "make_tracks; set_routing_layers -signal m1-m2; set_global_routing_layer_adjustment m2 0.6"
    status, said = openroad("set_global_routing_layer_adjustment * 0.2", f"{PLACE} --report report.json", early=early)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (status, report["layers"], report["track_share"]) == (0, "m1:m2", "0.8,m2=0.4"), said


def test_incremental_placement_places_a_new_cell_and_leaves_the_rest(openroad, tmp_path):
    add = "make_instance new INV; connect_pin [get_nets -of_objects u5/Y] new/A"
    status, said = openroad(PLACE, "write_def first.def", add, REPLACE, "global_placement -incremental")
    assert status == 0, said
    before, after = places(tmp_path / "first.def"), places(tmp_path / "after.def")
    assert sum(after[name] != before[name] for name in before) <= 4
    assert math.dist(after["new"], after["u5"]) < 4000


def test_the_stock_placement_is_legalized_and_refined(openroad):
    stock = "global_placement -density 0.7; detailed_placement; optimize_mirroring; ord::report_hpwl"
    status, said = openroad(stock, "placer_plugin::openroad_refine {tech.lef cells.lef}", "ord::report_hpwl")
    before, after = map(float, re.findall(r"^[\d.]+$", said, re.MULTILINE))
    assert (status, after < before, "legalizer runs" in said) == (0, True, False), said


def test_padding_that_we_cannot_see_is_left_to_the_legalizer(openroad):
    status, said = openroad(PLACE, "check_placement", early="set_placement_padding -masters INV -left 2 -right 1")
    assert (status, "OpenROAD's legalizer runs" in said) == (0, True), said


def test_a_cluster_goes_to_the_stock_placer_or_stops_the_run(openroad, tmp_path):
    status, said = openroad("placement_cluster {u0 u39}", REPLACE, "global_placement", PLACE)
    assert (status, "GPL-0084" in said, "placement_cluster is not supported" in said) == (1, True, True), said
    assert not (tmp_path / "calls").exists()


def test_a_misspelt_flag_is_openroads_own_error(openroad):
    status, said = openroad(REPLACE, "global_placement -densty 0.5")
    assert (status, "STA-0562" in said) == (1, True)


def test_the_flags_that_we_take_are_openroads(openroad):
    ours = "[concat $placer_plugin::switches $placer_plugin::keys [dict keys $placer_plugin::solver_defaults]]"
    _, said = openroad(f'puts "ours: {ours}"', 'puts "stock: [join $sta::cmd_args(global_placement)]"')
    ours, stock = (set(re.findall(r"-\w+", re.findall(f"{whose}: .*", said)[0])) for whose in ("ours", "stock"))
    assert "-density" in ours
    assert ours < stock


def test_plain_fillers_go_and_fixed_ones_stay(openroad, tmp_path):
    fillers = ["f1 FILL1 + PLACED ( 1000 1000 ) N", "f3 FILL3 + PLACED ( 2000 1000 ) N"]
    design = library.def_text([*CELLS, *fillers, "kept FILL2 + FIXED ( 3000 1000 ) N"], NETS)
    status, said = openroad(PLACE, "check_placement", design=design)
    assert (status, set(places(tmp_path / "after.def"))) == (0, {"kept", *(f"u{k}" for k in range(40))}), said


def test_a_voltage_domain_holds_its_cells_and_no_others(openroad, tmp_path):
    domain = ["create_voltage_domain low -area {5 5 17 17}", "set block [ord::get_db_block]"]
    domain += [f"[$block findGroup low] addInst [$block findInst u{k}]" for k in range(0, 40, 4)]
    status, said = openroad(REPLACE, "global_placement", early="\n".join(domain))
    assert status == 0, said
    inside = {name for name, xy in places(tmp_path / "after.def").items() if all(5000 <= at < 17000 for at in xy)}
    assert inside == {f"u{k}" for k in range(0, 40, 4)}
    assert without_movable_cells(tmp_path / "after.def") == without_movable_cells(tmp_path / "before.def")


def test_a_design_with_nothing_to_move_is_no_error(openroad):
    design = library.def_text(["u0 INV + FIXED ( 1000 1000 ) N"])
    status, said = openroad(REPLACE, "global_placement", design=design)
    assert status == 0, said


@pytest.mark.parametrize(("dont_touch", "buffered"), [("", True), ("set_dont_touch [get_nets wide]", False)])
def test_timing_driven_buffers_a_late_net(openroad, tmp_path, dont_touch, buffered):
    loads = " ".join(f"( u{k} A )" for k in range(1, 40))
    nets = ["in ( PIN in ) ( u0 A )", f"wide ( u0 Y ) {loads}", "out ( PIN out ) ( u1 Y )"]
    pins = [library.pin("in", 50, 9000) + " + DIRECTION INPUT", library.pin("out", 50, 12000) + " + DIRECTION OUTPUT"]
    timing = [
        "create_clock -name clock -period 0.3",
        "set_input_delay 0 -clock clock in",
        "set_output_delay 0 -clock clock out",
        "set_wire_rc -resistance 0.001 -capacitance 0.00001",
    ]
    design = library.def_text(CELLS, nets, pins)
    status, said = openroad(*timing, dont_touch, REPLACE, "global_placement -timing_driven", design=design)
    assert (status, " BUF " in (tmp_path / "after.def").read_text()) == (0, buffered), said
    assert "WNS" in said, said
    call = (tmp_path / "calls").read_text().split()
    assert "--assume-buffering" in call
    assert [float(each) for each in call[call.index("--wire-rc") + 1 :][:2]] == pytest.approx([1, 0.01])


def test_a_design_without_clocks_is_placed_for_wirelength(openroad):
    status, said = openroad(f"{PLACE} -timing_driven")
    assert (status, "placing for wirelength alone" in said, "all 40 instances" in said) == (0, True, True), said
