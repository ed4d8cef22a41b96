"""`--out tcl`, in tclsh and in the real OpenROAD that the environment variable OPENROAD names."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

import placer_plugin
from tests import library
from tests.library import chain, def_text, pin, rows, section

needs_openroad = pytest.mark.skipif(not os.environ.get("OPENROAD"), reason="needs OPENROAD to name OpenROAD's program")
CELLS, NETS = chain(["INV"] * 12)
CELL_NAMES = ["a[0]", "u/v", "$x", "{open", "semi;colon", "back\\slash", "[exit]", '"q', "#c", "-name"]
PORT_NAMES = ["p[$];{", "p/q", "s*r", "sar", "s?r", "-in", "{o", '"o', "e[0]"]


def netlist(cell_names, port_names):
    ports = ", ".join(f"input \\{name} " for name in port_names)
    cells = [f"INV \\{name} (.A(\\{port_names[k % len(port_names)]} ));" for k, name in enumerate(cell_names)]
    return "\n".join([f"module top ({ports});", *cells, "endmodule\n"])


@pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")
def test_hard_names_survive_a_real_tclsh(save, lef, tmp_path):
    result = placer_plugin.place(save("top.v", netlist([*CELL_NAMES, "last\\", "é"], PORT_NAMES)), lef=lef)
    result.write(tmp_path / "out.tcl")
    recorder = """fconfigure stdout -encoding utf-8
        proc initialize_floorplan args {}; proc make_tracks args {}
        namespace eval sta { proc top_instance {} { return top } }
        proc top {method {name top}} { return $name }
        proc place_pin args { puts "[lindex $args 1] [lindex $args 5] R0" }
        proc place_inst args { puts "[dict get $args -name] [dict get $args -location] [dict get $args -orientation]" }
        source out.tcl"""
    ran = subprocess.run(["tclsh", save("run.tcl", recorder)], cwd=tmp_path, capture_output=True, check=True)
    calls = {name: (float(x), float(y), way) for name, x, y, way in map(str.split, ran.stdout.decode().splitlines())}
    ways = np.array(["R0", "R180", "MY", "MX"])[result.placement.orientation]
    assert calls == {
        re.sub(r'^\\(?=[#"])', "", name): (*xy, way)
        for name, xy, way in zip(result.design.cell_names, result.placement.xy.round(6), ways, strict=True)
    }


@pytest.fixture
def both_ways(save, lef, tmp_path):
    """Places a design. Returns the DEFs that OpenROAD writes after sourcing the script, and after reading our DEF."""

    def written_after(*lines):
        script = ["read_lef tech.lef", "read_lef cells.lef", *lines, "write_def written.def"]
        words = [os.environ["OPENROAD"], "-no_init", "-no_splash", "-exit", save("run.tcl", "\n".join(script))]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout
        # Only our DEF marks new fillers with their source, and escapes what looks like a comment or a string.
        text = re.sub(r' \+ SOURCE DIST|\\(?=[#"])', "", (tmp_path / "written.def").read_text())
        return sorted(" ".join(record.split()) for record in re.split(r";|END \w+", text))

    def run(name, text, link="", **options):
        result = placer_plugin.place(save(name, text), lef=lef, **options)
        result.write(tmp_path / "out.tcl")
        result.write(tmp_path / "out.def")
        load = f"read_def {name}" if name.endswith(".def") else f"read_verilog {name}; link_design {link} top"
        return written_after(load, "source out.tcl"), written_after("read_def out.def")

    return run


def with_words(records, *words):
    return [record for record in records if any(word in record for word in words)]


@needs_openroad
@pytest.mark.parametrize(
    ("text", "link"),
    [
        (netlist(CELL_NAMES, PORT_NAMES), ""),
        (netlist(CELL_NAMES, ["p"]).replace("top", "sub") + "module top (input i); sub \\s/0 (i); endmodule", "-hier"),
        ("module top (input i); INV a (.A(i), .Y(n)); TALL b (.A(n)); TALL c (.A(n)); endmodule", ""),
    ],
    ids=["hard names", "hierarchy", "rows of two sites"],
)
def test_from_verilog_the_script_gives_the_defs_floorplan_and_places(both_ways, text, link):
    sourced, read = (with_words(each, "DIEAREA", "ROW", "TRACKS", "PLACED") for each in both_ways("top.v", text, link))
    assert sourced == read


@needs_openroad
def test_a_layer_may_have_a_negative_offset(both_ways, save):
    save("tech.lef", library.TECH.replace("PITCH 0.25 ;", "PITCH 0.25 ; OFFSET -0.6 ;"))
    sourced, read = (with_words(each, "TRACKS", "PLACED") for each in both_ways("top.v", netlist(["a"], ["p"])))
    assert sourced == read


ROUTE = "+ ROUTED m1 ( 1000 1500 ) ( 5000 * )"
ROUTED = def_text(
    [*CELLS, "a INV + PLACED ( 1000 1000 ) N", "b INV + PLACED ( 5000 1000 ) N"],
    [f"{NETS[0]} {ROUTE}", *NETS[1:], f"kept ( a Y ) ( b A ) {ROUTE.replace('ROUTED', 'FIXED')}"],
    more=section("FILLS", ["LAYER m2 RECT ( 0 0 ) ( 500 500 )"])
    + section(
        "SPECIALNETS",
        [
            "n0 + ROUTED m1 100 ( 0 0 ) ( 500 * )",
            "VSS ( * VSS ) + USE GROUND + ROUTED m1 200 + SHAPE FOLLOWPIN ( 1000 1000 ) ( 21000 * )"
            " + SHIELD n0 m1 100 ( 1000 1700 ) ( 5000 * )",
        ],
    ),
)
FILLERS = ["f1 FILL1 + PLACED ( 1000 1000 ) N", "f3 FILL3 + PLACED ( 2000 1000 ) N", "f FILL2 + FIXED ( 3000 1000 ) N"]
DECAPS = [f"d{k} DECAP + PLACED ( {1000 + 1200 * (k % 16)} {1000 + 2000 * (k // 16)} ) N" for k in range(150)]
MACRO = def_text([*CELLS, "ram RAM"], [*NETS, "r ( ram Y ) ( u0 A )"], floor=library.rows(25, 250), die=(52000, 52000))
TRACKS = "TRACKS X 100 DO 110 STEP 200 LAYER m2 m3 ;\nTRACKS Y 125 DO 88 STEP 250 LAYER m2 m3 ;\n"
PINS = [pin("in", 50, 9000), "free + NET free", "shaped + NET shaped + LAYER m3 ( -200 -50 ) ( 200 50 )"]


@needs_openroad
@pytest.mark.parametrize(
    ("text", "options", "shown"),
    [
        (ROUTED, {}, "FIXED m1"),
        (def_text([*CELLS, *FILLERS], NETS), {}, "- f FILL2"),
        (def_text([*CELLS, *FILLERS], NETS), {"fill": True}, "FILL3"),
        (def_text([*CELLS, *DECAPS, "spare INV + PLACED ( 20000 19000 ) FS"], NETS), {}, "d149 DECAP"),
        (MACRO, {}, "HALO"),
        (MACRO, {"stage": "macros"}, "RAM + FIXED"),
        (MACRO.replace("ram RAM", "ram RAM + PLACED ( 1000 1000 ) E + HALO 10 20 30 40"), {}, "HALO"),
        (def_text(CELLS, NETS, floor=""), {}, "ROW"),
        (def_text(CELLS, NETS, PINS, floor=library.rows(10, 100) + TRACKS), {}, "- shaped"),
    ],
    ids=["wires", "fillers", "fill", "decaps", "new halo", "macros only", "turned macro", "no rows", "pins"],
)
def test_from_a_def_the_script_gives_the_same_database_as_the_def(both_ways, text, options, shown):
    sourced, read = both_ways("top.def", text, **options)
    assert sourced == read
    assert with_words(sourced, shown)


@needs_openroad
def test_the_script_cuts_the_rows_and_adds_the_taps_of_the_def(both_ways):
    text = def_text(*chain(["RAM", "INV"]), floor=rows(10, 200), die=(42000, 22000))
    results = both_ways("top.def", text, tap="TAP", tap_distance=4, halo=0.3)
    sourced, read = (with_words(each, "ROW", "FIXED") for each in results)
    assert sourced == read
    assert len(with_words(read, " TAP ")) > 5
    assert with_words(read, "ROW r5_1 ")
