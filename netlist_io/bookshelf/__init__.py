"""The row-based Bookshelf format."""

from netlist_io.bookshelf.export import companions, write_set
from netlist_io.bookshelf.reader import read_design, read_placement
from netlist_io.bookshelf.writer import write_design, write_placement

__all__ = ["companions", "read_design", "read_placement", "write_design", "write_placement", "write_set"]
