"""Reading, placing and checking a design."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netlist_io import Design, InputError, Placement, files
from netlist_io.arrays import Names
from netlist_io.threads import allowing
from placer_plugin import formats
from placer_plugin.api.arguments import checked, take, take_clocking
from placer_plugin.devices.threads import usable
from placer_plugin.options import FileName, Options, Progress, Reading, silent
from placer_plugin.pipeline import placing
from placer_plugin.pipeline.placing import Named
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.pipeline.verdict import judge, timing_figures, timing_of, with_timer

if TYPE_CHECKING:
    from placer_plugin.timing import Timing


@dataclass(frozen=True, repr=False)
class Result:
    design: Design
    placement: Placement
    report: dict[str, Any]
    fill: bool = False
    timing: Timing | None = None

    def __repr__(self) -> str:
        return f"<Result of {self.design.name}: {self.summary}>"

    @property
    def summary(self) -> str:
        """The report's main figures, in one line."""
        facts = self.report
        parts = [f"HPWL {facts['hpwl']:,.10g}"]
        if facts.get("routed_length") is not None:
            parts.append(f"routed {facts['routed_length']:,.0f}, overflow {facts['routing_overflow']:,}")
        if "wns" in facts:
            parts.append(f"WNS {facts['wns']:.4g} ns, TNS {facts['tns']:.4g} ns")
        parts.append(
            "not legalized" if not facts["legal"] else "macros legal" if facts["stage"] == "macros" else "legal"
        )
        if facts["matched"]:
            parts.append(
                f"{facts['movable'] - facts['matched']:,} new, {facts['moved']:,} of {facts['matched']:,} moved"
            )
        if facts["loops"]:
            parts.append(f"{facts['loops']} loops")
        return ", ".join([*parts, f"{sum(facts['seconds'].values()):.1f} s"])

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
    return _run(design, options, progress, before_placing, refining=False)


def refine(
    design: Named,
    *,
    placement: FileName | Result | None = None,
    progress: Progress = silent,
    before_placing: Callable[[Design], None] | None = None,
    **options: Any,
) -> Result:
    """Legalize the design's own placement, or that `placement`; and unless the stage is "legal", shorten its wires.

    The result is never worse than a legal input. The other arguments are those of `place`, less the network's.
    """
    if taken := {"keep", "like"} & options.keys():
        raise InputError(f"{min(taken)} is an option of place; refine starts from the design or from `placement`")
    return _run(design, options | {"keep": True, "like": placement}, progress, before_placing, refining=True)


def _run(
    design: Named,
    options: dict[str, Any],
    progress: Progress,
    before_placing: Callable[[Design], None] | None,
    *,
    refining: bool,
) -> Result:
    reading = Reading(**take(Reading, options))
    clocking = take_clocking(options)
    like = options.pop("like", None)
    if isinstance(like, Result):
        like = replace(like.design, given=like.placement, loose_pins=like.design.loose_pins[:0])
    elif not isinstance(like, str | os.PathLike | Design | None):
        raise InputError(f"the placement to start from is a {type(like).__name__}; pass a path, a Result or a Design")
    chosen = checked(Options(like=like, **options))
    with allowing(usable(chosen.threads)):
        judged = placing.place(design, reading, clocking, chosen, progress, before_placing, refining=refining)
    return Result(judged.design, judged.placement, judged.report, chosen.fill, judged.timing)


def check(
    design: Named, result: Result | Placement | FileName | None = None, *, stage: str = "detailed", **options: Any
) -> dict[str, Any]:
    """Judge a placement: `hpwl` and `rudy` (None if a connected cell has no place), `legal` and `violations`.

    Without a `result`, it is the design's own. At the stage "macros", only the macros are judged. With `lib`, it has
    `wns`, `tns` and `worst_paths` too. `options` are the fields of `Reading` and `Clocking`.
    """
    clocking = take_clocking(options)
    differences: dict[str, Names] = {}
    if isinstance(result, str | os.PathLike):
        design = formats.read_design(design, Reading(**options), Path(result))
        placement, differences = formats.read_result(Path(result), design)
    else:
        design = read(design, **options)
        placement = result.placement if isinstance(result, Result) else result or design.given
    design, timer = with_timer(design, clocking)
    found = judge(design, placement, macros_only=stage == "macros", differences=differences)
    if timer and found["hpwl"] is None:  # Leaving a cell out must not make a path faster.
        return found | {"wns": None, "tns": None}
    return found | timing_figures(timing_of(design, placement, timer))
