"""The `.route` file of the ISPD 2011 and DAC 2012 contests: a grid, its layers' capacities, and what blocks them."""

from pathlib import Path

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices
from netlist_io.bookshelf.records import ROUTE_LISTS, ROUTE_SETTINGS, BookshelfFile
from netlist_io.design import MAX_LENGTH, Design
from netlist_io.geometry import grouped, ragged_range
from netlist_io.metal import Metal, Shapes, Tracks
from netlist_io.names import index_of

_MOST_LAYERS = 64


def read_route(path: Path, design: Design) -> Metal:
    file = BookshelfFile(path)
    grid = _setting(file, "Grid", 3, least=1).astype(int)
    if grid[2] > _MOST_LAYERS:
        raise file.error(f"has {grid[2]} layers, over the limit of {_MOST_LAYERS}; correct its Grid", 0)
    origin = _setting(file, "GridOrigin", 2, least=-MAX_LENGTH)
    tile = _setting(file, "TileSize", 2, least=1e-6)
    capacity = np.column_stack([_setting(file, f"{way}Capacity", grid[2]) for way in ("Horizontal", "Vertical")])
    wire = _setting(file, "MinWireWidth", grid[2], least=1e-6) + _setting(file, "MinWireSpacing", grid[2])
    per_tile = capacity // wire[:, None]
    layer, vertical = np.nonzero(per_tile)
    if len(set(vertical)) < 2:
        raise file.error("needs room for a horizontal and a vertical wire in each tile; correct the capacities", 0)
    pitch = tile[1 - vertical] / per_tile[layer, vertical]
    count = (per_tile[layer, vertical] * grid[1 - vertical]).astype(int)
    columns = zip(layer, vertical, origin[1 - vertical] + pitch / 2, pitch, count, strict=True)
    tracks = tuple(Tracks(f"M{k + 1}", bool(way), first, step, n, 1.0) for k, way, first, step, n in columns)

    lists = _lists(file)
    file.cells(file.first[lists["numniterminals"]], index_of(design.cell_names))  # Their layers change no 2D route.
    boxes, on = _blockages(file, lists["numblockagenodes"], design, grid[2])
    porosity = min(_setting(file, "BlockagePorosity", 1)[0], 1)
    shape, level = np.nonzero(on[:, None] == layer)
    first = file.need_words(lists["numedgecapacityadjustments"], 7, "column row layer column row layer capacity")
    edges = file.numbers(first[:, None] + np.arange(7), "an edge's place or capacity", MAX_LENGTH)
    is_vertical = edges[:, 0] == edges[:, 3]
    edge, edge_level = np.nonzero((edges[:, 2, None] - 1 == layer) & (is_vertical[:, None] == vertical))
    # An edge of less capacity gets a blockage of that width, from the middle of one tile to that of the next.
    lost = 1 - edges[edge, 6] / capacity[layer, vertical][edge_level]
    along = np.column_stack([~is_vertical[edge], is_vertical[edge]])
    low = np.minimum(edges[edge, :2], edges[edge, 3:5]) + 0.5 * along
    narrowed = np.hstack([low, low + np.where(along, 1, lost[:, None])]) * np.tile(tile, 2) + np.tile(origin, 2)
    fixed = Shapes(np.vstack([boxes[shape], narrowed[lost > 0]]), np.append(level, edge_level[lost > 0]))
    return Metal(tracks, np.append(origin, origin + grid[:2] * tile), (tile[0], tile[1]), fixed, porosity)


def _setting(file: BookshelfFile, keyword: str, count: int, least: float = 0) -> Floats:
    records = file.records[file.spell(file.first[file.records], keyword.lower())]
    if len(records) != 1:
        raise file.error(f"has {len(records)} lines that start with {keyword}; it needs one")
    tokens = file.need_words(records, 1 + count, f"{keyword} : {count} numbers") + 1 + np.arange(count)
    values = file.numbers(tokens, keyword, MAX_LENGTH)
    file.refuse(values < least, tokens, f"{keyword} has {{}}, which is too small; correct it")
    return values


def _lists(file: BookshelfFile) -> dict[str, Indices]:
    """The records that follow each count."""
    records = file.records[~file.spell(file.first[file.records], "route", *ROUTE_SETTINGS)]
    heads = file.counts[file.spell(file.first[file.counts], *ROUTE_LISTS)]
    under = np.searchsorted(heads, records) - 1
    file.refuse(under < 0, file.first[records], "{} is no keyword of a .route file; correct it")
    lists = {name: records[file.spell(file.first[heads[under]], name)] for name in ROUTE_LISTS}
    for name in ("NumNiTerminals", "NumBlockageNodes", "NumEdgeCapacityAdjustments"):
        file.check_count(name, len(lists[name.lower()]))
    return lists


def _blockages(file: BookshelfFile, records: Indices, design: Design, layers: int) -> tuple[Boxes, Indices]:
    """The shapes of the nodes that block routing, once for each of their layers, and those layers from 0."""
    first = file.need_words(records, 2, "node count layer...")
    cells = file.cells(first, index_of(design.cell_names))
    file.refuse(~design.fixed[cells], first, "node {} blocks routing but is movable; fix it, or remove this line")
    miscounted = file.numbers(first + 1, "a count of layers") != file.length[records] - 2
    file.refuse(miscounted, first, "node {} has another number of layers than it says; correct it")
    tokens, owner = file.after(records, 2)
    on = file.numbers(tokens, "a layer", MAX_LENGTH).astype(int) - 1
    file.refuse((on < 0) | (on >= layers), tokens, f"layer {{}} is not from 1 to {layers}; correct it")
    plain = np.setdiff1d(cells, design.shape_cell)
    boxes = np.vstack([design.shape_boxes, design.boxes(design.given)[plain]])
    order, start = grouped(np.append(design.shape_cell, plain), design.cells)
    listed, k = ragged_range(np.diff(start)[cells[owner]])
    return boxes[order[start[cells[owner]][listed] + k]], on[listed]
