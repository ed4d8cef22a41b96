"""Placing from PyTorch or NumPy, with no files."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from netlist_io import Constraints, Design, InputError, Placement, Rows
from netlist_io.arrays import AnyArray, Floats, Indices, Mask
from netlist_io.bookshelf.rows import MAX_SITES
from netlist_io.design import MAX_CELLS, MAX_LENGTH, MAX_PINS
from netlist_io.geometry import starts
from placer_plugin.api.placing import place

Array = Tensor | AnyArray


class PlacedTensors(NamedTuple):
    xy: Array  # (cells, 2) lower-left corners, in double precision so that they are exactly on their sites
    report: dict[str, Any]


def place_tensors(
    *,
    size: Array,
    xy: Array,
    fixed: Array,
    pin_cell: Array,
    pin_net: Array,
    rows: Array,
    pin_offset: Array | None = None,
    pin_drives: Array | None = None,
    net_weight: Array | None = None,
    like: Array | None = None,
    **options: Any,
) -> PlacedTensors:
    """Place the cells that are not `fixed`. The result is of the kind of `xy`, and on its device.

    `options` are those of `place`. `like` is corners to stay close to, and `keep` keeps those in `xy`.
    A new cell has NaN in them.
    """
    sizes = _array("size", size, None, 2)
    cell = _indices("pin_cell", pin_cell, None, len(sizes))
    cells = len(sizes)
    pins = len(cell)
    _require(0 < cells <= MAX_CELLS and pins <= MAX_PINS, f"pass 1 to {MAX_CELLS:,} cells and up to {MAX_PINS:,} pins")
    _require((sizes >= 0).all(), "size holds a negative value; correct it")
    held = _array("fixed", fixed, cells) != 0
    corners = _corners("xy", xy, cells, held)
    weight = None if net_weight is None else _array("net_weight", net_weight, None)
    _require(weight is None or (weight >= 0).all(), "net_weight holds a negative value; correct it")
    net = _indices("pin_net", pin_net, pins, MAX_PINS if weight is None else len(weight))
    degree = np.bincount(net, minlength=0 if weight is None else len(weight))
    order = np.argsort(net, kind="stable")
    design = Design(
        name="tensors",
        cell_names=np.arange(cells).astype(str).astype(object),
        size=sizes,
        fixed=held,
        blocking=np.ones(cells, bool),
        given=Placement(corners, np.zeros(cells, np.uint8)),
        net_start=starts(degree),
        net_weight=np.ones(len(degree)) if weight is None else weight,
        pin_cell=cell[order],
        pin_offset=np.zeros((pins, 2)) if pin_offset is None else _array("pin_offset", pin_offset, pins, 2)[order],
        pin_drives=np.zeros(pins, bool) if pin_drives is None else _array("pin_drives", pin_drives, pins)[order] != 0,
        rows=_rows(rows),
        constraints=Constraints.none(cells),
    )
    if like is not None:
        options["like"] = replace(design, given=design.placed(_corners("like", like, cells, np.zeros(cells, bool))))
    if not isinstance(xy, Tensor):
        result = place(design, **options)
        return PlacedTensors(result.placement.xy, result.report)
    with torch.cuda.device_of(xy):  # It is then the GPU that `auto` and `cuda` mean.
        result = place(design, **options)
    return PlacedTensors(torch.from_numpy(result.placement.xy).to(xy.device), result.report)


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise InputError(complaint)


def _corners(name: str, xy: Array, cells: int, needed: Mask) -> Floats:
    """Those that are not `needed` may be anything, and are NaN if they are no place."""
    values = _array(name, xy, cells, 2, used=needed)
    return np.where((abs(values) < MAX_LENGTH).all(1, keepdims=True), values, np.nan)


def _array(name: str, tensor: Array, length: int | None, *width: int, used: Mask | slice = slice(None)) -> Floats:
    if isinstance(tensor, np.ndarray) and tensor.dtype.kind in "biuf":
        tensor = torch.from_numpy(np.array(tensor, np.float32 if tensor.dtype == np.float32 else float))
    if not isinstance(tensor, Tensor):
        raise InputError(f"{name} is a {type(tensor).__name__}; pass a tensor, or a NumPy array of numbers")
    shape = tuple(tensor.shape)
    expected = (shape[0] if shape and length is None else length, *width)
    _require(shape == expected, f"{name} has shape {shape}; it must be {expected}")
    values = tensor.detach().to("cpu", torch.float64, copy=True).contiguous().numpy()
    _require((abs(values[used]) < MAX_LENGTH).all(), f"{name} holds NaN, or a value beyond {MAX_LENGTH:g}; correct it")
    return _as_typed(values) if tensor.dtype == torch.float32 else values


def _as_typed(values: Floats) -> Floats:
    """The short decimals that single precision stands for. Otherwise rows would overlap, and cells overhang sites."""
    scale = 10 ** (6 - np.floor(np.log10(np.nan_to_num(abs(values)).clip(1e-9, 1e6))))
    decimal = np.rint(values * scale) / scale
    return np.where(decimal.astype(np.float32) == values, decimal, values)


def _indices(name: str, tensor: Array, length: int | None, end: int) -> Indices:
    values = _array(name, tensor, length)
    whole = (values >= 0) & (values < end) & (values % 1 == 0)
    _require(whole.all(), f"{name} must hold whole numbers from 0 to {end - 1}; correct it")
    return values.astype(np.int32)


def _rows(rows: Array) -> Rows:
    x, y, height, pitch, sites = _array("rows", rows, None, 5).T.copy()
    sound = (height > 0) & (pitch > 0) & (sites >= 1) & (sites <= MAX_SITES) & (sites % 1 == 0)
    _require(len(x) and sound.all(), "each of the rows must be x, y, a height, a site's width and a count of sites")
    return Rows.uniform(x, y, height, pitch, sites.astype(np.int64))
