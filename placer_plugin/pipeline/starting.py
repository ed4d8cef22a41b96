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
from placer_plugin.prepare.revision import Start, own_start, start_like

if TYPE_CHECKING:
    from placer_plugin.timing import Timer

# Shares of the movable cells that have a place:
_FEWEST = 0.1
_FEWEST_TO_FOLLOW = 0.5  # With fewer, too little is left of the arrangement.
_FEWEST_IF_PACKED = 0.95  # Without a router to leave room for, only the loop can make room for more new cells.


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
    firm: Mask | None = None  # cells that move only to become legal


def beginning(design: Design, options: Options, timer: Timer | None, *, refining: bool) -> Beginning:
    if options.hold_clock and not options.keep:
        raise InputError("hold_clock is for a placement that is kept; add --keep, or leave it out")
    if not (options.keep or options.like):
        return Beginning(Course.FRESH, Held(design, design))
    if options.keep and design.constraints.shared_sites:
        job = "refine" if refining else "keep"
        raise InputError(
            f"{design.name}: {job} is for rows of cells; on an FPGA, use place --like with the earlier .pl"
        )
    start = _start(design, options)
    course = _course(design, start, options, refining=refining)
    placement = start.placement
    if course == Course.RESTART or design.constraints.shared_sites:
        return Beginning(course, Held(design, design), placement)
    if not options.clear_straps and (options.keep or course == Course.FOLLOW):
        design = with_straps_as_placed(design, placement)
    if course == Course.FRESH:
        firm = ~design.fixed & options.keep
    else:
        firm = _clock(design, options, timer) if options.keep else np.zeros(design.cells, bool)
    return Beginning(course, hold(design, placement, firm), placement, firm)


def _start(design: Design, options: Options) -> Start:
    like = options.like
    if not like:
        return own_start(design)
    if isinstance(like, Design):
        path, earlier = None, formats.Earlier(like.cell_names, like.given, like)
    else:
        path = files.find(Path(like)) or Path(like)
        earlier = formats.read_earlier(path, design)
    start = start_like(design, earlier, stretching=not options.keep)
    placed, movable = _counts(design, start)
    if placed < _FEWEST * movable:
        raise InputError(f"places only {placed} of this design's cells; name the result of an earlier revision", path)
    return start


def _counts(design: Design, start: Start) -> tuple[int, int]:
    movable = ~design.fixed & ~design.constraints.fills_gap
    return int((movable & ~np.isnan(start.placement.xy[:, 0])).sum()), int(movable.sum())


def _course(design: Design, start: Start, options: Options, *, refining: bool) -> Course:
    placed, movable = _counts(design, start)
    if placed < (_FEWEST if options.keep else _FEWEST_TO_FOLLOW) * movable:
        cause = f"{design.name}: {movable - placed:,} of its {movable:,} movable cells have no place to start from"
        if refining:
            raise InputError(f"{cause}; use `place`, or name a placement with --placement")
        notify(f"{cause}, so {'they are' if options.keep else 'it is'} placed afresh.")
        return Course.FRESH
    if options.keep:
        return Course.REFINE if refining else Course.KEEP
    asks_for_loop = options.stage in UNLEGALIZED or options.loops or options.density
    has_room = design.library.kind == "lef" or placed >= _FEWEST_IF_PACKED * movable
    has_room &= not np.isnan(start.placement.xy[design.constraints.block]).any()
    if asks_for_loop or start.is_stretched or design.constraints.shared_sites or not has_room:
        return Course.RESTART
    return Course.FOLLOW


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
