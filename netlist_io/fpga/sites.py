"""Vivado's names of sites and BELs. It counts the columns and the rows of each kind of site by themselves."""

import re

import numpy as np

from netlist_io import columns
from netlist_io.arrays import Floats, Indices, Integers, Names, Points
from netlist_io.design import NONE
from netlist_io.fpga.fabric import Fabric
from netlist_io.fpga.primitives import BRAM, CARRY, DSP, FF, IO, LUT, URAM, URAM_SLOTS, Primitive

_SITES = {LUT: "SLICE", FF: "SLICE", CARRY: "SLICE", DSP: "DSP48E2", BRAM: "RAMB36", URAM: "URAM288"}
# Each kind of site in a pblock's ranges: its resource, and how many of them one of the device's sites stands for.
_RANGES = {
    "SLICE": (LUT, 1),
    "DSP48E2": (DSP, 1),
    "RAMB36": (BRAM, 1),
    "RAMB18": (BRAM, 2),
    "URAM288": (URAM, URAM_SLOTS),
}
_LUT_BELS = [f"{letter}{inputs}LUT" for letter in "ABCDEFGH" for inputs in "56"]
_FF_BELS = [f"{letter}FF{second}" for letter in "ABCDEFGH" for second in ("", "2")]
_MUX_BELS = {4: ["F7MUX_AB", "F7MUX_CD", "F7MUX_EF", "F7MUX_GH"], 8: ["F8MUX_BOT", "F8MUX_TOP"], 16: ["F9MUX"]}
_SITE_NAME = re.compile(r"(\w+)_X(\d{1,6})Y(\d{1,6})", re.ASCII)


def bel_names(primitive: Primitive) -> list[str]:
    """By the BELs of our files. There are none where the site says all, or the cell covers several LUTs."""
    if primitive.mux:
        return _MUX_BELS[primitive.slots]
    if primitive.resource == LUT and primitive.slots <= 2:
        return _LUT_BELS
    return _FF_BELS if primitive.resource == FF else []


def _kind(primitive: Primitive) -> tuple[str, int]:
    """Vivado's name for the cell's sites, and how many of them one of the device's sites stands for."""
    if primitive.resource == BRAM and primitive.slots == 1:
        return "RAMB18", 2
    return _SITES[primitive.resource], URAM_SLOTS if primitive.resource == URAM else 1


def _lines(fabric: Fabric, resource: int) -> tuple[Indices, Indices]:
    x, y = fabric.xy[fabric.slots[:, resource] > 0].T
    return np.unique(x), np.unique(y)


def site_names(fabric: Fabric, primitive: Primitive, xy: Points, bel: Integers) -> Names:
    """Where a pad is not in the device's map, its name is empty."""
    if primitive.resource == IO:
        places = np.column_stack([xy, bel]).astype(int).tolist()
        return np.array([fabric.pads.get(tuple(place), "") for place in places], object)
    kind, parts = _kind(primitive)
    xs, ys = _lines(fabric, primitive.resource)
    row = np.searchsorted(ys, xy[:, 1]) * parts + bel % parts
    return f"{kind}_X" + columns.numbers(np.searchsorted(xs, xy[:, 0])) + "Y" + columns.numbers(row)


def site_places(fabric: Fabric, primitive: Primitive, sites: Names) -> Floats:
    """The x, y and BEL of each name; NaN if the device has no such site for the cell. A slice's BEL is NaN too."""
    if primitive.resource == IO:
        pads = {name: place for place, name in fabric.pads.items()}
        return np.array([pads.get(site, (np.nan,) * 3) for site in sites], float)
    kind, parts = _kind(primitive)
    xs, ys = _lines(fabric, primitive.resource)
    found = map(_SITE_NAME.fullmatch, sites)
    column, row = np.array([m.groups()[1:] if m and m[1] == kind else (NONE, NONE) for m in found], int).T
    row, bel = np.divmod(row, parts)
    known = np.flatnonzero((column != NONE) & (column < len(xs)) & (row < len(ys)))
    known = known[fabric.grid[xs[column[known]], ys[row[known]]] != NONE]
    known = known[bel[known] == 0] if primitive.lower_only else known
    place = np.full((len(sites), 3), np.nan)
    place[known] = np.column_stack([xs[column[known]], ys[row[known]], bel[known]])
    if kind == "SLICE":
        place[:, 2] = np.nan
    return place


def range_box(fabric: Fabric, text: str) -> tuple[int, tuple[int, ...]] | None:
    """The resource of a site or a range such as SLICE_X0Y0:SLICE_X9Y59, and the box around the sites' origins."""
    ends = [_SITE_NAME.fullmatch(end) for end in text.upper().split(":")]
    first, last = ends[0], ends[-1]
    if len(ends) > 2 or not first or not last or first[1] != last[1] or first[1] not in _RANGES:
        return None
    resource, parts = _RANGES[first[1]]
    xs, ys = _lines(fabric, resource)
    (left, bottom), (right, top) = np.sort(np.array([first.groups()[1:], last.groups()[1:]], int), 0)
    bottom, top = -(-bottom // parts), (top + 1) // parts - 1  # Only whole sites count.
    if right >= len(xs) or not bottom <= top < len(ys):
        return None
    return resource, (int(xs[left]), int(ys[bottom]), int(xs[right]) + 1, int(ys[top]) + 1)
