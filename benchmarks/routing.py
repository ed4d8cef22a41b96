"""Routed length and overflow in a real router, over a peer's, as a Markdown table.

TABLE has tab-separated columns: design, lef (a folder), layers, share, peer_length and peer_overflow. Paths are from
its folder, and a design is <design>/<design>.def. Time is over that of the same run with --no-routability.
"""

import csv
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from measure import run_measured
from tables import print_header, print_row

from netlist_io import files


def _measure(row: dict[str, str], base: Path, seed: int, judge: str, threads: int) -> list[float]:
    """The judge's length and overflow, our estimates of them, and the ratio of times."""
    design = base / row["design"] / f"{row['design']}.def"
    lefs = sorted(map(str, (base / row["lef"]).iterdir()))
    with tempfile.TemporaryDirectory() as folder:
        result, report = f"{folder}/out.def", Path(folder, "report.json")
        words = [sys.executable, "-m", "placer_plugin", "place", str(files.find(design) or design), "--lef", *lefs]
        words += [f"--layers={row['layers']}", f"--track-share={row['share']}", f"--seed={seed}"]
        words += [f"--out={result}", f"--report={report}", f"--threads={threads}"]
        plain, routed = (run_measured([*words, flag], threads)[0] for flag in ("--no-routability", "--routability"))
        ours = json.loads(report.read_text())
        judging = shlex.split(judge.format(**row, result=result, lefs=shlex.join(lefs)))
        real = json.loads(subprocess.run(judging, capture_output=True, check=True).stdout)
    return [real["routed_length"], real["overflow"], ours["routed_length"], ours["routing_overflow"], routed / plain]


@click.command(help=__doc__)
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3, show_default=True)
@click.option("--threads", default=2, show_default=True)
@click.option(
    "--judge",
    required=True,
    help="Prints `routed_length` and `overflow` as JSON. It may use {result}, {lefs} and the columns.",
)
def main(table: Path, seeds: int, threads: int, judge: str) -> None:
    estimates = "`routed_length` over the router's", "`routing_overflow`"
    print_header("design", "share", "length", "its range", "overflow", "the peer's", *estimates, "time")
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        runs = np.array([_measure(row, table.parent, seed, judge, threads) for seed in range(seeds)])
        length, overflow, our_length, our_overflow, seconds = runs.T
        ratio = length / float(row["peer_length"])
        real, estimated = (", ".join(f"{each:.0f}" for each in column) for column in (overflow, our_overflow))
        lengths = f"{ratio.mean():.3f}", f"{ratio.min():.3f} to {ratio.max():.3f}"
        ours = f"{(our_length / length).mean():.3f}", estimated, f"{seconds.mean():.2f}"
        print_row(row["design"], row["share"], *lengths, real, row["peer_overflow"], *ours)


if __name__ == "__main__":
    main()
