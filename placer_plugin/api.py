"""The Python interface. Torch is imported only by the functions that need it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netlist_io import Design, InputError, Placement, PlacementError, bookshelf, files
from placer_plugin import formats, scoring, stopwatch
from placer_plugin.clearance import with_clearances
from placer_plugin.legalize import check_fit, utilization
from placer_plugin.options import ROUTABLE_DENSITY, FileName, Options, Reading
from placer_plugin.stopwatch import timed

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

Named = Design | FileName | Sequence[FileName]
Progress = Callable[[str, float], None]  # is told a stage's name, and the share of it that is done
_DIGITS = 9  # Sums of site widths carry binary noise beyond this.


def _silent(stage: str, share: float) -> None:
    pass


@dataclass(frozen=True)
class Result:
    design: Design
    placement: Placement
    report: dict[str, Any]
    fill: bool = False

    def write(self, path: FileName) -> None:
        """Write the placement in the format that the suffix names."""
        with timed(self.report["seconds"], "write"):
            formats.write_result(Path(path), self.design, self.placement, self.fill)

    def write_report(self, path: FileName) -> None:
        files.write_atomically(Path(path), (json.dumps(self.report, indent=2) + "\n").encode(), self.design.sources)

    def plot(self, path: FileName) -> None:
        from placer_plugin.plot import plot

        title = f"{self.design.name}: HPWL {self.report['hpwl']:,.0f}"
        plot(Path(path), self.design, self.placement, title, scoring.demand(_as_judged(self.design), self.placement))


def read(design: Named, **reading: Any) -> Design:
    """Read Verilog files, a DEF, or a Bookshelf `.aux` file or its folder. `reading` is the fields of `Reading`."""
    return formats.read_design(design, Reading(**reading))


def place(
    design: Named,
    *,
    progress: Progress = _silent,
    before_placing: Callable[[Design], None] | None = None,
    **options: Any,
) -> Result:
    """Place every movable cell. `options` are the fields of `Reading` and of `Options`.

    Unless the stage is "global", the result is legal or `PlacementError` is raised. `before_placing` sees
    the design once it is read, and may raise to call the work off.
    """
    reading = {field.name: options.pop(field.name) for field in fields(Reading) if field.name in options}
    chosen, seconds = Options(**options), dict.fromkeys(stopwatch.STAGES, 0.0)
    if problem := chosen.problem():
        raise InputError(problem)
    with timed(seconds, "read"):
        design = read(design, **reading)
        cleared = with_clearances(design, chosen.padding)
        check_fit(cleared.design)
        full = utilization(cleared.design)
    chosen = _with_defaults(chosen, design, full)
    if before_placing:
        before_placing(design)
    placement, run = design.given, {"loops": 0, "steps": 0, "overflow": 0.0, "recovered": False}
    if not design.fixed.all():
        with timed(seconds, "import"):
            from placer_plugin.pipeline import run_stages
        placement, looped = run_stages(cleared.design, chosen, seconds, progress)
        xy = np.where(design.fixed[:, None], placement.xy, np.round(placement.xy + cleared.inset, _DIGITS))
        placement, run = Placement(xy, placement.orientation), {key: getattr(looped, key) for key in run}
    with timed(seconds, "check"):
        verdict = check(design, placement)
    if chosen.stage != "global" and not verdict["legal"]:
        raise PlacementError(
            f"{design.name}: found no legal placement ({describe(verdict['violations'])}); enlarge the core"
        )
    about = {"design": design.name, "stage": chosen.stage, "seed": int(chosen.seed)}
    about |= {"utilization": full, "density": chosen.density, "routability": chosen.routability}
    counts = {"cells": design.cells, "movable": int((~design.fixed).sum()), "nets": design.nets}
    counts["pins_placed"] = len(design.loose_pins)
    counts["fillers_removed"] = sum(design.origin.removed_fillers.values()) if design.origin else 0
    return Result(design, placement, about | counts | verdict | run | {"seconds": seconds}, chosen.fill)


def _with_defaults(options: Options, design: Design, full: float) -> Options:
    """Only a design on a real library will be routed."""
    routed = design.origin is not None and not design.origin.abstract
    if options.density is not None and options.density < full - 1e-9:
        raise InputError(
            f"{design.name}: density {options.density:g} is under the utilization; "
            f"choose at least {math.ceil(full * 100) / 100:g}, or leave it out"
        )
    density = options.density or max(ROUTABLE_DENSITY if routed else 1.0, full)
    return replace(options, density=density, routability=routed if options.routability is None else options.routability)


def _as_judged(design: Design) -> Design:
    """IO pins that a given floorplan leaves unplaced do not count, so that figures compare between placers."""
    if not len(design.loose_pins) or (design.origin and design.origin.made_die):
        return design
    return design.without_pins(np.isin(design.pin_cell, design.loose_pins))


def check(design: Named, result: Placement | FileName, **reading: Any) -> dict[str, Any]:
    """Judge a placement: `hpwl` and `rudy` (None if a connected cell has no place), `legal` and `violations`."""
    if not isinstance(design, Design) and not isinstance(result, Placement) and not reading.get("floorplan"):
        from_verilog = all(map(formats.is_verilog, formats.paths_of(design)))
        if from_verilog and files.kind_of(Path(result)) == ".def":
            reading["floorplan"] = result  # The floorplan that was made for a netlist is in its result.
    design = read(design, **reading)
    placement = result if isinstance(result, Placement) else formats.read_result(Path(result), design)
    judged, violations = _as_judged(design), scoring.violations(design, placement)
    hpwl = scoring.hpwl(judged, placement)
    figures = {"hpwl": hpwl, "rudy": scoring.peak(scoring.demand(judged, placement))} if np.isfinite(hpwl) else {}
    return {"hpwl": None, "rudy": None} | figures | {"legal": not violations, "violations": violations}


def describe(violations: dict[str, dict[str, Any]]) -> str:
    return ", ".join(f"{kind}: {found['count']}, first {found['first']!r}" for kind, found in violations.items())


def generate(out: FileName, *, count: int = 1, **spec: Any) -> list[Path]:
    """Write `count` designs with consecutive seeds, each in its own folder under `out`. Returns their `.aux` files.

    `spec` is the fields of `AsicSpec`.
    """
    from placer_plugin.generators import AsicSpec, generate_asic

    first, written = AsicSpec(**spec), []
    if count < 1:
        raise InputError(f"count is {count}; choose at least 1")
    for seed in range(first.seed, first.seed + count):
        design = generate_asic(replace(first, seed=seed))
        written.append(bookshelf.write_design(Path(out) / design.name, design))
    return written


def pretrain(
    out: FileName,
    designs: Sequence[Design | FileName] = (),
    *,
    recipe: FileName | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = _silent,
) -> None:
    """Train a model on `designs` and the recipe's generated ones. Call it under `if __name__ == "__main__":`."""
    from placer_plugin.training import pretraining
    from placer_plugin.training.recipe import SHIPPED_RECIPE, read_recipe

    if problem := Options(seed=seed, threads=threads).problem():
        raise InputError(problem)
    recipe = Path(recipe or SHIPPED_RECIPE)
    files.check_writable(Path(out), [recipe])
    steps = read_recipe(recipe)
    pretraining.pretrain(steps, list(map(read, designs)), Path(out), seed=seed, threads=threads, progress=progress)


def save_features(design: Design | FileName, out: FileName, groups: Sequence[str] | None = None, seed: int = 0) -> None:
    """Write the DE-HNN hypergraph, with the named feature groups or all of them, as safetensors."""
    from placer_plugin.features import export

    design = read(design)
    files.check_writable(Path(out), design.sources)
    files.write_atomically(Path(out), export.to_safetensors(export.build_graph(design, groups, seed)))


def to_hetero_data(design: Design | FileName, groups: Sequence[str] | None = None, seed: int = 0) -> "HeteroData":
    """The DE-HNN hypergraph for PyTorch Geometric."""
    from placer_plugin.features import export

    return export.to_hetero_data(export.build_graph(read(design), groups, seed))


def to_dgl(design: Design | FileName, groups: Sequence[str] | None = None, seed: int = 0) -> Any:
    """The DE-HNN hypergraph for DGL, which the `dgl` extra installs."""
    from placer_plugin.features import export

    return export.to_dgl(export.build_graph(read(design), groups, seed))
