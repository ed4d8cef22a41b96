"""Real designs, judged by the independent referee. Both lie outside the repository."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import placer_plugin

SHARED = Path(__file__).parents[2] / "shared"
pytestmark = pytest.mark.skipif(not (SHARED / "referee").is_dir(), reason="needs the designs and referee in ../shared")


def aux_of(name):
    return next((SHARED / "designs/asic" / name).glob("*.aux*"))


def referee(*arguments):
    words = [sys.executable, SHARED / "referee/referee", *arguments]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


@pytest.mark.parametrize("name", ["saurabh1", "C432a", "HP", "primary1", "amdNodes", "ibm01", "ibm01-cu85"])
def test_the_referee_finds_our_result_legal_and_as_long(name, tmp_path):
    result = placer_plugin.place(aux_of(name))
    result.write(tmp_path / "out.pl")
    verdict = referee("bookshelf", aux_of(name), tmp_path / "out.pl")
    assert verdict["legal"]
    assert result.report["hpwl"] == pytest.approx(verdict["hpwl"], rel=1e-9)


@pytest.mark.parametrize("name", ["HP", "primary1", "intel", "ibm05-course"])
def test_check_agrees_on_the_placement_that_a_design_came_with(name):
    pl = next(aux_of(name).parent.glob("*.pl*"))
    ours, theirs = placer_plugin.check(aux_of(name), pl), referee("bookshelf", aux_of(name), pl)
    assert (ours["legal"], ours["hpwl"]) == (theirs["legal"], pytest.approx(theirs["hpwl"], rel=1e-9))


def test_a_design_whose_rows_overlap_too_much_is_refused():
    with pytest.raises(placer_plugin.PlacementError, match="12 of 24 rows overlap"):
        placer_plugin.place(aux_of("intel"))


LIBRARIES = {"gcd-asap7": "asap7", "gcd-sky130hd": "sky130hd", "spm-fences": "sky130hd"}
DEFS = "gcd-nangate45 gcd-blockage gcd-global fence01 blockage01 split-rows multi-height hybrid-rows"


@pytest.mark.parametrize("name", [*LIBRARIES, *DEFS.split()])
def test_def_results_from_def_and_from_verilog(name, tmp_path):
    folder, out = SHARED / "designs/asic" / name, tmp_path / "out.def"
    lef = [*(folder.parent / f"lef-{LIBRARIES.get(name, 'nangate45')}").iterdir(), *folder.glob("*.lef.xz")]
    full, verilog = folder / f"{name}.def.xz", list(folder.glob("*.v.xz"))
    for design, floorplan in [(full, None), (verilog, full)][: 1 + bool(verilog)]:
        result = placer_plugin.place(design, lef=lef, floorplan=floorplan)
        result.write(out)
        verdict = referee("def", full, out, "--lef", *lef)
        assert verdict["legal"]
        assert (result.report["hpwl"], result.report["rudy"]) == pytest.approx(
            (verdict["hpwl"], verdict["rudy"]), abs=1e-5
        )


@pytest.mark.parametrize("name", ["FPGA-example1", "mlcad-toy"])
def test_fpga_results(name, tmp_path):
    result = placer_plugin.place(SHARED / "designs/fpga" / name)
    result.write(tmp_path / "out.pl")
    verdict = referee("fpga", SHARED / "designs/fpga" / name, tmp_path / "out.pl")
    assert verdict["legal"]
    assert result.report["hpwl_weighted"] == pytest.approx(verdict["hpwl_weighted"])
