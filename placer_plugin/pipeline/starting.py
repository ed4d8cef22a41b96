"""Whether a run starts from a placement, how closely it stays with that, and which cells it holds."""

from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netlist_io import Design, InputError, Placement, files
from netlist_io.arrays import Mask
from netlist_io.notices import notify
from placer_plugin import formats
from placer_plugin.options import UNLEGALIZED, Options
from placer_plugin.prepare.clock_tree import clocked_cells
from placer_plugin.prepare.holding import Held, hold, with_straps_as_placed
from placer_plugin.prepare.revision import own_start, start_like

if TYPE_CHECKING:
    from placer_plugin.timing import Timer

_FEWEST_PLACED = 0.1  # share of the movable cells
_MOST_NEW = 0.05  # With more, `like` needs the loop to make room for them.


class Course(Enum):
    FRESH = auto()
    RESTART = auto()  # the last part of the loop, and all that follows it
    FOLLOW = auto()  # mend, and anneal without heat
    KEEP = auto()  # only mend
    REFINE = auto()  # mend, and anneal if that does no harm


class Beginning(NamedTuple):
    course: Course
    held: Held
    start: Placement | None = None  # with NaN for new cells
    clock: Mask | None = None  # cells that move only to become legal


def beginning(design: Design, options: Options, timer: Timer | None, *, refining: bool) -> Beginning:
    nothing_held = Held(design, design)
    if options.hold_clock and not options.keep:
        raise InputError("hold_clock is for a placement that is kept; add --keep, or leave it out")
    if not (options.keep or options.like):
        return Beginning(Course.FRESH, nothing_held)
    on_rows = not design.constraints.shared_sites
    if options.keep and not on_rows:
        job = "refine" if refining else "keep"
        raise InputError(
            f"{design.name}: {job} is for designs on rows; on an FPGA, use place --like with the earlier .pl"
        )
    like = options.like
    path = None if isinstance(like, Design | None) else files.find(Path(like)) or Path(like)
    if isinstance(like, Design):
        start = start_like(design, formats.Earlier(like.cell_names, like.given, like), stretching=not options.keep)
    elif path:
        start = start_like(design, formats.read_earlier(path, design), stretching=not options.keep)
    else:
        start = own_start(design)
    movable = ~design.fixed & ~design.constraints.fills_gap
    placed = (start.matched(design) & movable).sum()
    if placed < _FEWEST_PLACED * movable.sum():
        if like:
            raise InputError(
                f"places only {placed} of this design's cells; name the result of an earlier revision", path
            )
        few = f"{design.name}: {movable.sum() - placed:,} of its {movable.sum():,} movable cells have no place"
        if refining:
            raise InputError(f"{few}; use `place`, or name a placement with --placement")
        notify(f"{few}, so they are placed afresh.")
        return Beginning(Course.FRESH, hold(design, start.placement, ~design.fixed), start.placement)
    asks_for_loop = options.stage in UNLEGALIZED or options.loops or options.density
    follows = on_rows and not asks_for_loop and not start.is_stretched and placed >= (1 - _MOST_NEW) * movable.sum()
    if not (options.keep or follows):
        return Beginning(Course.RESTART, nothing_held, start.placement)
    if not options.clear_straps:
        design = with_straps_as_placed(design, start.placement)
    clock = _clock(design, options, timer) if options.keep else np.zeros(design.cells, bool)
    course = Course.REFINE if refining else Course.KEEP if options.keep else Course.FOLLOW
    return Beginning(course, hold(design, start.placement, clock), start.placement, clock)


def _clock(design: Design, options: Options, timer: Timer | None) -> Mask:
    if options.hold_clock is False:
        return np.zeros(design.cells, bool)
    cells, is_built = clocked_cells(design, timer.clock_net if timer else None)
    cells &= ~design.fixed
    if options.hold_clock and not cells.any():
        raise InputError(f"{design.name}: hold_clock finds no clock pin; give --lib and --sdc, or leave it out")
    if is_built and not options.hold_clock:
        notify(f"{design.name}: the {cells.sum():,} cells of its clock tree are held; --no-hold-clock lets them move.")
    return cells & bool(is_built or options.hold_clock)
