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


def referee(aux, result):
    words = [sys.executable, SHARED / "referee/referee", "bookshelf", aux, result]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


@pytest.mark.parametrize("name", ["saurabh1", "C432a", "HP", "primary1", "amdNodes", "ibm01", "ibm01-cu85"])
def test_the_referee_finds_our_result_legal_and_as_long(name, tmp_path):
    result = placer_plugin.place(aux_of(name))
    result.write(tmp_path / "out.pl")
    verdict = referee(aux_of(name), tmp_path / "out.pl")
    assert verdict["legal"]
    assert result.report["hpwl"] == pytest.approx(verdict["hpwl"], rel=1e-9)


@pytest.mark.parametrize("name", ["HP", "primary1", "intel", "ibm05-course"])
def test_check_agrees_on_the_placement_that_a_design_came_with(name):
    pl = next(aux_of(name).parent.glob("*.pl*"))
    ours, theirs = placer_plugin.check(aux_of(name), pl), referee(aux_of(name), pl)
    assert (ours["legal"], ours["hpwl"]) == (theirs["legal"], pytest.approx(theirs["hpwl"], rel=1e-9))


def test_a_design_whose_rows_overlap_too_much_is_refused():
    with pytest.raises(placer_plugin.PlacementError, match="12 of 24 rows overlap"):
        placer_plugin.place(aux_of("intel"))
