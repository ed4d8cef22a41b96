"""The step in LibreLane itself. It pins an old click, so LIBRELANE_PYTHON may name another environment's Python."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import placer_plugin
from tests import library
from tests.flows import liberty

PYTHON = os.environ.get("LIBRELANE_PYTHON") or (find_spec("librelane") and sys.executable)
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs LibreLane, here or in the Python that LIBRELANE_PYTHON names")
ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "flows/librelane"
SEARCH_PATH = {"PYTHONPATH": f"{FOLDER}{os.pathsep}{ROOT}", "PYTHONDONTWRITEBYTECODE": "1"}
SUBSTITUTE = """
from librelane.flows import Flow
flow = Flow.factory.get("Classic").Substitute({"OpenROAD.GlobalPlacement": "PlacerPlugin.GlobalPlacement"})
(step,) = [step for step in flow.Steps if step.id.endswith(".GlobalPlacement")]
print(step.id, step.get_script_path(None), *(view.id for view in step.outputs))
"""
RUN_STEP = """
import sys
from librelane.common import Toolbox
from librelane.steps import Step
step = Step.factory.get("PlacerPlugin.GlobalPlacement").load(sys.argv[1], "state.json", ".")
step.start(Toolbox("toolbox"), step_dir="step")
"""


def configuration(folder):
    """The least that LibreLane accepts as a design on a process."""
    lib, empty = str(folder / "cells.lib"), str(folder / "empty")
    return {
        "meta": {"version": 2},
        "PDK": "paper",
        "PDK_ROOT": str(folder),
        "STD_CELL_LIBRARY": "cells",
        "DESIGN_DIR": str(folder),
        "DESIGN_NAME": "top",
        "PNR_SDC_FILE": empty,
        "PLACE_SITE": "core",
        "TECH_LEFS": {"*": str(folder / "tech.lef")},
        "CELL_LEFS": [str(folder / "cells.lef")],
        "CELL_GDS": [],
        "LIB": {"*": [lib]},
        "DEFAULT_CORNER": "nom",
        "STA_CORNERS": ["nom"],
        "VDD_PIN": "VDD",
        "GND_PIN": "VSS",
        "SCL_POWER_PINS": ["VDD"],
        "SCL_GROUND_PINS": ["VSS"],
        "RT_MIN_LAYER": "m2",
        "RT_MAX_LAYER": "m3",
        "GRT_LAYER_ADJUSTMENTS": [0, 0.5, 0],
        "FILL_CELLS": [],
        "DECAP_CELLS": [],
        "CELL_PAD_EXCLUDE": [],
        "PRIMARY_GDSII_STREAMOUT_TOOL": "klayout",
        "SYNTH_EXCLUDED_CELL_FILE": empty,
        "PNR_EXCLUDED_CELL_FILE": empty,
        **dict.fromkeys(["SYNTH_DRIVING_CELL", "SYNTH_TIEHI_CELL", "SYNTH_TIELO_CELL"], "INV/Y"),
        "SYNTH_BUFFER_CELL": "BUF/A/Y",
        "OUTPUT_CAP_LOAD": 1,
        "MAX_FANOUT_CONSTRAINT": 10,
        "CLOCK_UNCERTAINTY_CONSTRAINT": 0,
        "CLOCK_TRANSITION_CONSTRAINT": 0,
        "TIME_DERATING_CONSTRAINT": 0,
        "IO_DELAY_CONSTRAINT": 0,
        "DPL_CELL_PADDING": 0,
        "GPL_CELL_PADDING": 2,
        "PL_TARGET_DENSITY_PCT": 60,
    }


def test_librelane_finds_the_step_and_substitutes_it():
    words = [PYTHON, "-c", SUBSTITUTE]
    said = subprocess.run(words, env=os.environ | SEARCH_PATH, capture_output=True, text=True, check=True)
    assert said.stdout.split()[:3] == ["PlacerPlugin.GlobalPlacement", str(FOLDER / "step.tcl"), "odb"]


@pytest.mark.skipif(not os.environ.get("OPENROAD"), reason="needs OPENROAD to name OpenROAD's program")
def test_the_step_places_with_its_variables(run_tool, tmp_path, save, lef):
    save("cells.lef", lef[0].read_text() + liberty.BUFFER_LEF)
    save("cells.lib", liberty.CELLS)
    save("empty", "")
    design = save("input.def", library.def_text(*library.chain(["INV"] * 40)))
    floorplan = ["read_lef tech.lef", "read_lef cells.lef", "read_def input.def", "make_tracks", "write_db input.odb"]
    run_tool([os.environ["OPENROAD"], "-no_init", "-exit"], floorplan, {})
    save("state.json", json.dumps({"odb": str(tmp_path / "input.odb"), "metrics": {}}))
    variables = SEARCH_PATH | {"_LLN_OVERRIDE_OPENROAD": os.environ["OPENROAD"]}
    status, said = run_tool([PYTHON, "-c", RUN_STEP], [json.dumps(configuration(tmp_path))], variables)
    assert status == 0, said
    options = "--layers m2:m3 --track-share 0.7,m2=0.5 --padding 1:1 --density 0.6 --routability"
    assert options in (tmp_path / "calls").read_text()
    assert placer_plugin.check(design, tmp_path / "step/top.def", lef=lef)["legal"]
