"""Reading, placing and checking a design."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netlist_io import Design, Placement, files
from netlist_io.arrays import Names
from placer_plugin import formats
from placer_plugin.api.arguments import checked, take, take_clocking
from placer_plugin.options import FileName, Options, Progress, Reading, silent
from placer_plugin.pipeline import placing
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.pipeline.verdict import judge, timing_figures, timing_of, with_timer

if TYPE_CHECKING:
    from placer_plugin.timing import Timing

Named = Design | FileName | Sequence[FileName]


@dataclass(frozen=True)
class Result:
    design: Design
    placement: Placement
    report: dict[str, Any]
    fill: bool = False
    timing: Timing | None = None

    def write(self, path: FileName) -> None:
        """Write the placement in the format that the suffix names."""
        with Stopwatch(self.report["seconds"]).timing("write"):
            formats.write_result(Path(path), self.design, self.placement, self.fill, self.report["stage"])

    def write_report(self, path: FileName) -> None:
        files.write_atomically(Path(path), (json.dumps(self.report, indent=2) + "\n").encode(), self.design.sources)

    def plot(self, path: FileName) -> None:
        from placer_plugin.api.plot import plot

        title = f"{self.design.name}: HPWL {self.report['hpwl']:,.0f}"
        plot(Path(path), self.design, self.placement, title, self.timing)


def read(design: Named, **reading: Any) -> Design:
    """Read Verilog files, a DEF, or a Bookshelf `.aux` file or its folder. `reading` is the fields of `Reading`."""
    return formats.read_design(design, Reading(**reading))


def place(
    design: Named,
    *,
    progress: Progress = silent,
    before_placing: Callable[[Design], None] | None = None,
    **options: Any,
) -> Result:
    """Place every movable cell. `options` are the fields of `Reading`, `Clocking` and `Options`.

    Unless the stage is "global", the result is legal or `PlacementError` is raised. `before_placing` sees
    the design once it is read, and may raise to call the work off.
    """
    reading = Reading(**take(Reading, options))
    clocking = take_clocking(options)
    chosen = checked(Options(**options))
    judged = placing.place(design, reading, clocking, chosen, progress, before_placing)
    return Result(judged.design, judged.placement, judged.report, chosen.fill, judged.timing)


def refine(
    design: Named,
    *,
    placement: FileName | None = None,
    progress: Progress = silent,
    before_placing: Callable[[Design], None] | None = None,
    **options: Any,
) -> Result:
    """Legalize the design's own placement, or that `placement`; and unless the stage is "legal", shorten its wires.

    The result is never worse than a legal input. The other arguments are those of `place`, less the network's.
    """
    reading = Reading(**take(Reading, options))
    clocking = take_clocking(options)
    chosen = checked(Options(keep=True, like=placement, **options))
    judged = placing.place(design, reading, clocking, chosen, progress, before_placing, refining=True)
    return Result(judged.design, judged.placement, judged.report, chosen.fill, judged.timing)


def check(design: Named, result: Placement | FileName, *, stage: str = "detailed", **options: Any) -> dict[str, Any]:
    """Judge a placement: `hpwl` and `rudy` (None if a connected cell has no place), `legal` and `violations`.

    At the stage "macros", only the macros are judged. With `lib`, it has `wns`, `tns` and `worst_paths` too.
    `options` are the fields of `Reading` and `Clocking`.
    """
    clocking = take_clocking(options)
    differences: dict[str, Names] = {}
    if isinstance(result, Placement):
        design = read(design, **options)
        placement = result
    else:
        design = formats.read_design(design, Reading(**options), Path(result))
        placement, differences = formats.read_result(Path(result), design)
    design, timer = with_timer(design, clocking)
    found = judge(design, placement, macros_only=stage == "macros", differences=differences)
    if timer and found["hpwl"] is None:  # Leaving a cell out must not make a path faster.
        return found | {"wns": None, "tns": None}
    return found | timing_figures(timing_of(design, placement, timer))
