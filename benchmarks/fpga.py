"""Wirelength, time and memory on FPGA designs, with times over that of a design on rows in the same run.

python benchmarks/fpga.py adaptec1.aux 'FPGA01 --no-routability' 'family/generated0 --stage macros'
"""

import json
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import run_measured
from tables import print_header, print_row

THREADS = 2


def place(arguments: str) -> tuple[dict[str, Any], float, float]:
    with tempfile.TemporaryDirectory() as folder:
        outputs = f"--out={folder}/out.pl", f"--report={folder}/report.json", f"--threads={THREADS}"
        words = [sys.executable, "-m", "placer_plugin", "place", *shlex.split(arguments), *outputs]
        seconds, megabytes = run_measured(words, THREADS)
        return json.loads(Path(folder, "report.json").read_text()), seconds, megabytes


def main(yardstick: str, runs: list[str]) -> None:
    first, unit, _ = place(yardstick)
    over = f"over {first['design']}'s {unit:.1f} s"
    print_header("design", "options", "cells", "weighted HPWL", "RUDY", "s", over, "MB")
    for arguments in runs:
        report, seconds, megabytes = place(arguments)
        quality = f"{report['hpwl_weighted']:,.0f} | {report['rudy']:.1f}" if report["stage"] != "macros" else " | "
        about = f"{report['design']} | {' '.join(shlex.split(arguments)[1:])} | {report['cells']:,}"
        print_row(about, quality, f"{seconds:.1f}", f"{seconds / unit:.2f}", f"{megabytes:,.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
