"""Designs and placements as flat arrays, with a reader and a writer for each file format."""

from netlist_io.design import Constraints, Design, Placement, Regions, Rows
from netlist_io.errors import InputError, OutputError, PlacementError, PlacerError, UnknownCellsError

__all__ = [
    "Constraints",
    "Design",
    "InputError",
    "OutputError",
    "Placement",
    "PlacementError",
    "PlacerError",
    "Regions",
    "Rows",
    "UnknownCellsError",
]
