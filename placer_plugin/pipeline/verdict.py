"""Judging a placement: its wirelength, congestion, timing and legality. Needs no torch."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Names
from netlist_io.metal import WAYS
from netlist_io.notices import notify
from placer_plugin import scoring
from placer_plugin.backends import backend_for
from placer_plugin.options import Clocking
from placer_plugin.routing.router import Routes, route

if TYPE_CHECKING:
    from placer_plugin.timing import Timer, Timing

Violations = dict[str, dict[str, Any]]
_REPORTED_PATHS = 10


def judge(
    design: Design, placement: Placement, *, macros_only: bool = False, differences: Mapping[str, Names] = {}
) -> dict[str, Any]:
    """Figures are None if a connected cell has no place."""
    backend = backend_for(design)
    scored = backend.scored()
    hpwl = scoring.hpwl(scored, placement)
    figures: dict[str, Any] = {"hpwl": hpwl, "rudy": None} | backend.own_figures(placement)
    if design.metal:
        figures |= {"routed_length": None, "routing_overflow": None}
    if math.isfinite(hpwl):
        figures["rudy"] = scoring.peak(scoring.demand(scored, placement))
        if not macros_only and (routes := routes_of(design, placement)):
            figures |= {"routed_length": routes.length, "routing_overflow": routes.overflow}
            if routes.overflow:
                _tell_of_overflow(design, routes)
    else:
        figures = dict.fromkeys(figures)
    figures |= design.metal.settings if design.metal else {}
    found = violations(design, placement, macros_only=macros_only, differences=differences)
    return figures | {"legal": not found, "violations": found}


def routes_of(design: Design, placement: Placement) -> Routes | None:
    """There are none if the design has no tracks."""
    return route(backend_for(design).scored(), placement) if design.metal else None


def _tell_of_overflow(design: Design, routes: Routes) -> None:
    axis, (x, y) = routes.hottest()
    where = f"the worst on {WAYS[axis]} tracks near ({x:.6g}, {y:.6g})"
    remedy = "place it with routability and more room, or give signals more --layers or --track-share"
    notify(f"{design.name}: routing overflows by about {routes.overflow:,} wires, {where}; {remedy}.")


def with_timer(design: Design, clocking: Clocking) -> tuple[Design, Timer | None]:
    """The design then counts the timing files among its sources."""
    if not clocking.lib:
        return design, None
    from placer_plugin.timing.loading import load_timer

    timer, sources = load_timer(design, clocking)
    return replace(design, sources=(*design.sources, *sources)), timer


def timing_of(design: Design, placement: Placement, timer: Timer | None) -> Timing | None:
    return timer.run(scoring.pin_points(design, placement)) if timer else None


def timing_figures(timing: Timing | None) -> dict[str, Any]:
    """In ns."""
    if timing is None:
        return {}
    paths = [
        {
            "start": path.start,
            "end": path.end,
            "slack": path.slack,
            "pins": timing.names_of(path.pins).tolist(),
            "arrivals": path.arrivals.tolist(),
        }
        for path in timing.worst_paths(_REPORTED_PATHS)
    ]
    return {
        "wns": timing.wns,
        "tns": timing.tns,
        "endpoints": int(np.isfinite(timing.endpoint_slack).sum()),
        "late_endpoints": int((timing.endpoint_slack < 0).sum()),
        "worst_paths": paths,
    }


def violations(
    design: Design, placement: Placement, *, macros_only: bool = False, differences: Mapping[str, Names] = {}
) -> Violations:
    """For each rule that is broken, the `count` of cells or nets that break it and the name of the `first`.

    `differences` holds the names in violations that a placement cannot show, such as changes to the netlist.
    """
    broken = backend_for(design).broken_rules(placement, macros_only=macros_only)
    found = {kind: design.cell_names[cells].tolist() for kind, cells in broken.items()}
    for kind, named in differences.items():
        found[kind] = [*found.get(kind, []), *named]
    return {kind: {"count": len(set(named)), "first": named[0]} for kind, named in found.items() if named}


def describe(found: Violations) -> str:
    return ", ".join(f"{kind}: {each['count']}, first {each['first']!r}" for kind, each in found.items())
