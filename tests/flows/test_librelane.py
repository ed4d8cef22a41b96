import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
from librelane.flows import Flow
flow = Flow.factory.get("Classic").Substitute({"OpenROAD.GlobalPlacement": "PlacerPlugin.GlobalPlacement"})
(step,) = [step for step in flow.Steps if step.id.endswith(".GlobalPlacement")]
print(step.id, step.get_script_path(None), *(view.id for view in step.outputs))
"""


def test_librelane_finds_the_step_and_substitutes_it():
    pytest.importorskip("librelane", reason="needs LibreLane's Python package")
    folder = Path(__file__).parents[2] / "flows/librelane"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}
    said = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True)
    assert said.stdout.split()[:3] == ["PlacerPlugin.GlobalPlacement", str(folder / "step.tcl"), "odb"]
