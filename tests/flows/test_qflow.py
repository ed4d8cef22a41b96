import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FLOW = Path(__file__).parents[2] / "flows/qflow"


@pytest.mark.skipif(not shutil.which("qflow"), reason="needs Debian's qflow and qflow-tech-osu018")
def test_the_example_routes_and_passes_lvs_without_graywolf(tmp_path):
    work = tmp_path / "work"
    subprocess.run([sys.executable, FLOW / "run.py", FLOW / "alu.v", work], check=True, timeout=480)
    assert "Final: No failed routes" in (work / "log/route.log").read_text()
    assert "Circuits match uniquely" in (work / "layout/comp.out").read_text()
    assert not (work / "log/place.log").exists()
