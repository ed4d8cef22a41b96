"""The Tcl flows in a real tclsh, with procedures standing in for each tool's commands."""

import shutil
from pathlib import Path

import pytest

import placer_plugin
from tests import library

pytestmark = pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")
FLOWS = Path(__file__).parents[2] / "flows"
LEFS = "{{tech.lef} {> cells [1].lef}}"
CELLS, NETS = [f"u{k} INV + PLACED ( {1000 + 9000 * k} 1000 ) N" for k in range(3)], ["n ( u0 Y ) ( u1 A ) ( u2 A )"]
# The database is input.def. Loading a DEF copies its components there, but for any in `lost`.
DEF_TOOL = r"""
set lost {}; set soft placed; set domains 0x0; set groups {}; set areas DEFAULT_VA
proc export {args} { file copy input.def [lindex $args end] }
proc load {args} {
    file copy -force [lindex $args end] loaded.def
    puts "load [lrange $args 0 end-1]"
    set text [read [open input.def]]
    foreach {record name} [regexp -all -inline {\- (u\d) [^;]*;} [read [open loaded.def]]] {
        if {$name ni $::lost} { regsub -- "- $name \[^;\]*;" $text $record text }
    }
    set file [open input.def w]; puts $file $text; close $file
}
foreach {name role} {write_def export defOut export read_def load defIn load} { interp alias {} $name {} $role }
proc dbGet {path} { dict get [list top.insts.pStatus [list placed $::soft] top.pds $::domains] $path }
proc get_rp_groups {args} { return $::groups }
proc get_voltage_areas {args} { return $::areas }
proc sizeof_collection {objects} { llength $objects }
"""
# test_openroad.py runs the real one.
OPENROAD = r"""
proc write_def {path} { file copy input.def $path }
proc place_inst {args} { interp alias {} [dict get $args -name] {} apply {method { return 1 }} }
foreach name {u0 u1 u2} { proc $name {method} { return 0 } }
namespace eval ord { proc get_db_block {} { return block }; proc get_db_tech {} { return tech } }
set db {getInsts {u0 u1 u2} getBTerms {} getRegions {} getMinRoutingLayer 2 getMaxRoutingLayer -1}
proc block {method} { dict get $::db $method }
proc tech {method {level ""}} { expr {$method eq "getLayers" ? "m1 m2 m3" : "m$level"} }
proc layer {k method} { dict get [list getName m$k getRoutingLevel $k getLayerAdjustment $::adjusted($k)] $method }
foreach k {1 2 3} { set adjusted($k) 0.0; interp alias {} m$k {} layer $k }
namespace eval grt { proc set_capacity_adjustment {share} {} }
namespace eval dpl { foreach kind {global master inst} { proc set_padding_$kind {args} {} } }
proc thread_count {} { return 1 }
proc placement_cluster {args} {}
namespace eval rsz {}
namespace eval sta { proc cmd_scene {} {} }
proc sta::liberty_library_iterator {} { set ::unread missing.lib; return libraries }
proc libraries {method} {
    switch $method { has_next { llength $::unread } next { set ::unread [lassign $::unread next]; set next } }
}
proc get_property {library name} { return $library }
proc write_sdc {args} {}
namespace eval est { proc wire_signal_resistance {scene} { return 2e6 } }
proc est::wire_signal_capacitance {scene} { return 1e-10 }
foreach name {global_placement estimate_parasitics repair_design rsz::fully_rebuffer check_placement} {
    proc $name {args} "puts \[concat stock $name \$args\]"
}
"""


@pytest.fixture
def tclsh(run_tool, tmp_path, save, lef):
    save("input.def", library.def_text(CELLS, NETS))
    shutil.copy(lef[0], tmp_path / "> cells [1].lef")

    def run(script, *lines, **variables):
        tool = OPENROAD if script.startswith(("openroad", "librelane")) else DEF_TOOL
        return run_tool(["tclsh"], [tool, f"source {{{FLOWS / script}}}", *lines], variables)

    return run


@pytest.fixture
def hook(tclsh):
    def run(*lines, **variables):
        variables = {"TECH_LEF": "tech.lef", "SC_LEF": "cells.lef"} | variables
        return tclsh("openroad-flow-scripts/pre_global_place.tcl", *lines, **variables)

    return run


