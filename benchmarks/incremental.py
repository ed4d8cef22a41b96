"""What `place --keep`, `place --like` and `refine` do to designs that are placed already.

python benchmarks/incremental.py keep|like|legal|refine DESIGN... [--lef FILE...] [--layers L:H] [--track-share S]

A design that comes unplaced is placed first. For `keep` and `like` it is then changed, as `changes.py` says.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from changes import changed_bookshelf, changed_def
from tables import print_header, print_row

import placer_plugin
from netlist_io import Design, names
from netlist_io.design import TOLERANCE
from netlist_io.lefdef import DefDesign

CHANGED = 0.005  # of the cells grow, and as many are added
SEEDS = 3
HEADINGS = {
    "keep": ("others moved", "worst", "HPWL", "worst", "seconds", "over a fresh run's"),
    "like": ("median move", "worst", "HPWL", "worst", "seconds", "over a fresh run's"),
    "legal": ("mean move", "largest", "HPWL"),
    "refine": ("held", "HPWL", "worst", "routed length", "overflow before", "after", "worst"),
}


def _placed(design: Design, reading: dict[str, Any], folder: Path) -> Design:
    if placer_plugin.check(design)["violations"].keys() <= {"under_strap"}:
        return design
    result = placer_plugin.place(design)
    if not isinstance(design, DefDesign):
        return replace(design, given=result.placement)
    result.write(placed := folder / f"{design.name}.placed.def")
    return replace(placer_plugin.read(placed, **reading), name=design.name)


def _timed(work: Callable[[], placer_plugin.Result], out: Path) -> tuple[placer_plugin.Result, float]:
    """From reading the design to writing the result."""
    began = time.perf_counter()
    (result := work()).write(out)
    return result, time.perf_counter() - began


def _late_change(
    job: str, design: Design, reading: dict[str, Any], options: dict[str, Any], folder: Path, *, timed: bool
) -> list[str]:
    out = folder / ("out.def" if isinstance(design, DefDesign) else "out.pl")
    before = placer_plugin.check(design)["hpwl"]
    figures = []
    for seed in range(SEEDS):
        (own := folder / str(seed)).mkdir()
        if isinstance(design, DefDesign):
            path, grown = changed_def(design, CHANGED, seed, own)
        else:
            path, grown = changed_bookshelf(design, CHANGED, seed, own)
        how = {"keep": True} if job == "keep" else {"like": design}
        result, seconds = _timed(partial(placer_plugin.place, path, **reading, **how, **options), out)
        others = ~design.fixed & ~np.isin(design.cell_names, grown)
        shift = (
            result.placement.xy[names.match(design.cell_names[others], result.design.cell_names)]
            - design.given.xy[others]
        )
        moved = (abs(shift) > TOLERANCE).any(1).mean()
        median = np.median(abs(shift).sum(1)) / (design.core[2:] - design.core[:2]).mean()
        figures.append([moved if job == "keep" else median, result.report["hpwl"] / before - 1, seconds])
    moves, wire, seconds = np.transpose(figures)
    row = [f"{moves.mean():.2%}", f"{moves.max():.2%}", f"{wire.mean():+.2%}", f"{wire.max():+.2%}"]
    if not timed:
        return [*row, "", ""]
    fresh = min(_timed(partial(placer_plugin.place, path, **reading, **options), out)[1] for _ in range(2))
    return [*row, f"{seconds.min():.2f}", f"{seconds.min() / fresh:.2f}"]  # The first of each includes start-up.


def _legalized(design: Design) -> list[str]:
    report = placer_plugin.refine(design, stage="legal").report
    wire = report["hpwl"] / placer_plugin.check(design)["hpwl"] - 1
    return [f"{report['displacement']['mean']:.2f}", f"{report['displacement']['max']:.2f}", f"{wire:+.1%}"]


def _refined(design: Design, options: dict[str, Any]) -> list[str]:
    before = placer_plugin.check(design)
    reports = [placer_plugin.refine(design, seed=seed, **options).report for seed in range(SEEDS)]
    hpwl, routed, overflow = (
        np.array([report[key] for report in reports]) for key in ("hpwl", "routed_length", "routing_overflow")
    )
    changes = hpwl.mean() / before["hpwl"], hpwl.max() / before["hpwl"], routed.mean() / before["routed_length"]
    overflows = before["routing_overflow"], overflow.mean(), overflow.max()
    return [
        f"{reports[0]['held']:,}",
        *(f"{each - 1:+.1%}" for each in changes),
        *(f"{each:,.0f}" for each in overflows),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=HEADINGS)
    parser.add_argument("designs", nargs="+", type=Path)
    parser.add_argument("--lef", nargs="+", default=[])
    parser.add_argument("--layers")
    parser.add_argument("--track-share")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--untimed", action="store_true", help="leave out the times, and the fresh run")
    given = parser.parse_args()
    logging.disable()
    reading = {"lef": given.lef, "layers": given.layers, "track_share": given.track_share}
    options = {"threads": given.threads}
    print_header("design", *HEADINGS[given.job])
    for path in given.designs:
        with tempfile.TemporaryDirectory() as name:
            design = placer_plugin.read(path, **reading)
            if given.job == "legal":
                row = _legalized(design)
            elif given.job == "refine":
                row = _refined(design, options)
            else:
                design = _placed(design, reading, Path(name))
                row = _late_change(given.job, design, reading, options, Path(name), timed=not given.untimed)
            print_row(design.name, *row)


if __name__ == "__main__":
    main()
