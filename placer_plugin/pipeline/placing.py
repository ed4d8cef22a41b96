"""The whole way from a design's files to a judged placement: read, prepare, run the stages, restore, and check."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from netlist_io import Design, InputError, Placement, PlacementError, files
from netlist_io.notices import notify
from placer_plugin import formats
from placer_plugin.backends import backend_for
from placer_plugin.options import (
    EFFORTS,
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
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.prepare.preparation import Prepared
from placer_plugin.prepare.revision import starting_corners

if TYPE_CHECKING:
    from placer_plugin.timing import Timer, Timing

_ROOMIER = (1, 0.92, 0.8, 0.65, 0.5, 0.3, 0.1, 0.01)  # factors on the utilization of a core that we size, until it fits


class Ready(NamedTuple):
    prepared: Prepared
    options: Options  # with a density and a routability
    utilization: float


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
    named: Design | FileName | Sequence[FileName],
    reading: Reading,
    clocking: Clocking,
    options: Options,
    progress: Progress = silent,
    before_placing: Callable[[Design], None] | None = None,
) -> Judged:
    """A core that is made for the design grows until the design fits."""
    stopwatch = Stopwatch()
    for share in _ROOMIER:
        utilization = max(reading.utilization * share, LEAST_UTILIZATION)
        with stopwatch.timing("read"):
            design = _with_other_inputs(formats.read_design(named, replace(reading, utilization=utilization)), options)
            design, timer = verdict.with_timer(design, clocking)
        try:
            with stopwatch.timing("read"):
                ready = make_ready(design, options)
            if before_placing:
                before_placing(ready.prepared.original)
                before_placing = None
            judged = _placed(ready, timer, stopwatch, progress)
            break
        except PlacementError:
            if isinstance(named, Design) or not design.made_floorplan or share == _ROOMIER[-1]:
                raise
    if share < 1:
        cause = f"it does not fit at a utilization of {reading.utilization:g}"
        notify(f"{design.name}: {cause}, so its core was made for {utilization:.3g}.")
    return judged


def _with_other_inputs(design: Design, options: Options) -> Design:
    """No output may replace these either."""
    others = paths_of([*filter(None, [options.like, options.model]), *paths_of(options.adapter)])
    return replace(design, sources=(*design.sources, *(files.find(path) or path for path in others)))


def _placed(ready: Ready, timer: Timer | None, stopwatch: Stopwatch, progress: Progress) -> Judged:
    prepared, options, utilization = ready
    corners = None
    matched = 0
    if options.like:
        with stopwatch.timing("read"):
            corners, matched = starting_corners(prepared.original, Path(options.like))
    with stopwatch.timing("legalize"):
        prepared = with_blocks_placed(prepared, options, corners, timer)
    design = prepared.original
    start = None if corners is None else prepared.stand_in_corners(corners)
    with stopwatch.timing("import"):
        from placer_plugin.devices.choice import choose_device, run_on
        from placer_plugin.devices.cpu import Device
        from placer_plugin.pipeline.models import model_for
        from placer_plugin.pipeline.stages import Pipeline, Placed

        cells = int((~prepared.design.fixed).sum()) * EFFORTS[options.effort].starts
        device = choose_device(options.device, options.threads, cells)
    placement = prepared.design.given
    adapter = None
    loop_figures = {"loops": 0, "steps": 0, "overflow": 0.0, "recovered": False}
    if not prepared.design.fixed.all():

        def run_stages(device: Device) -> tuple[Placed, Path | None]:
            model = model_for(design, options)  # Anew for each device, as one that has failed gives nothing back.
            pipeline = Pipeline(prepared.design, device, start, timer, stopwatch=stopwatch, progress=progress)
            return pipeline.run(model, options), model.adapter

        ((placement, run), adapter), device = run_on(device, options.device, run_stages)
        loop_figures = {key: getattr(run, key) for key in loop_figures}
    with stopwatch.timing("legalize"):
        placement = prepared.restored(placement, is_legal=options.stage not in UNLEGALIZED)
    with stopwatch.timing("check"):
        found = verdict.judge(design, placement, macros_only=options.stage == "macros")
        timing = verdict.timing_of(design, placement, timer)
    if options.stage != "global" and not found["legal"]:
        cause = f"found no legal placement ({verdict.describe(found['violations'])})"
        raise PlacementError(f"{design.name}: {cause}; {backend_for(design).advice}")
    report = {
        "design": design.name,
        "stage": options.stage,
        "effort": options.effort,
        "seed": int(options.seed),
        "adapter": adapter and str(adapter),
        "device": str(device.torch),
        "device_note": device.note,
        "utilization": utilization,
        "density": options.density,
        "routability": options.routability,
        "cells": design.cells,
        "movable": int((~design.fixed).sum()),
        "nets": design.nets,
        "matched": matched,
        "pins_placed": len(design.loose_pins),
        "fillers_removed": formats.fillers_removed(design),
    }
    report |= found | verdict.timing_figures(timing) | loop_figures | {"seconds": stopwatch.seconds}
    return Judged(design, placement, report, timing)
