"""The Python interface. Torch is imported only by the functions that need it."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netlist_io import Design, InputError, OutputError, Placement, PlacementError, bookshelf, files
from netlist_io.design import NONE
from placer_plugin import scoring, stopwatch
from placer_plugin.legalize import check_fit
from placer_plugin.options import Options
from placer_plugin.stopwatch import timed

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

FileName = str | os.PathLike[str]
Progress = Callable[[str, float], None]  # is told a stage's name, and the share of it that is done
_DIGITS = 9  # Sums of site widths carry binary noise beyond this.


def _silent(stage: str, share: float) -> None:
    pass


@dataclass(frozen=True)
class Result:
    design: Design
    placement: Placement
    report: dict[str, Any]

    def write(self, path: FileName) -> None:
        """Write the placement in the format that the suffix names."""
        check_result_path(Path(path), self.design)
        with timed(self.report["seconds"], "write"):
            bookshelf.write_placement(Path(path), self.design, self.placement)

    def write_report(self, path: FileName) -> None:
        files.write_atomically(Path(path), (json.dumps(self.report, indent=2) + "\n").encode(), self.design.sources)

    def plot(self, path: FileName) -> None:
        from placer_plugin.plot import plot

        plot(Path(path), self.design, self.placement, f"{self.design.name}: HPWL {self.report['hpwl']:,.0f}")


def check_result_path(path: Path, design: Design) -> None:
    if files.kind_of(path) != ".pl":
        raise OutputError(f"{path}: unknown output format; end the name with .pl")
    files.check_writable(path, design.sources)


def read(design: Design | FileName) -> Design:
    """Read a Bookshelf design, named by its `.aux` file or its folder."""
    return design if isinstance(design, Design) else bookshelf.read_design(Path(design))


def place(
    design: Design | FileName,
    *,
    progress: Progress = _silent,
    before_placing: Callable[[Design], None] | None = None,
    **options: Any,
) -> Result:
    """Place every movable cell. `options` are the fields of `Options`.

    Unless the stage is "global", the result is legal or `PlacementError` is raised. `before_placing` sees
    the design once it is read, and may raise to call the work off.
    """
    chosen, seconds = Options(**options), dict.fromkeys(stopwatch.STAGES, 0.0)
    if problem := chosen.problem():
        raise InputError(problem)
    with timed(seconds, "read"):
        design = read(design)
        check_fit(design)
    if chosen.stage != "global" and (design.constraints.region != NONE).any():
        raise InputError(f"{design.name}: only global placement honours regions; use stage global")
    if before_placing:
        before_placing(design)
    placement, run = design.given, {"loops": 0, "steps": 0, "overflow": 0.0, "recovered": False}
    if not design.fixed.all():
        with timed(seconds, "import"):
            from placer_plugin.pipeline import run_stages
        placed = run_stages(design, chosen, seconds, progress)
        placement, run = design.placed(np.round(placed.xy, _DIGITS)), {key: getattr(placed, key) for key in run}
    with timed(seconds, "check"):
        verdict = check(design, placement)
    if chosen.stage != "global" and not verdict["legal"]:
        raise PlacementError(
            f"{design.name}: found no legal placement ({describe(verdict['violations'])}); enlarge the core"
        )
    about = {"design": design.name, "stage": chosen.stage, "seed": int(chosen.seed)}
    counts = {"cells": design.cells, "movable": int((~design.fixed).sum()), "nets": design.nets}
    return Result(design, placement, about | counts | verdict | run | {"seconds": seconds})


def check(design: Design | FileName, result: Placement | FileName) -> dict[str, Any]:
    """Judge a placement: `hpwl` (None if a connected cell has no place), `legal` and `violations`."""
    design = read(design)
    placement = result if isinstance(result, Placement) else bookshelf.read_placement(Path(result), design)
    hpwl, violations = scoring.hpwl(design, placement), scoring.violations(design, placement)
    return {"hpwl": hpwl if np.isfinite(hpwl) else None, "legal": not violations, "violations": violations}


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
