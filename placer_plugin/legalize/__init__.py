"""From overlapping positions to legal ones. Positions are the lower-left corners of all of a design's cells."""

import numpy as np

from netlist_io.design import TOLERANCE, Array, Design, Rows
from netlist_io.errors import PlacementError
from netlist_io.geometry import areas
from netlist_io.sites import disjoint_rows, free_segments
from placer_plugin.legalize.abacus import pack
from placer_plugin.legalize.eviction import rehouse
from placer_plugin.legalize.macros import place_macros


def check_fit(design: Design) -> None:
    """Refuse, before any work, a design that plainly has no legal placement."""
    too_big = ~design.fixed & (design.size > design.core[2:] - design.core[:2] + TOLERANCE).any(1)
    if too_big.any():
        raise PlacementError(
            f"{design.name}: {design.cell_names[too_big][0]!r} is larger than the core; add rows or sites"
        )
    free = free_segments(design.rows, design.obstacles)
    for resource in np.unique(design.constraints.resource[~design.fixed]):
        room = areas(free.boxes)[free.resource == resource].sum()
        needed = design.size[~design.fixed & (design.constraints.resource == resource)].prod(1).sum()
        if not room:
            raise PlacementError(
                f"{design.name}: no site is free for the movable cells; add rows or remove fixed cells"
            )
        if needed > room * (1 + 1e-9):
            cause = f"{design.name}: utilization is {needed / room:.1%}, over 100%"
            if lost := len(design.rows) - len(disjoint_rows(design.rows)):
                raise PlacementError(
                    f"{cause}, as {lost} of {len(design.rows)} rows overlap others; space the rows apart"
                )
            raise PlacementError(f"{cause}; add rows or sites, or remove cells")


def legalize_macros(design: Design, xy: Array, settled: Array | None = None) -> Array:
    """`xy` with the macros on free sites. Those marked `settled` are legal already, and move only if they must."""
    held = np.zeros(design.cells, bool) if settled is None else settled
    xy, loose = xy.copy(), design.macro & ~held
    if loose.any():
        obstacles = _with_cells(design, xy, held)
        placed = place_macros(disjoint_rows(design.rows), obstacles, design.core, xy[loose], design.size[loose])
        if placed is None and held.any():
            return legalize_macros(design, xy)
        if placed is None:
            raise PlacementError(
                f"{design.name}: found no room for all {loose.sum()} macros; enlarge the core or fix some"
            )
        xy[loose] = placed
    return xy


def _with_cells(design: Design, xy: Array, cells: Array) -> Array:
    """The design's obstacles, and the boxes of the chosen movable cells."""
    return np.vstack([design.obstacles, np.hstack([xy[cells], xy[cells] + design.size[cells]])])


def segments_around_macros(design: Design, xy: Array) -> Rows:
    """The sites that fixed cells and the macros at `xy` leave free."""
    return free_segments(design.rows, _with_cells(design, xy, design.macro))


def legalize_cells(design: Design, xy: Array) -> Array:
    """`xy`, whose macros are legal already, with the standard cells on free sites."""
    xy, segments = xy.copy(), segments_around_macros(design, xy)
    standard = ~design.fixed & ~design.macro
    for resource in np.unique(design.constraints.resource[standard]):
        cells = np.flatnonzero(standard & (design.constraints.resource == resource))
        cells = cells[np.argsort(xy[cells, 0] + design.size[cells, 0] / 2, kind="stable")]
        free, home = segments[segments.resource == resource], np.full(len(cells), -1)
        problem = free, xy[cells], design.size[cells], home
        placed = pack(*problem)
        if placed is None and len(free) and rehouse(*problem):
            placed = pack(*problem)
        if placed is None:
            name = design.cell_names[cells[home < 0][0]]
            raise PlacementError(f"{design.name}: no run of free sites is left for {name!r}; add rows or sites")
        xy[cells] = placed
    return xy
