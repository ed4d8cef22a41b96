"""The Tcl flows in a real tclsh, with each tool's commands standing in as procedures that record their calls."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import placer_plugin
from tests import library

pytestmark = pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")
ROOT = Path(__file__).parents[2]
LEFS = "{{tech.lef} {> cells [1].lef}}"
# The database of three instances. Loading a DEF places those that it lists as PLACED, but for any in `lost`.
TOOL = r"""
set status [dict create u0 placed u1 placed u2 placed]
proc export {args} { file copy input.def [lindex $args end] }
proc load {args} {
    file copy -force [lindex $args end] loaded.def
    puts "load [lrange $args 0 end-1]"
    foreach {- name} [regexp -all -inline {\- (u\d) [^;]*\+ PLACED} [read [open loaded.def]]] {
        dict set ::status $name [expr {$name in $::lost ? [dict get $::status $name] : "placed"}]
    }
}
foreach {name role} {write_def export defOut export read_def load defIn load} { interp alias {} $name {} $role }
proc instance {name method args} {
    switch $method {
        isFixed { return 0 }
        isPlaced { return [expr {[dict get $::status $name] eq "placed"}] }
        setPlacementStatus { dict set ::status $name unplaced }
    }
}
foreach name [dict keys $status] { interp alias {} $name {} instance $name }
namespace eval ord { proc get_db_block {} { return block } }
proc block {method} { dict keys $::status }
proc global_placement {args} { puts "stock $args" }
proc dbGet {path} { dict values $::status }
proc get_flat_cells {args} { dict keys [dict filter $::status value [expr {$args eq "" ? "*" : "unplaced"}]] }
proc sizeof_collection {cells} { llength $cells }
proc write_verilog {path} { file copy input.v $path }
proc place_cell {pairs} { puts "place_cell [list {*}$pairs]" }
"""


@pytest.fixture
def tclsh(tmp_path, save, lef):
    save("input.def", library.def_text([f"u{k} INV" for k in range(3)], ["n ( u0 Y ) ( u1 A ) ( u2 A )"]))
    shutil.copy(lef[0], tmp_path / "> cells [1].lef")
    command = save("placer", f'#!/bin/sh\necho "$*" >> calls\nexec "{sys.executable}" -m placer_plugin "$@"\n')
    command.chmod(0o755)

    def run(script, *lines, lost="", **variables):
        text = "\n".join([f"set lost {{{lost}}}", TOOL, f"source {{{ROOT / 'flows' / script}}}", *lines])
        environment = os.environ | {"PLACER_PLUGIN": str(command), "PYTHONPATH": str(ROOT)} | variables
        done = subprocess.run(
            ["tclsh", save("run.tcl", text)], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    ("tool", "load"), [("openroad", "load -incremental"), ("innovus", "load -components"), ("icc2", "load")]
)
def test_a_legal_placement_is_loaded_and_a_lost_instance_is_an_error(tclsh, tmp_path, lef, tool, load):
    call = f"placer_plugin::{tool}_place {LEFS} --stage legal"
    status, said = tclsh(f"{tool}/place.tcl", call)
    assert (status, load in said, "all 3 instances are placed" in said) == (0, True, True)
    assert placer_plugin.check(tmp_path / "input.def", tmp_path / "loaded.def", lef=lef)["legal"]
    assert not list(tmp_path.glob("placer_plugin_*"))
    unplace = "" if tool == "openroad" else "dict set status u1 unplaced"
    status, said = tclsh(f"{tool}/place.tcl", unplace, call, lost="u1")
    assert (status, "1 of 3 instances got no place" in said) == (1, True)


def test_the_hook_translates_options_and_leaves_some_runs_to_the_stock_placer(tclsh, tmp_path):
    calls = "global_placement -skip_io", "global_placement -density uniform -pad_left 1 -pad_right 2 -timing_driven"
    status, said = tclsh("openroad-flow-scripts/pre_global_place.tcl", *calls, TECH_LEF="tech.lef", SC_LEF="cells.lef")
    assert (status, said.count("stock"), "density is raised" in said, "all 3 instances" in said) == (0, 1, True, True)
    assert (tmp_path / "calls").read_text().endswith("--padding 2 --no-routability --density 0.03\n")


def test_the_librelane_script_runs_the_stock_one_with_our_placer(tclsh, tmp_path, save):
    (tmp_path / "openroad").mkdir()
    save("openroad/gpl.tcl", "global_placement -density 0.5 -routability_driven")
    status, said = tclsh("librelane/step.tcl", TECH_LEF="tech.lef", CELL_LEFS="cells.lef", SCRIPTS_DIR=str(tmp_path))
    assert (status, "all 3 instances" in said) == (0, True)
    assert (tmp_path / "calls").read_text().endswith("--density 0.5 --padding 0 --routability\n")


def test_the_commands_error_becomes_a_tcl_error(tclsh):
    status, said = tclsh("openroad/place.tcl", "placer_plugin::openroad_place absent.lef")
    assert (status, "absent.lef: cannot be read" in said, "load" in said.split()) == (1, True, False)


def test_vivado_gets_the_macros(tclsh, save, device):
    save("input.v", "module t; LUT1 l (.O(n)); DSP48E2 d (.CEA1(n)); endmodule")
    status, said = tclsh("vivado/place.tcl", f"placer_plugin::vivado_place {device.name}")
    assert (status, "place_cell d DSP48E2_X" in said, "SLICE" in said) == (0, True, False)
