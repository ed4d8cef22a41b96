"""Designs small enough to check on paper."""

import numpy as np
import torch

from netlist_io import Constraints, Design, Placement, Rows
from netlist_io.geometry import starts

TINY = {
    "aux": "RowBasedPlacement : tiny.nodes tiny.nets tiny.wts tiny.pl tiny.scl\n",
    "nodes": "UCLA nodes 1.0\nNumNodes : 4\nNumTerminals : 1\na 4 10\nb 2 10\nc 6 10\npad 2 4 terminal\n",
    "nets": "UCLA nets 1.0\nNumNets : 2\nNumPins : 5\n"
    "NetDegree : 3 n1\n a I : 1 2\n b O : 0 -3\n c I\n"
    "NetDegree : 2 n2\n c O : -2.5 0\n pad I : 1 0\n",
    "wts": "UCLA wts 1.0\n",
    "pl": "UCLA pl 1.0\na 0 0 : N\nb 4 0 : N\nc 2 10 : N\npad -6 3 : E\n",
    "scl": "UCLA scl 1.0\nNumRows : 2\n"
    + "".join(
        f"CoreRow Horizontal\n Coordinate : {y}\n Height : 10\n Sitewidth : 2\n Sitespacing : 2\n"
        " Siteorient : N\n Sitesymmetry : Y\n SubrowOrigin : 0 NumSites : 8\nEnd\n"
        for y in (0, 10)
    ),
}
# n1 has pins at (3, 7), (5, 2) and (5, 15). n2 has (2.5, 15) and, the pad being turned, (-4, 3).
TINY_HPWL = (2 + 13) + (6.5 + 12)


def make_rows(rows):
    """From (x, y, height, pitch, sites) tuples."""
    x, y, height, pitch, sites = np.array(rows, float).T.copy()
    return Rows.uniform(x, y, height, pitch, sites.astype(np.int64))


def grid(rows, sites):
    return [(0, y, 1, 1, sites) for y in range(rows)]


def make_design(sizes, rows, nets=(), fixed=None):
    """`fixed` maps a cell's index to its corner. Pins are at cell centres."""
    count, fixed = len(sizes), fixed or {}
    xy = np.array([fixed.get(cell, (0, 0)) for cell in range(count)], float)
    pins = np.array([cell for net in nets for cell in net], np.int32)
    return Design(
        name="made",
        cell_names=np.array([f"c{cell}" for cell in range(count)], object),
        size=np.array(sizes, float),
        fixed=np.isin(np.arange(count), list(fixed)),
        blocking=np.ones(count, bool),
        given=Placement(xy, np.zeros(count, np.uint8)),
        net_start=starts(np.array([len(net) for net in nets], int)),
        net_weight=np.ones(len(nets)),
        pin_cell=pins,
        pin_offset=np.zeros((len(pins), 2)),
        pin_drives=np.zeros(len(pins), bool),
        rows=make_rows(rows),
        constraints=Constraints.none(count),
    )


def random_floorplan(seed, utilization):
    """Subrows on shifted grids, gaps between rows, off-grid obstacles and macros; and positions all over it."""
    random = np.random.default_rng(seed)
    pitch, height, sites = random.choice([1, 0.19, 66]), random.choice([1.4, 8, 500]), 120
    rows = []
    for y in np.arange(14) + (np.arange(14) >= 10) * random.choice([0, 0.3]):
        cut = random.integers(20, 100)
        pieces = [(0, sites)] if y < 6 else [(0, cut), (cut + random.choice([0, 2, 2.5]), sites - cut - 3)]
        rows += [((x - 7) * pitch, (y - 3) * height, height, pitch, count) for x, count in pieces]
    blocks = random.uniform([0.5, 0.2], [9, 2], (random.integers(4), 2))
    macros = random.integers([3, 2], [12, 4], (random.integers(3), 2))
    room = sum(row[4] for row in rows) - (np.ceil(blocks) + 1).prod(1).sum() - macros.prod(1).sum()
    widths = random.integers(1, 9, 2000)
    widths = widths[widths.cumsum() <= utilization * room]
    sizes = np.vstack([blocks, macros, np.column_stack([widths, np.ones(len(widths))])]) * [pitch, height]
    xy = random.uniform([-7, -3], [sites - 7, 11], sizes.shape) * [pitch, height]
    nets = [random.integers(len(sizes), size=random.integers(2, 5)) for _ in sizes]
    design = make_design(sizes, rows, nets, {cell: xy[cell] for cell in range(len(blocks))})
    return design, xy


def tensors_of(design, device="cpu"):
    """The keywords of `place_tensors`."""
    names, rows = ("size", "fixed", "pin_cell", "pin_net", "pin_offset", "pin_drives", "net_weight"), design.rows
    arrays = {name: getattr(design, name) for name in names} | {"xy": design.given.xy}
    arrays["rows"] = np.column_stack([rows.x, rows.y, rows.height, rows.pitch, rows.sites])
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}
