"""What a model adds to the fixed rules, and how much there is to add, as Markdown tables.

TABLE is that of timing.py. Each figure is over that of `--model untrained`: the geometric mean of the seeds, and their
range. The oracle is the fixed rules, but told the final weights of an earlier run for the first half of its own.
"""

import csv
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np
from tables import print_header, print_row

import placer_plugin
from netlist_io import Design, Placement, files
from netlist_io.arrays import Floats
from placer_plugin.options import UNTRAINED
from placer_plugin.timing import Timing
from placer_plugin.timing.weights import TimingWeights

_TIMED_FIGURES = "tns", "wns", "hpwl", "routed_length", "seconds"


def _spread(ratios: Floats) -> str:
    return f"{np.exp(np.log(ratios).mean()):.3f} ({ratios.min():.3f} to {ratios.max():.3f})"


def _print_means(rows: list[Floats]) -> None:
    print_row("geometric mean", *(f"{each:.3f}" for each in np.exp(np.log(rows).mean((0, 1)))))


@contextmanager
def _told_by(earlier: TimingWeights, loops: int) -> Iterator[None]:
    update = TimingWeights.update

    def told(self: TimingWeights, placement: Placement) -> Timing:
        timing = update(self, placement)
        if len(self._tns) <= loops:
            self._added, self.pin = earlier._added.copy(), earlier.pin.copy()
        return timing

    with mock.patch.object(TimingWeights, "update", told):
        yield


def _timed_runs(design: Design, clocking: dict[str, Any], model: str | None, seed: int) -> Floats:
    """The figures of the fixed rules, and then those of the model or the oracle."""
    figures = []
    with mock.patch.object(TimingWeights, "is_setback", autospec=True, side_effect=TimingWeights.is_setback) as asked:
        how: Any = nullcontext()
        for name in (UNTRAINED, UNTRAINED if model == "oracle" else model):
            began = time.process_time()
            with how:
                report = placer_plugin.place(design, model=name, seed=seed, threads=1, **clocking).report
            figures.append([(report | {"seconds": time.process_time() - began})[key] for key in _TIMED_FIGURES])
            if model == "oracle":
                how = _told_by(asked.call_args.args[0], report["loops"] // 2)
    return np.abs(figures)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Timed runs at default depth.")
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@click.argument("designs", nargs=-1, required=True)
@click.option("--model", help="A file, or `oracle`.  [default: the shipped model]")
@click.option("--seeds", default=3, show_default=True)
def timed(table: Path, designs: tuple[str, ...], model: str | None, seeds: int) -> None:
    rows = {row["design"]: row for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")}
    print_header("design", "TNS", "WNS", "HPWL", "routed length", "time")
    ratios = []
    for name in designs:
        row = rows[name]
        lefs, libs = (sorted((table.parent / row[key]).iterdir()) for key in ("lef", "lib"))
        design = placer_plugin.read(table.parent / name / f"{name}.def", lef=lefs)
        wire_rc = float(row["ohms_per_um"]), float(row["ff_per_um"])
        sdc = files.find(table.parent / row["sdc"])
        clocking = {"lib": libs, "sdc": sdc, "clock_period": float(row["period_ns"]), "wire_rc": wire_rc}
        before, after = np.stack([_timed_runs(design, clocking, model, seed) for seed in range(seeds)], 1)
        ratios.append(after / np.exp(np.log(before).mean(0)))
        print_row(name, *map(_spread, ratios[-1].T))
    _print_means(ratios)


@main.command(help="HPWL at fewer steps than the fixed rules get, and at the same.")
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", help="[default: the shipped model]")
@click.option("--seeds", default=3, show_default=True)
def untimed(designs: tuple[Path, ...], model: str | None, seeds: int) -> None:
    pairs = (7, 10), (10, 10), (14, 20), (20, 20)
    print_header("design", *(f"{10 * ours} steps against {10 * theirs}" for ours, theirs in pairs))
    ratios = []
    for design in map(placer_plugin.read, designs):

        def lengths(name: str | None, loops: int, design: Design = design) -> Floats:
            runs = (placer_plugin.place(design, model=name, loops=loops, seed=k, threads=1) for k in range(seeds))
            return np.array([run.report["hpwl"] for run in runs])

        baseline = {loops: np.exp(np.log(lengths(UNTRAINED, loops)).mean()) for loops in {10, 20}}
        ratios.append(np.column_stack([lengths(model, ours) / baseline[theirs] for ours, theirs in pairs]))
        print_row(design.name, *map(_spread, ratios[-1].T))
    _print_means(ratios)


if __name__ == "__main__":
    main()
