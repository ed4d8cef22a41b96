"""The whole way from a design's files to a judged placement: read, prepare, run the stages, restore, and check."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from netlist_io import Design, InputError, Placement, PlacementError, files
from netlist_io.arrays import Points
from netlist_io.design import TOLERANCE
from netlist_io.notices import notify
from placer_plugin import formats
from placer_plugin.backends import backend_for
from placer_plugin.options import (
    LEAST_UTILIZATION,
    ROUTABLE_DENSITY,
    UNLEGALIZED,
    Clocking,
    FileName,
    Options,
    Progress,
    Reading,
    paths_of,
    silent,
)
from placer_plugin.pipeline import verdict
from placer_plugin.pipeline.blocks import with_blocks_placed
from placer_plugin.pipeline.improving import improved
from placer_plugin.pipeline.incremental import Incremental
from placer_plugin.pipeline.starting import Beginning, Course, beginning
from placer_plugin.pipeline.starts import starts_for
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.prepare.preparation import Prepared
from placer_plugin.prepare.revision import among_neighbours

if TYPE_CHECKING:
    from placer_plugin.devices.cpu import Device
    from placer_plugin.global_place.loop import GlobalPlacement
    from placer_plugin.timing import Timer, Timing

Named = Design | FileName | Sequence[FileName]

_LENGTH_UNITS = {"lef": "um", "abstract": "um", "fpga": "site"}
_WITHOUT_LOOP = {"loops": 0, "steps": 0, "overflow": 0.0, "recovered": False}
_MOVES: dict[str, Callable[..., Any]] = {"median": np.median, "mean": np.mean, "max": np.max}
_ROOMIER = (1, 0.92, 0.8, 0.65, 0.5, 0.3, 0.1, 0.01)  # factors on the utilization of a core that we size, until it fits


class Ready(NamedTuple):
    prepared: Prepared
    options: Options  # with a density and a routability
    utilization: float


class _Outcome(NamedTuple):
    placement: Placement
    device: Device | None = None  # None if no stage needed one
    run: GlobalPlacement | None = None
    adapter: Path | None = None


class Judged(NamedTuple):
    design: Design
    placement: Placement
    report: dict[str, Any]
    timing: Timing | None


def make_ready(design: Design, options: Options) -> Ready:
    """Prepare a design, and choose the defaults that depend on it."""
    prepared = backend_for(design).prepare(options)
    full = backend_for(prepared.design).utilization()
    if options.density is not None and options.density < full - 1e-9:
        raise InputError(
            f"{design.name}: density {options.density:g} is under the utilization; "
            f"choose at least {math.ceil(full * 100) / 100:g}, or leave it out"
        )
    density = options.density or max(ROUTABLE_DENSITY if design.library.kind == "lef" else 1.0, full)
    routability = design.metal is not None if options.routability is None else options.routability
    return Ready(prepared, replace(options, density=density, routability=routability), full)


def place(
    named: Named,
    reading: Reading,
    clocking: Clocking,
    options: Options,
    progress: Progress = silent,
    before_placing: Callable[[Design], None] | None = None,
    *,
    refining: bool = False,
) -> Judged:
    """A core that is made for the design grows until the design fits. `refining` goes with `options.keep`."""
    stopwatch = Stopwatch()
    for share in _ROOMIER:
        utilization = max(reading.utilization * share, LEAST_UTILIZATION)
        with stopwatch.timing("read"):
            design, on_earlier_die = _read(named, replace(reading, utilization=utilization), options)
            design, timer = verdict.with_timer(_with_other_inputs(design, options), clocking)
        try:
            with stopwatch.timing("read"):
                begun = beginning(design, options, timer, refining=refining)
                ready = make_ready(begun.held.design, options)
            if before_placing:
                before_placing(begun.held.released(ready.prepared.original))
                before_placing = None
            judged = _placed(begun, ready, timer, stopwatch, progress)
            break
        except PlacementError:
            can_grow = design.made_floorplan or (on_earlier_die and not options.keep)
            if isinstance(named, Design) or not can_grow or share == _ROOMIER[-1]:
                raise
            where = "on the earlier die" if on_earlier_die else f"at a utilization of {reading.utilization:g}"
    if share < 1:
        cause = f"it does not fit {where}"
        notify(f"{design.name}: {cause}, so its core was made for {utilization:.3g}.")
    return judged


def _read(named: Named, reading: Reading, options: Options) -> tuple[Design, bool]:
    """Also whether it is on the earlier die, as Verilog that is to be like a DEF is unless another is asked for."""
    like = options.like
    if not isinstance(named, Design) and not isinstance(like, Design | None) and reading.lef and not reading.floorplan:
        is_shaped = (reading.utilization, reading.aspect) != (Reading.utilization, Reading.aspect)
        applies = all(map(formats.is_verilog, paths_of(named))) and files.kind_of(Path(like)) == ".def"
        if applies and (options.keep or not is_shaped):
            try:
                return formats.read_design(named, replace(reading, floorplan=like)), True
            except InputError as error:
                if options.keep or error.path != files.find(Path(like)):
                    raise
                notify(f"{str(error).partition(';')[0]}. So its die and pins are not kept.")
    return formats.read_design(named, reading), False


def _with_other_inputs(design: Design, options: Options) -> Design:
    """No output may replace these either."""
    earlier = options.like.sources if isinstance(options.like, Design) else [options.like]
    others = paths_of([*filter(None, [*earlier, options.model]), *paths_of(options.adapter)])
    return replace(design, sources=(*design.sources, *(files.find(path) or path for path in others)))


def _placed(begun: Beginning, ready: Ready, timer: Timer | None, stopwatch: Stopwatch, progress: Progress) -> Judged:
    prepared, options, utilization = ready
    start = begun.start
    with stopwatch.timing("legalize"):
        corners = among_neighbours(prepared.original, start) if start and begun.course != Course.FRESH else None
        prepared = with_blocks_placed(prepared, options, corners, timer)
    design = begun.held.released(prepared.original)
    if begun.course in (Course.FRESH, Course.RESTART):
        outcome = _through_loop(prepared, corners, options, timer, stopwatch, progress)
    else:
        outcome = _incrementally(begun, design, Incremental(prepared, options, timer, stopwatch, progress))
    placement = outcome.placement
    with stopwatch.timing("check"):
        found = verdict.judge(design, placement, macros_only=options.stage == "macros")
        timing = verdict.timing_of(design, placement, timer)
    if options.stage != "global" and not found["legal"]:
        cause = f"found no legal placement ({verdict.describe(found['violations'])})"
        raise PlacementError(f"{design.name}: {cause}; {backend_for(design).advice}")
    is_held = begun.held.design.fixed & ~design.fixed
    report = {
        "version": version("placer-plugin"),
        "units": {"length": _LENGTH_UNITS.get(design.library.kind, "input"), "slack": "ns"},
        "design": design.name,
        "stage": options.stage,
        "effort": options.effort,
        "seed": int(options.seed),
        "adapter": outcome.adapter and str(outcome.adapter),
        "device": outcome.device.name if outcome.device else "cpu",
        "device_note": outcome.device and outcome.device.note,
        "utilization": backend_for(design).utilization() if is_held.any() else utilization,
        "density": options.density,
        "routability": options.routability,
        "cells": design.cells,
        "movable": int((~design.fixed).sum()),
        "nets": design.nets,
        **_movement(design, start, placement),
        "held": int(is_held.sum()),
        "pins_placed": len(design.loose_pins),
        "fillers_removed": formats.fillers_removed(design),
    }
    loop_figures = {key: getattr(outcome.run, key, without) for key, without in _WITHOUT_LOOP.items()}
    report |= found | verdict.timing_figures(timing) | loop_figures | {"seconds": stopwatch.seconds}
    return Judged(design, placement, report, timing)


def _through_loop(
    prepared: Prepared,
    corners: Points | None,
    options: Options,
    timer: Timer | None,
    stopwatch: Stopwatch,
    progress: Progress,
) -> _Outcome:
    with stopwatch.timing("import"):
        from placer_plugin.devices.choice import choose_device, run_on
        from placer_plugin.pipeline.models import model_for
        from placer_plugin.pipeline.stages import Pipeline

        cells = int((~prepared.design.fixed).sum()) * starts_for(prepared.design, options.effort)
        device = choose_device(options.device, options.threads, cells)

    def run_stages(device: Device) -> _Outcome:
        model = model_for(
            prepared.original, options
        )  # Anew for each device, as one that has failed gives nothing back.
        start = None if corners is None else prepared.stand_in_corners(corners)
        pipeline = Pipeline(prepared.design, device, start, timer, stopwatch=stopwatch, progress=progress)
        placement, run = pipeline.run(model, options)
        return _Outcome(placement, device, run, model.adapter)

    outcome = _Outcome(prepared.design.given, device)
    if not prepared.design.fixed.all():
        outcome, _ = run_on(device, options.device, run_stages)
    with stopwatch.timing("legalize"):
        return outcome._replace(
            placement=prepared.restored(outcome.placement, is_legal=options.stage not in UNLEGALIZED)
        )


def _incrementally(begun: Beginning, design: Design, stages: Incremental) -> _Outcome:
    assert begun.start is not None
    assert begun.firm is not None
    with stages.stopwatch.timing("legalize"):
        legal = stages.legalized(begun.start, begun.firm)
        if begun.course == Course.KEEP or stages.options.stage == "legal":
            placement = stages.restored(legal)
        else:
            placement = improved(
                stages, legal, stages.of_bodies(begun.firm), design, closely=begun.course == Course.FOLLOW
            )
    return _Outcome(placement, stages.device, stages.run)


def _movement(design: Design, start: Placement | None, placement: Placement) -> dict[str, Any]:
    """Of the movable cells that had a place to start from."""
    if start is None:
        return {"matched": 0}
    distance = abs(placement.xy - start.xy).sum(1)[~design.fixed & ~np.isnan(start.xy[:, 0])]
    moves = {name: float(of(distance)) if len(distance) else 0.0 for name, of in _MOVES.items()}
    return {"matched": len(distance), "moved": int((distance > TOLERANCE).sum()), "displacement": moves}
