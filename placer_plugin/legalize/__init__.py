"""From overlapping positions to legal ones. Positions are the lower-left corners of all of a design's cells."""

from placer_plugin.legalize import fpga
from placer_plugin.legalize.cells import legalize_cells, on_rows, zones_around_macros
from placer_plugin.legalize.fit import check_fit, utilization
from placer_plugin.legalize.gaps import close_one_site_gaps
from placer_plugin.legalize.macros import legalize_macros

__all__ = [
    "check_fit",
    "close_one_site_gaps",
    "fpga",
    "legalize_cells",
    "legalize_macros",
    "on_rows",
    "utilization",
    "zones_around_macros",
]