@pytest.mark.parametrize(("tool", "load"), [("innovus", "load -components"), ("icc2", "load")])
def test_only_the_components_of_a_legal_placement_are_loaded(tclsh, tmp_path, save, lef, tool, load):
    more = "SPECIALNETS 1 ;\n- VDD + USE POWER ;\nEND SPECIALNETS\n"
    pins = [library.pin("in", 0, 9000), "VDD + NET VDD + USE POWER"]
    text = library.def_text(CELLS, [*NETS, "in ( PIN in ) ( u0 A )"], pins, more=more)
    save("input.def", text.replace(" + PLACED", "\n  + PLACED").replace("- u1", "# a note ; or two\n- u1"))
    status, said = tclsh(f"{tool}/place.tcl", f"placer_plugin::{tool}_place {LEFS} --stage legal")
    assert (status, load in said, "all 3 instances are placed" in said) == (0, True, True)
    assert placer_plugin.check(save("given.def", text), tmp_path / "input.def", lef=lef)["legal"]
    statements = [line.split()[0] for line in (tmp_path / "loaded.def").read_text().splitlines() if line[:1].isupper()]
    assert statements == ["VERSION", "DIVIDERCHAR", "DESIGN", "UNITS", "COMPONENTS", "END", "END"]
    assert not list(tmp_path.glob("placer_plugin_*"))


@pytest.mark.parametrize("tool", ["innovus", "icc2"])
def test_an_instance_that_keeps_its_old_place_is_an_error(tclsh, tool):
    status, said = tclsh(f"{tool}/place.tcl", "set lost u2", f"placer_plugin::{tool}_place {LEFS} --stage legal")
    assert (status, "1 of 3 instances got no place" in said) == (1, True)


@pytest.mark.parametrize(
    ("tool", "state", "design", "message"),
    [
        ("innovus", "set soft softFixed", {}, "softFixed"),
        ("innovus", "set domains {0x1 0x2}", {}, "power domains"),
        ("icc2", "set groups adder", {}, "relative placement"),
        ("icc2", "lappend areas low", {}, "voltage areas"),
        ("icc2", "", {"pins": ["a\\[0\\] + NET n"]}, "port a\\[0\\] has no place"),
        ("innovus", "", {"components": [*CELLS, "f FILL1 + PLACED ( 1000 5000 ) N"]}, "no place for f; remove fillers"),
    ],
)
def test_what_would_be_lost_stops_the_run_before_anything_is_loaded(
    tclsh, tmp_path, save, tool, state, design, message
):
    save("input.def", library.def_text(**{"components": CELLS, "nets": NETS} | design))
    status, said = tclsh(f"{tool}/place.tcl", state, f"placer_plugin::{tool}_place {LEFS} --stage legal")
    assert (status, message in said, (tmp_path / "loaded.def").exists()) == (1, True, False)


def test_timing_that_fails_is_left_out_and_a_low_density_is_raised(tclsh, tmp_path):
    status, said = tclsh("openroad/place.tcl", f"placer_plugin::openroad_place {LEFS} -timing_driven --density 0.001")
    assert status == 0
    assert said.index("placing for wirelength alone") < said.rindex("density is raised") < said.index("all 3 instances")
    assert (tmp_path / "calls").read_text().endswith("--density 0.01\n")


@pytest.mark.parametrize(
    ("flag", "settle", "slack", "count"), [("", "refine", 0, 2), ("", "refine", -1, 3), ("-incremental", "place", 1, 2)]
)
def test_the_hook_takes_the_flows_default_flags_and_rebuffers(hook, flag, settle, slack, count):
    status, said = hook(
        f"proc sta::worst_slack {{bound}} {{ return {slack} }}",
        'proc placer_plugin::place_cells {scope command lefs args} { puts "ours $command $args" }',
        "placer_plugin::replace_global_placement tech.lef --loops 5 --no-adapter --model=a.pt --effort low",
        "global_placement -density uniform -pad_left 0 -pad_right 2 -routability_driven -random_seed 5 -timing_driven"
        f" -keep_resize_below_overflow 0.3 -force_center_initial_place -min_phi_coef 0.95 -max_phi_coef 1.050 {flag}",
    )
    calls = [line.split()[1:] for line in said.splitlines() if line.startswith(("ours", "stock"))]
    rounds = ["rsz::fully_rebuffer", settle, "estimate_parasitics"] * count
    assert (status, [call[0] for call in calls]) == (0, ["place", "estimate_parasitics", "repair_design", *rounds])
    shared = "--padding 0:2 --density 0.001 --routability --seed 5 -timing_driven"
    refine = f"refine --no-hold-clock {shared} --effort low --no-assume-buffering".split()
    assert " ".join(calls[0]).replace(" --keep", "").startswith(f"place {shared} --loops 5")
    assert calls[-2] == (calls[0] if flag else refine)


