"""What threads waste on a busy machine: the CPU seconds of runs at once, over those of as many one-thread runs."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from tables import print_header, print_row


def _cpu_seconds(design: Path, runs: int, threads: int) -> float:
    """Of so many at once."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "placer_plugin", "place", str(design), "--threads", str(threads), "--out"]
        started = [
            subprocess.Popen([*command, f"{folder}/{k}.pl"], env=environment, stdout=subprocess.DEVNULL)
            for k in range(runs)
        ]
        if max(abs(process.wait()) for process in started):
            raise click.ClickException(f"placing {design} failed")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--cores", default=2, show_default=True, help="So many runs, each with so many threads.")
def main(designs: list[Path], cores: int) -> None:
    print_header("design", "one thread each: CPU s", f"{cores} threads each", "ratio")
    for design in designs:
        alone, shared = (_cpu_seconds(design, cores, threads) for threads in (1, cores))
        print_row(design.name, f"{alone:.1f}", f"{shared:.1f}", f"{shared / alone:.2f}")


if __name__ == "__main__":
    main()
