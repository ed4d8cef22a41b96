"""Run placer-plugin and any peers side by side, and print a Markdown table.

A peer is NAME=COMMAND. In the command, {aux} is the design, {out} the .pl file to write and {threads} the
thread count. Times are whole processes, one at a time, on the same plain-text copy of each design.
"""

import math
import shlex
import statistics
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import click
from measure import run_measured
from peer_copy import tidy, untidy

import placer_plugin
from netlist_io import Design, Placement, bookshelf

_OURS = shlex.quote(sys.executable) + " -m placer_plugin place {aux} --out {out} --threads {threads} "


@dataclass(frozen=True)
class Run:
    hpwl: float
    legal: bool
    seconds: float
    megabytes: float


def _execute(command: str, design: Design, threads: int) -> tuple[Placement, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        aux, out = bookshelf.write_design(Path(folder, "design"), design), Path(folder, "result.pl")
        words = [word.format(aux=aux, out=out, threads=threads) for word in shlex.split(command)]
        seconds, megabytes = run_measured(words, threads)
        return bookshelf.read_placement(out, design), seconds, megabytes


def _measure(command: str, design: Design, threads: int, peer: bool) -> Run:
    placement, seconds, megabytes = _execute(command, tidy(design) if peer else design, threads)
    verdict = placer_plugin.check(design, untidy(design, placement.xy) if peer else placement)
    return Run(verdict["hpwl"] or math.nan, verdict["legal"], seconds, megabytes)


def _cells(run: Run) -> list[str]:
    return [f"{run.hpwl:,.0f}{'' if run.legal else ' (illegal)'}", f"{run.seconds:.1f}", f"{run.megabytes:,.0f}"]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(first: str, *others: str) -> None:
    print_row(first, *others)
    print_row("---", *["--:"] * len(others))


def best_known() -> dict[str, float]:
    return tomllib.loads(Path(__file__).with_name("dreamplace_best.toml").read_text())


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--peer", "peers", multiple=True, metavar="NAME=COMMAND")
@click.option("--threads", default=2, show_default=True)
@click.option("--options", default="", help="More options for `placer-plugin place`.")
def main(designs: list[Path], peers: list[str], threads: int, options: str) -> None:
    commands, best = dict(peer.split("=", 1) for peer in peers), best_known()
    with tempfile.TemporaryDirectory() as folder:  # An untimed run compiles kernels and warms the disk cache.
        example = placer_plugin.read(placer_plugin.generate(folder, cells=2000, macros=2)[0])
    for command in (_OURS, *commands.values()):
        _measure(command, example, threads, peer=command != _OURS)
    against = [title for name in commands for title in (f"{name} HPWL", "s", "MB", "HPWL ratio", "speed ratio")]
    print_header("design", "HPWL", "s", "MB", "over best known", *against)
    ratios = []
    for design in map(placer_plugin.read, designs):
        ours = _measure(_OURS + options, design, threads, peer=False)
        ratios.append([ours.hpwl / best.get(design.name, math.nan)])
        cells = [*_cells(ours), f"{ratios[-1][0]:.3f}"]
        for command in commands.values():
            theirs = _measure(command, design, threads, peer=True)
            ratios[-1] += [ours.hpwl / theirs.hpwl, theirs.seconds / ours.seconds]
            cells += [*_cells(theirs), f"{ratios[-1][-2]:.3f}", f"{ratios[-1][-1]:.2f}"]
        print_row(design.name, *(cell.replace("nan", "") for cell in cells))
    means = [math.exp(statistics.fmean(map(math.log, column))) for column in zip(*ratios, strict=True)]
    summary = ["", "", "", f"{means[0]:.3f}"]
    for length, speed in zip(means[1::2], means[2::2], strict=True):
        summary += ["", "", "", f"{length:.3f}", f"{speed:.2f}"]
    print_row("geometric mean", *(cell.replace("nan", "") for cell in summary))


if __name__ == "__main__":
    main()
