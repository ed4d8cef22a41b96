"""Where the cells of a new revision start: where their counterparts lie in an earlier placement."""

import zlib
from typing import NamedTuple

import numpy as np

from netlist_io import names
from netlist_io.arrays import AnyArray, Indices, Integers, Mask, Points
from netlist_io.design import NONE, Design, Placement
from placer_plugin.formats import Earlier
from placer_plugin.legalize.mending import well_placed

_LARGEST_NET = 30  # pins; a larger net says little about which cell is which, or where it belongs
_MOST_ROUNDS = 60
_MOST_REWIRED = 0.2  # of the cells that keep their names
_HEAP = 8  # So many cells with one corner were put there for want of a place.
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Start(NamedTuple):
    placement: Placement  # with NaN for new cells, and for IO pins that had no place
    is_stretched: bool = False


def own_start(design: Design) -> Start:
    """The placement that the design came with."""
    xy = design.given.xy.copy()
    xy[design.loose_pins] = np.nan
    return Start(_without_heaps(design, Placement(xy, design.given.orientation)))


def start_like(design: Design, earlier: Earlier, *, stretching: bool) -> Start:
    """Cells have their counterparts' places. If `stretching`, the earlier core is stretched over the new one."""
    old = earlier.design
    xy = earlier.placement.xy.copy()
    is_stretched = False
    if old:
        unit = design.rows.height.min() / old.rows.height.min()  # A `.pl` from a DEF is in its units.
        xy *= unit
        if is_stretched := stretching and not np.allclose(old.core * unit, design.core):
            scale = (design.core[2:] - design.core[:2]) / (old.core[2:] - old.core[:2])
            centres = old.centres(earlier.placement)
            xy += design.core[:2] + (centres - old.core[:2]) * scale - centres * unit
        xy[old.loose_pins] = np.nan
    found = counterparts(design, old) if old else names.match(design.cell_names, earlier.cell_names)
    xy = np.vstack([xy.round(9), [np.nan, np.nan]])[found]
    placement = design.placed(xy, np.append(earlier.placement.orientation, 0)[found])
    placement.xy[design.loose_pins] = xy[design.loose_pins]
    return Start(_without_heaps(design, placement), is_stretched)


def _without_heaps(design: Design, placement: Placement) -> Placement:
    """Bookshelf cannot say that a cell has no place, so tools put it at the origin, or with the other new ones."""
    if design.constraints.shared_sites:
        return placement
    cells = np.flatnonzero(~design.fixed & ~np.isnan(placement.xy[:, 0]))
    corners, corner, count = np.unique(placement.xy[cells] @ [1, 1j], return_inverse=True, return_counts=True)
    heap = count >= np.where(corners == 0, 2, _HEAP)
    if len(lone := cells[((corners == 0) & ~heap)[corner]]):
        boxes = design.boxes(placement)[cells]
        near = np.isin(np.arange(design.cells), cells[((boxes[:, :2] < design.size[lone]) & (boxes[:, 2:] > 0)).all(1)])
        heap[corners == 0] = ~well_placed(design, placement, near)[lone]
    xy = placement.xy.copy()
    xy[cells[heap[corner]]] = np.nan
    return Placement(xy, placement.orientation)


def _scrambled(values: AnyArray) -> Integers:
    values = (values.astype(np.uint64) + np.uint64(1)) * _MIX
    return (values ^ (values >> np.uint64(29))) * _MIX


def _masters(design: Design, by_name: bool) -> Integers:
    """A number for each cell's master; for its shape if masters have no names."""
    if not by_name:
        return _scrambled(np.rint(design.size / design.rows.height.min() * 4096) @ [2**24, 1])
    numbers = np.array([zlib.crc32(ascii(master).encode()) for master in design.master_names])
    return _scrambled(np.append(numbers, 0)[design.cell_master])


def _signatures(design: Design, master: Indices, label: Integers) -> Integers:
    """Of each cell: its master, and the labelled cells on its nets. It is 0 for a cell with no such neighbour."""
    small = (np.diff(design.net_start) <= _LARGEST_NET)[design.pin_net]
    cell = design.pin_cell[small]
    net = design.pin_net[small]
    drives = design.pin_drives[small].astype(np.uint64)
    on_net = np.zeros(design.nets, np.uint64)
    around = np.zeros(design.cells, np.uint64)
    np.add.at(on_net, net, _scrambled(label[cell] + 1) * (label[cell] != NONE))
    np.add.at(around, cell, _scrambled(on_net[net] + drives) * (on_net[net] != 0))
    return _scrambled(around + master) * (around != 0)


