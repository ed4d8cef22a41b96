"""Putting cells, nets and a device together as a `Design`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netlist_io.design import NONE, Array, Constraints, Design, Placement, Regions, Rows
from netlist_io.fpga.device import Device
from netlist_io.fpga.groups import Groups
from netlist_io.fpga.primitives import CLOCK_PINS, FF, LUT, PAIR_INPUTS, SET_RESET, looks_like_output
from netlist_io.fpga.source import Cascade, FpgaSource
from netlist_io.geometry import ragged_range, starts
from netlist_io.netlist import distinct


@dataclass(frozen=True)
class Cells:
    names: Array
    types: list[str]
    type: Array
    place: Array  # (cells, 3): x, y and BEL of the fixed ones; NaN for the others
    region: Array
    regions: Regions
    cascades: Sequence[Cascade] = ()


@dataclass(frozen=True)
class Nets:
    """Pins are in the order of their nets."""

    names: Array
    pin_net: Array
    pin_cell: Array
    pin_names: list[str]
    pin_name: Array


def site_rows(device: Device, resource: int) -> Rows:
    """The runs of neighbouring sites that offer a resource."""
    x, y = device.xy[device.slots[:, resource] > 0].T
    order = np.lexsort((x, y))
    x, y = x[order], y[order]
    first = np.flatnonzero((np.diff(x, prepend=-2) != 1) | (np.diff(y, prepend=-1) != 0))
    rows = Rows.uniform(
        1.0 * x[first], 1.0 * y[first], np.ones(len(first)), np.ones(len(first)), np.diff(first, append=len(x))
    )
    return replace(rows, resource=rows.resource + resource)


def assemble(name: str, device: Device, cells: Cells, nets: Nets) -> Design:
    count, net_count = len(cells.names), len(nets.names)
    first, terminal = distinct(cells.type[nets.pin_cell], nets.pin_name)
    drives, clocks = np.zeros((2, len(first)), bool)
    for k, (cell_type, pin) in enumerate(zip(cells.type[nets.pin_cell[first]], nets.pin_name[first], strict=True)):
        listed, pin_name = device.library.get(cells.types[cell_type]), nets.pin_names[pin]
        drives[k] = pin_name in listed.outputs if listed and pin_name in listed.pins else looks_like_output(pin_name)
        clocks[k] = pin_name in (listed.clocks if listed else CLOCK_PINS)
    is_clock = np.bincount(nets.pin_net, clocks[terminal], net_count) > 0
    primitives = [device.primitives[cell_type] for cell_type in cells.types]
    resource = np.array([primitive.resource for primitive in primitives], np.int32)[cells.type]
    asynchronous = np.array([primitive.asynchronous for primitive in primitives], int)[cells.type]

    def net_on(*pins: str) -> Array:
        """For each flip-flop. An open pin is a signal of its own."""
        net = np.full(count, NONE, np.int32)
        named = np.isin(nets.pin_names, pins)[nets.pin_name] & (resource[nets.pin_cell] == FF)
        net[nets.pin_cell[named]] = nets.pin_net[named]
        return net

    fixed, each = ~np.isnan(cells.place[:, 0]), np.zeros(count, np.int32)
    design = Design(
        name=name,
        cell_names=cells.names,
        size=np.ones((count, 2)),
        fixed=fixed,
        blocking=np.zeros(count, bool),
        given=Placement(cells.place[:, :2], np.zeros(count, np.uint8), np.nan_to_num(cells.place[:, 2]).astype(int)),
        net_start=starts(np.bincount(nets.pin_net, minlength=net_count)),
        net_weight=1.0 - is_clock,  # Clocks have wires of their own.
        pin_cell=nets.pin_cell.astype(np.int32),
        pin_offset=np.zeros((len(nets.pin_cell), 2)),
        pin_drives=drives[terminal],
        rows=Rows.joined([site_rows(device, each) for each in range(device.slots.shape[1])]),
        constraints=replace(Constraints.none(count), resource=resource, region=cells.region, regions=cells.regions),
        net_names=nets.names,
    )
    source = FpgaSource(
        device=device,
        types=cells.types,
        cell_type=cells.type,
        pin_names=nets.pin_names,
        pin_name=nets.pin_name,
        is_clock=is_clock,
        cascades=list(cells.cascades),
        inputs=_lut_inputs(design),
        half_set=distinct(net_on("C"), net_on(*SET_RESET), asynchronous)[1],
        enable=net_on("CE"),
        level=each,
        first_slot=each,
        slots=each,
    )
    groups = Groups(design, source)
    source = replace(source, level=groups.level, first_slot=groups.first_slot, slots=groups.slots)
    return replace(design, constraints=replace(design.constraints, group=groups.group), fpga=source)


def _lut_inputs(design: Design) -> Array:
    pins = (design.constraints.resource[design.pin_cell] == LUT) & ~design.pin_drives
    keys = np.sort(design.pin_cell[pins].astype(np.int64) * design.nets + design.pin_net[pins])
    cell, net = np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(design.nets, 1))
    rank, inputs = ragged_range(np.bincount(cell))[1], np.full((design.cells, PAIR_INPUTS + 1), NONE, np.int32)
    inputs[cell[rank <= PAIR_INPUTS], rank[rank <= PAIR_INPUTS]] = net[rank <= PAIR_INPUTS]
    return inputs
