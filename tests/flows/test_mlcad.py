import os
import subprocess
import sys
from pathlib import Path

import placer_plugin

ROOT = Path(__file__).parents[2]


def test_the_script_adapts_and_exports_every_design(device, tmp_path):
    placer_plugin.generate(tmp_path / "my family [1]", like=device, cells=400, count=2)
    command = tmp_path / "placer-plugin"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m placer_plugin "$@"\n')
    command.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
    words = [ROOT / "flows/mlcad/run.sh", "my family [1]", "--minutes", "0.01", "--threads", "1"]
    subprocess.run(words, check=True, cwd=tmp_path, env=environment)
    assert (tmp_path / "my family [1].adapter.safetensors").exists()
    assert all("DSP48E2_X" in (tmp_path / f"generated{k}.placed.tcl").read_text() for k in range(2))
