"""End caps at the ends of the rows, and taps in a chequered pattern between them."""

from dataclasses import replace

import numpy as np

from netlist_io import names
from netlist_io.arrays import Boxes, Floats, Indices, Integers, Mask
from netlist_io.design import FLIPPED, HARD, MIRRORED, TOLERANCE, Placement, Rows
from netlist_io.errors import InputError
from netlist_io.geometry import overlaps, ragged_range
from netlist_io.lefdef.added import Added, new_names
from netlist_io.lefdef.cutting import block_boxes, scraps
from netlist_io.lefdef.library import Master
from netlist_io.lefdef.source import DefDesign
from netlist_io.notices import notify
from netlist_io.sites import free_segments, sites_needed


def check_taps(design: DefDesign, tap: str | None, distance: float | None, endcap: str | None) -> None:
    """Refuse, before any work, what `with_taps` could not do."""
    if (tap is None) != (distance is None):
        raise InputError("tap and tap_distance go together; give both, with the distance that the process allows")
    library = design.source.library
    for name in filter(None, (tap, endcap)):
        if name not in library.masters or library.usable(name).has_signals:
            known = names.listed(
                each.name for each in library.masters.values() if each.stays_put and not each.has_signals
            )
            raise InputError(
                f"the LEFs have no master {name!r} without signal pins; their taps and caps are {known or 'none'}"
            )
        if not (abs(design.rows.height - library.masters[name].height) <= TOLERANCE).any():
            raise InputError(f"{name!r} is as tall as no row; choose a master for these rows")
        if name in design.instance_masters:
            raise InputError(f"{design.name}: has cells of {name!r} already; leave out --tap and --endcap")
    if tap and distance and distance < 4 * library.masters[tap].width:
        raise InputError(f"tap_distance is {distance:g}, under four taps' widths; give it in microns")


def with_taps(
    design: DefDesign, placement: Placement, tap: str | None, distance: float | None, endcap: str | None
) -> DefDesign:
    """For the `placement` of its blocks. They are blockages in the design, and cells in its results."""
    source = design.source
    blocks = block_boxes(design, placement)
    fixed = design.boxes(design.given)[design.fixed & design.blocking & ~design.constraints.block]
    walls = design.boxes(design.given)[design.fixed & design.blocking & design.constraints.block]
    walls = np.vstack([walls, blocks, scraps(design.rows, blocks), design.blockages[design.blockage_density == HARD]])
    runs = free_segments(design.rows, walls)
    parts: list[tuple[Master, Rows, Floats | Integers, int]] = []
    if endcap:
        master = source.library.masters[endcap]
        width = sites_needed(master.width / runs.pitch, 1)
        run = np.flatnonzero(_suits(runs, master) & (runs.sites >= 2 * width))
        right = MIRRORED * ("Y" in master.symmetry)
        parts += [(master, runs[run], np.zeros(len(run)), 0), (master, runs[run], (runs.sites - width)[run], right)]
        width = width * np.isin(np.arange(len(runs)), run)
        runs = replace(runs, x=runs.x + width * runs.pitch, sites=runs.sites - 2 * width)
    if tap and distance:
        master = source.library.masters[tap]
        runs = runs[_suits(runs, master) & (runs.sites * runs.pitch >= master.width - TOLERANCE)]
        home, site = _tap_sites(design, runs, master, distance)
        parts.append((master, runs[home], site, 0))
    boxes = np.vstack([_boxes(master, rows, site) for master, rows, site, _ in parts])
    masters = np.concatenate([np.full(len(rows), master.name, object) for master, rows, _, _ in parts])
    turns = np.concatenate([source.plan.flipped[rows.kind] * FLIPPED ^ turn for _, rows, _, turn in parts])
    if len(clashes := overlaps(boxes, fixed, most=1)[0]):
        notify(f"{design.name}: {len(clashes):,} taps and end caps are left out, as fixed cells are in their places.")
    boxes, masters, turns = (np.delete(each, clashes, 0) for each in (boxes, masters, turns))
    taps = Added(new_names("TAP_", len(boxes), design.cell_names), masters, boxes[:, :2], turns)
    return replace(design.with_blockages(boxes), source=replace(source, taps=taps))


def _suits(runs: Rows, master: Master) -> Mask:
    return abs(runs.height - master.height) <= TOLERANCE


def _boxes(master: Master, rows: Rows, site: Floats | Integers) -> Boxes:
    x = rows.x + site * rows.pitch
    return np.column_stack([x, rows.y, x + master.width, rows.y + master.height]).round(9)


def _tap_sites(design: DefDesign, runs: Rows, master: Master, distance: float) -> tuple[Indices, Integers]:
    """Each tap's run, and its first site in that.

    Rows take turns at columns that are `distance` apart. A row takes every turn where it lacks a neighbour.
    """
    step = np.floor(distance / runs.pitch + 1e-9).astype(int)
    width = sites_needed(master.width / runs.pitch, 1)
    start = np.rint((runs.x - design.core[0]) / runs.pitch).astype(int) - step // 2
    first, last = -(-start // step), (start + runs.sites - width) // step
    run, k = ragged_range(np.maximum(last - first + 1, 0))
    column = first[run] + k
    site = column * step[run] - start[run]
    boxes = _boxes(master, runs[run], site)
    inner = np.ones(len(run), bool)
    for way in (-1, 1):
        beside = boxes + way * master.height * np.array([0, 1, 0, 1])
        inner &= np.isin(np.arange(len(run)), overlaps(beside, boxes, most=1)[0])
    own = ~inner | (column % 2 == np.unique(design.rows.y).searchsorted(runs.y[run]) % 2)
    bare = np.setdiff1d(np.arange(len(runs)), run)
    run, site = np.append(run[own], bare), np.append(site[own], (runs.sites - width)[bare] // 2)
    room = (runs.sites - width)[run]
    return run, np.select([site == 1, site == room - 1], [0, room], site)  # One site alone may have no filler.
