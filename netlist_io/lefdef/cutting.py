"""Cutting the rows around the blocks that a run has placed."""

from dataclasses import replace

import numpy as np

from netlist_io import columns, names
from netlist_io.arrays import Boxes, Indices, Names
from netlist_io.design import TOLERANCE, Design, Placement, Rows
from netlist_io.geometry import carve, overlaps
from netlist_io.lefdef.rows import listed_rows
from netlist_io.lefdef.source import DefDesign
from netlist_io.sites import free_segments, sites_needed

_SHORTEST_ROW = 3  # times its height. A shorter one is no use, but would need its end caps, taps and power.


def block_boxes(design: Design, placement: Placement) -> Boxes:
    """The movable blocks with their halos."""
    blocks = np.flatnonzero(design.constraints.block & ~design.fixed)
    return design.halo_boxes(placement, blocks, design.constraints.halo[blocks])


def scraps(rows: Rows, blocks: Boxes) -> Boxes:
    """The pieces of rows that are too short to keep, beside blocks that cover those boxes."""
    pieces = free_segments(rows[np.unique(overlaps(rows.boxes, blocks)[0])], blocks)
    return pieces.boxes[pieces.sites * pieces.pitch < _SHORTEST_ROW * pieces.height - TOLERANCE]


def rowless(design: Design, placement: Placement) -> Boxes:
    """Where the result has no rows although the design has. A scrap that holds a cell stays."""
    blocks = block_boxes(design, placement)
    short = scraps(design.rows, blocks)
    cells = design.boxes(placement)[design.blocking & ~design.constraints.block] if len(short) else short
    return np.vstack([blocks, np.delete(short, overlaps(short, cells, most=1)[0], 0)])


def cut_rows(design: DefDesign, placement: Placement) -> tuple[Indices, Indices, Rows, Names]:
    """The first tokens of the rows that are cut; and for each piece that is left its row's, its sites and its name."""
    file = design.source.file
    gone = rowless(design, placement)
    first, rows, _ = listed_rows(file, design.source.library)
    cut = np.unique(overlaps(rows.boxes, gone)[0])
    row, boxes = carve(rows.boxes[cut], gone)
    row = cut[row]
    pieces = rows[row]
    start = sites_needed(boxes[:, 0] - pieces.x, pieces.pitch)
    sites = np.floor((boxes[:, 2] - pieces.x + TOLERANCE / 2) / pieces.pitch).astype(np.int64) - start
    row, pieces = row[sites > 0], replace(pieces, x=pieces.x + start * pieces.pitch, sites=sites)[sites > 0]
    number = columns.numbers(np.arange(len(row)) - np.searchsorted(row, row) + 1)
    taken = names.index_of(file.text(file.statements("row") + 1))
    joint = "_"
    while any(name in taken for name in file.text(first[row] + 1) + joint + number):
        joint += "_"
    return first[cut], first[row], pieces, file.text(first[row] + 1) + joint + number
