"""Run an installed DREAMPlace on the CPU with its ISPD 2005 settings and automatic bins.

Usage: python run_dreamplace.py INSTALL_FOLDER AUX OUT.pl THREADS
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def _has_movable_macros(aux: Path) -> bool:
    with aux.with_suffix(".scl").open() as rows:
        row_height = next(float(line.split()[2]) for line in rows if "Height" in line)
    nodes = map(str.split, aux.with_suffix(".nodes").read_text().splitlines()[4:])
    return any(len(words) == 3 and float(words[2]) > row_height for words in nodes)


def main(install: Path, aux: Path, out: Path, threads: int) -> None:
    macros = int(_has_movable_macros(aux))
    stage = {"num_bins_x": 0, "num_bins_y": 0, "iteration": 1000, "learning_rate": 0.01}
    stage_methods = {"wirelength": "weighted_average", "optimizer": "nesterov"}
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "aux_input": str(aux.resolve()),
            "result_dir": folder,
            "gpu": 0,
            "num_threads": threads,
            "num_bins_x": 0,
            "num_bins_y": 0,
            "global_place_stages": [stage | stage_methods],
            "target_density": 1.0,
            "density_weight": 8e-5,
            "gamma": 4.0,
            "scale_factor": 1.0,
            "stop_overflow": 0.07,
            "random_seed": 1000,
            "deterministic_flag": 1,
            "legalize_flag": 1,
            "detailed_place_flag": 1,
            "use_bb": macros,
            "macro_place_flag": macros,
        }
        Path(folder, "settings.json").write_text(json.dumps(settings))
        subprocess.run(
            [sys.executable, install.resolve() / "dreamplace/Placer.py", "settings.json"], cwd=folder, check=True
        )
        shutil.move(Path(folder, aux.stem, f"{aux.stem}.gp.pl"), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
