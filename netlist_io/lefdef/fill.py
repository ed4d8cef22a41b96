"""Filler cells for the sites that a placement leaves free."""

from dataclasses import replace

import numpy as np

from netlist_io.arrays import Indices
from netlist_io.design import FLIPPED, HARD, TOLERANCE, Placement
from netlist_io.errors import InputError
from netlist_io.geometry import ragged_range
from netlist_io.lefdef.added import Added, new_names
from netlist_io.lefdef.cutting import rowless
from netlist_io.lefdef.library import Master, Site
from netlist_io.lefdef.source import DefDesign, DefSource
from netlist_io.sites import free_segments, sites_needed


def _masters_for(source: DefSource, site: Site) -> dict[int, Master]:
    """A master for each width in sites. Decaps are used only if the library has no plain filler."""
    masters = source.library.masters.values()
    fitting = [m for m in masters if m.is_physical_only and abs(m.height - site.height) <= TOLERANCE]
    fitting = [master for master in fitting if master.site in (site.name, "")] or fitting
    counts = np.bincount(source.filler_master, minlength=len(source.masters))
    used = {master.name: count for master, count in zip(source.masters, counts, strict=True) if count}
    chosen = [master for master in fitting if master.is_filler] or fitting
    chosen.sort(key=lambda master: (-used.get(master.name, 0), "SPACER" not in master.kind, master.name), reverse=True)
    return {int(sites_needed(np.array(master.width), site.width)): master for master in chosen}


def check_fillable(source: DefSource) -> None:
    if not any(_masters_for(source, site) for site in source.plan.sites):
        raise InputError("no LEF defines a filler cell; add their LEF with --lef, or leave out --fill")


def _first_choices(widths: list[int], longest: int) -> Indices:
    """For each gap up to `longest`, the width to start with: the widest of those that leave least unfilled."""
    choice = np.zeros(longest + 1, int)
    unfilled = list(range(longest + 1))
    for gap in range(longest + 1):
        for width in sorted(widths):
            if width <= gap and unfilled[gap - width] <= unfilled[gap]:
                choice[gap] = width
                unfilled[gap] = unfilled[gap - width]
    return choice


def fill(design: DefDesign, placement: Placement) -> Added:
    source = design.source
    solid = np.vstack([design.boxes(placement)[design.blocking], rowless(design, placement)])
    gaps = free_segments(design.rows, np.vstack([solid, design.blockages[design.blockage_density == HARD]]))
    parts = []
    for resource, site in enumerate(source.plan.sites):
        masters = _masters_for(source, site)
        left = gaps[gaps.resource == resource]
        widest = max(masters, default=0)
        choice = _first_choices(list(masters), min(left.sites.max(initial=0), widest**2 + widest))
        while masters and len(left):
            # A gap longer than the table takes the widest filler until it is not.
            width = np.where(left.sites < len(choice), choice.take(left.sites, mode="clip"), widest)
            left = left[width > 0]
            width = width[width > 0]
            count = np.maximum((left.sites - len(choice)) // width + 1, 1)
            gap, k = ragged_range(count)
            master = np.array([masters[w].name if w in masters else "" for w in range(widest + 1)], object)[width[gap]]
            parts.append((left.x[gap] + k * width[gap] * site.width, left.y[gap], master, left.kind[gap]))
            left = replace(left, x=left.x + count * width * site.width, sites=left.sites - count * width)
    if not parts:
        return Added.none()
    x, y, master, kind = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((x, y))
    made = new_names("FILLER_", len(x), design.cell_names)
    return Added(made, master[order], np.column_stack([x, y])[order], source.plan.flipped[kind[order]] * FLIPPED)
