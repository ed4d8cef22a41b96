"""Settling the floorplan before the cells are placed: blocks get their final places, and the rows their taps."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from netlist_io import Design, InputError, Placement, PlacementError
from netlist_io.arrays import Boxes, Points
from netlist_io.lefdef import DefDesign
from netlist_io.lefdef.block_pins import BlockPins
from netlist_io.lefdef.cutting import block_boxes, scraps
from netlist_io.lefdef.taps import check_taps, with_taps
from netlist_io.notices import notify
from placer_plugin.legalize import check_fit, legalize_macros, utilization
from placer_plugin.options import Options
from placer_plugin.prepare.pockets import pockets, without_hidden_slots
from placer_plugin.prepare.preparation import Prepared, prepare_for_rows
from placer_plugin.scoring.rows import broken_rules

if TYPE_CHECKING:
    from placer_plugin.timing import Timer

_FULLEST_WITHOUT_POCKETS = 0.85
_FULLEST = 0.95


def with_blocks_placed(prepared: Prepared, options: Options, earlier: Points | None, timer: Timer | None) -> Prepared:
    """`earlier` is the corners of a placement to stay close to. Blocks that this leaves movable move with the cells."""
    original = prepared.original
    if not (isinstance(original, DefDesign) and original.library.is_real):
        for name in ("arrays", "halo", "channel", "tap", "tap_distance", "endcap"):
            if getattr(options, name):
                raise InputError(f"{original.name}: {name} is for designs on LEF libraries; leave it out")
        return prepared
    check_taps(original, options.tap, options.tap_distance, options.endcap)
    needs_taps = bool(options.tap or options.endcap)
    in_arrays = options.routability if options.arrays is None else options.arrays
    if not (original.constraints.block & ~original.fixed).any():
        return _around(original, original.given, options, np.zeros((0, 4))) if needs_taps else prepared
    if not in_arrays and not needs_taps:
        return prepared
    taken: Boxes = np.zeros((0, 4))
    if earlier is not None:
        found, aisles = _near(prepared, earlier), False
    else:
        from placer_plugin.pipeline.arranging import arrange

        found, taken, aisles = arrange(prepared, options, timer, in_arrays=bool(in_arrays))
        if in_arrays and not len(taken):
            notify(f"{original.name}: its blocks do not fit in arrays, so they lie where the wires draw them.")
        found = prepared.restored(found, is_legal=False)
    return _around(original, _on_tracks(prepared, original, found), options, taken, aisles)


def _near(prepared: Prepared, earlier: Points) -> Placement:
    """Each block is mirrored to suit the earlier places, and keeps its own if they are all legal."""
    from placer_plugin.refinement.mirror import mirror_macros

    design = prepared.design
    placement = mirror_macros(design, design.placed(prepared.stand_in_corners(earlier)))
    if _is_legal(prepared, kept := prepared.restored(placement, is_legal=False)):
        return kept
    return prepared.restored(replace(placement, xy=legalize_macros(design, placement.xy)), is_legal=False)


def _is_legal(prepared: Prepared, placement: Placement) -> bool:
    """Whether the blocks are."""
    design = prepared.original
    blocks = design.constraints.block & ~design.fixed
    alone = replace(placement, xy=np.where((blocks | prepared.design.fixed)[:, None], placement.xy, np.nan))
    spare = prepared.design.fixed & ~design.fixed & ~design.constraints.fills_gap
    broken = broken_rules(design.with_fixed(spare, placement), alone, macros_only=True)
    return not blocks[np.concatenate(list(broken.values()))].any()


def _on_tracks(prepared: Prepared, design: DefDesign, placement: Placement) -> Placement:
    blocks = np.flatnonzero(design.constraints.block & ~design.fixed)
    snapped = BlockPins(design).snapped(placement, blocks)
    if _is_legal(prepared, snapped):
        return snapped
    notify(f"{design.name}: its blocks have no room to put their pins on the tracks.")
    return placement


def _around(design: DefDesign, placement: Placement, options: Options, taken: Boxes, aisles: bool = False) -> Prepared:
    """Prepared anew, with the blocks fixed. Arrays have `taken` those boxes, where only `aisles` admit cells."""
    if options.tap or options.endcap:
        design = with_taps(design, placement, options.tap, options.tap_distance, options.endcap)
    blocks = block_boxes(design, placement)
    held: Design = design.with_fixed(design.constraints.block & ~design.fixed, placement)
    if len(taken):
        held = without_hidden_slots(held, taken)
    short = scraps(design.rows, blocks)
    channels = np.vstack([short, taken[:0] if aisles else taken])
    narrow = np.vstack([channels, pockets(held, taken) if len(taken) else taken])
    for shunned, fullest in ((narrow, _FULLEST_WITHOUT_POCKETS), (channels, _FULLEST), (short, _FULLEST)):
        with suppress(PlacementError):
            around = prepare_for_rows(held.with_blockages(shunned), options)
            check_fit(around.design)
            if utilization(around.design) <= fullest:
                return replace(around, original=design)
    around = prepare_for_rows(held, options)
    check_fit(around.design)
    return replace(around, original=design)
