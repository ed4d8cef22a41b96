"""Settling the floorplan before the cells are placed."""

from typing import TYPE_CHECKING

from netlist_io.arrays import Points
from placer_plugin.options import Options
from placer_plugin.prepare.preparation import Prepared

if TYPE_CHECKING:
    from placer_plugin.timing import Timer


def with_blocks_placed(prepared: Prepared, options: Options, earlier: Points | None, timer: Timer | None) -> Prepared:
    """`earlier` is the corners of a placement to stay close to."""
    return prepared