@pytest.mark.parametrize(
    ("before", "flags", "reason"),
    [
        ("", "-skip_io", "-skip_io"),
        ("", "-place_ios", "-place_ios"),
        ("", "-skip_initial_place -density 0.5", "-skip_initial_place"),
        ("", "-timing_driven -virtual_cts", "-virtual_cts"),
        ("", "-densty 0.5", "-densty"),
        ("", "-density", "-density"),
        ("", "-max_phi_coef 1.01", "-max_phi_coef 1.01"),
        ("", "-timing_driven -keep_resize_below_overflow 0", "-keep_resize_below_overflow 0"),
        ("placement_cluster {u0 u1}", "-density 0.5", "placement_cluster"),
        ("rename rsz::fully_rebuffer {}", "-timing_driven", "rsz::fully_rebuffer"),
    ],
)
def test_what_we_cannot_honour_goes_back_to_the_stock_placer(hook, tmp_path, before, flags, reason):
    status, said = hook(before, f"global_placement {flags}")
    why, call = said.splitlines()
    assert (status, reason in why, call) == (0, True, f"stock global_placement {flags}")
    assert not (tmp_path / "calls").exists()


@pytest.mark.parametrize(
    ("state", "flags", "options"),
    [
        ("", "", "placed.tcl --padding 0:0 --density 0.7 --no-routability --threads 1\n"),
        ("", "-incremental", " --keep "),
        ("dict set db getMaxRoutingLayer 3", "", " --layers m2:m3 --padding"),
        ("set adjusted(2) 0.65", "", " --track-share 1,m2=0.35 "),
        ("grt::set_capacity_adjustment 0.3; set adjusted(1) 0.99", "", " --track-share 0.7,m1=0.01 "),
        (
            "proc named {name method} { set name }; interp alias {} cell {} named u1; interp alias {} inv {} named INV;"
            "dpl::set_padding_inst cell 0 0; dpl::set_padding_master inv 3 0; dpl::set_padding_global 0 2",
            "-pad_right 1",
            " --padding 0:2 --padding=INV=3:1 --padding=u1=0:1 ",
        ),
    ],
)
def test_the_sessions_settings_become_options(hook, state, flags, options):
    _, said = hook(state, f"global_placement {flags}", PLACER_PLUGIN="echo")
    assert options in said


def test_the_hook_reads_the_memories_that_the_flow_made(hook, tmp_path, save):
    (tmp_path / "memories").mkdir()
    made = save("memories/made.lef", library.macro("MADE", 0.6, 2, library.GATE))
    save("input.def", library.def_text([*CELLS[:2], "u2 MADE"], NETS))
    status, _ = hook("global_placement", AUTO_MEMORIES="1", RESULTS_DIR=str(tmp_path))
    assert (status, f"--lef {made}" in (tmp_path / "calls").read_text()) == (0, True)


def test_the_librelane_script_runs_the_stock_one_with_our_placer(tclsh, tmp_path, save):
    (tmp_path / "openroad").mkdir()
    save("openroad/gpl.tcl", "global_placement -density 0.5 -pad_right 1 -pad_left 1 -init_wirelength_coef 0.25")
    # As in LibreLane, only a few paths are in the environment. test_librelane.py has it write such a file.
    variables = save("_env.tcl", "set ::env(TECH_LEF) tech.lef\nset ::env(CELL_LEFS) cells.lef\n")
    status, said = tclsh("librelane/step.tcl", _TCL_ENV_IN=str(variables), SCRIPTS_DIR=str(tmp_path))
    assert (status, "all 3 instances" in said, "stock" in said) == (0, True, False)
    assert (tmp_path / "calls").read_text().endswith("--padding 1:1 --density 0.5 --no-routability\n")


def test_a_thread_count_that_was_set_is_passed_on(tclsh, tmp_path):
    tclsh("openroad/place.tcl", "proc thread_count {} { return 2 }", "placer_plugin::openroad_place absent.lef")
    assert "--threads 2" in (tmp_path / "calls").read_text()


def test_the_commands_error_becomes_a_tcl_error(tclsh):
    status, said = tclsh("openroad/place.tcl", "placer_plugin::openroad_place absent.lef")
    assert (status, "absent.lef: cannot be read" in said) == (1, True)