def _without_namesakes(design: Design, earlier: Design, found: Indices) -> Indices:
    """Another synthesis gives the same numbered names to other cells. It shows as cells that keep no neighbour."""
    from scipy import sparse

    def on_small_nets(each: Design, label: Indices) -> sparse.csr_array:
        pins = np.flatnonzero((np.diff(each.net_start) <= _LARGEST_NET)[each.pin_net] & (label[each.pin_cell] != NONE))
        links = np.ones(len(pins), bool), (label[each.pin_cell[pins]], each.pin_net[pins])
        return sparse.csr_array(links, (earlier.cells, each.nets)).astype(np.int32)

    new, old = on_small_nets(design, found), on_small_nets(earlier, np.arange(earlier.cells))
    has_neighbour = new @ (new.sum(0) > 1) > 0
    keeps_one = (new @ (new.T @ old > 1)).multiply(old).sum(1) > 0
    if (has_neighbour & ~keeps_one).sum() <= _MOST_REWIRED * has_neighbour.sum():
        return found
    return np.where(design.fixed | np.append(keeps_one, False)[found], found, NONE)


def counterparts(design: Design, earlier: Design) -> Indices:
    """Each cell's in the earlier design, or NONE: by name, and then outwards by master and matched neighbours."""
    found = _without_namesakes(design, earlier, names.match(design.cell_names, earlier.cell_names))
    by_name = bool(len(design.master_names) and len(earlier.master_names))
    masters = _masters(design, by_name), _masters(earlier, by_name)
    for _ in range(_MOST_ROUNDS):
        taken = np.where(np.isin(np.arange(earlier.cells), found), np.arange(earlier.cells), NONE)
        sides = []
        for each, master, label in zip((design, earlier), masters, (found, taken), strict=True):
            signature = _signatures(each, master, label)
            cells = np.flatnonzero((label == NONE) & (signature != 0))
            keys, first, count = np.unique(signature[cells], return_index=True, return_counts=True)
            sides.append((keys[count == 1], cells[first[count == 1]]))
        _, new, old = np.intersect1d(sides[0][0], sides[1][0], assume_unique=True, return_indices=True)
        if not len(new):
            break
        found[sides[0][1][new]] = sides[1][1][old]
    return found


def far_from_placed(design: Design, is_new: Mask) -> Mask:
    """The new cells that are wired to others, but on small nets only to new ones."""
    degree = np.diff(design.net_start)
    anchors = (np.bincount(design.pin_net, ~is_new[design.pin_cell], design.nets) > 0) & (degree <= _LARGEST_NET)
    near, wired = (
        np.bincount(design.pin_cell, nets[design.pin_net], design.cells) > 0 for nets in (anchors, degree > 1)
    )
    return is_new & wired & ~near


def among_neighbours(design: Design, placement: Placement) -> Points:
    """All corners. A cell that has none is at the mean of the known cells on its nets, small nets counting most."""
    centres = design.centres(placement)
    is_new = np.isnan(centres[:, 0])
    degree = np.diff(design.net_start)
    pins = np.flatnonzero((np.bincount(design.pin_net, is_new[design.pin_cell], design.nets) > 0)[design.pin_net])
    cell, net = design.pin_cell[pins], design.pin_net[pins]
    for _ in range(_MOST_ROUNDS):
        known = ~np.isnan(centres[:, 0])
        values = np.column_stack([np.nan_to_num(centres[cell]), known[cell]])
        on_net = np.column_stack([np.bincount(net, column, design.nets) for column in values.T])
        sums = np.column_stack([np.bincount(cell, c / degree[net] ** 2, design.cells) for c in on_net[net].T])
        if not (reached := ~known & (sums[:, 2] > 0)).any():
            break
        centres[reached] = sums[reached, :2] / sums[reached, 2:]
    centres = np.where(np.isnan(centres), (design.core[:2] + design.core[2:]) / 2, centres)
    return np.where(is_new[:, None], centres - design.size / 2, placement.xy)
