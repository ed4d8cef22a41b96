"""Putting cells, nets and a device together as a `Design`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers, Mask, Names
from netlist_io.design import CellLibrary, Constraints, Placement, Regions, Rows
from netlist_io.errors import InputError
from netlist_io.fpga import sharing
from netlist_io.fpga.cascades import Blame, wired_cascades, within_one_region
from netlist_io.fpga.fabric import Fabric
from netlist_io.fpga.groups import Groups
from netlist_io.fpga.interconnect import interconnect
from netlist_io.fpga.packing import WEIGHTS, Cascade, CellTypes, FpgaDesign, Packing
from netlist_io.fpga.primitives import CLOCK_PINS, SLICEM, looks_like_output
from netlist_io.fpga.wiring import Wiring
from netlist_io.geometry import starts
from netlist_io.netlist import distinct

_SHIFT_OUT = "Q15|Q31|CDO"  # Such a pin leaves a slice only from its lowest LUT.


@dataclass(frozen=True)
class Cells:
    names: Names
    types: list[str]
    type: Indices
    place: Floats  # (cells, 3): x, y and BEL of the fixed ones; NaN for the others
    region: Indices
    regions: Regions
    cascades: Sequence[Cascade] = ()
    inverted: Integers | None = None  # which pins the parameters invert, as bits
    blame: Blame = lambda cause, _: InputError(cause)


@dataclass(frozen=True)
class Nets:
    """Pins are in the order of their nets."""

    names: Names
    pin_net: Indices
    pin_cell: Indices
    pin_names: list[str]
    pin_name: Indices


def site_rows(fabric: Fabric, resource: int) -> Rows:
    """The runs of neighbouring sites that offer a resource."""
    x, y = fabric.xy[fabric.slots[:, resource] > 0].T
    order = np.lexsort((x, y))
    x, y = x[order], y[order]
    first = np.flatnonzero((np.diff(x, prepend=-2) != 1) | (np.diff(y, prepend=-1) != 0))
    rows = Rows.uniform(
        1.0 * x[first], 1.0 * y[first], np.ones(len(first)), np.ones(len(first)), np.diff(first, append=len(x))
    )
    return replace(rows, resource=rows.resource + resource)


def assemble(name: str, fabric: Fabric, cells: Cells, nets: Nets, signals: Wiring | None = None) -> FpgaDesign:
    """`signals` also has the pins on constants, which take no wire but count in the rules of a slice."""
    count = len(cells.names)
    kinds = CellTypes(fabric, cells.types, cells.type)
    wiring = Wiring(count, nets.pin_cell, nets.pin_net, nets.pin_names, nets.pin_name)
    signals = signals or wiring
    drives, clocks = _pin_uses(wiring, kinds)
    is_clock = np.bincount(nets.pin_net, clocks, len(nets.names)) > 0
    fixed = ~np.isnan(cells.place[:, 0])
    inverted = np.zeros(count, int) if cells.inverted is None else cells.inverted
    cascades = [*cells.cascades, *wired_cascades(wiring, kinds, cells.names, cells.cascades, cells.blame)]
    groups = Groups(wiring, kinds, cascades)
    packing = Packing(
        fabric=fabric,
        types=cells.types,
        cell_type=cells.type,
        pin_names=nets.pin_names,
        pin_name=nets.pin_name,
        is_clock=is_clock,
        cascades=cascades,
        inputs=sharing.lut_inputs(signals, kinds),
        half_set=sharing.half_sets(signals, kinds, inverted),
        enable=sharing.enables(signals, kinds),
        write_port=sharing.write_ports(signals, kinds, inverted),
        lowest=kinds.trait("lower_only") | (wiring.net_on(_SHIFT_OUT, kinds.trait("shifts") & ~fixed) >= 0),
        one_region=within_one_region(wiring, kinds, cascades, fixed),
        level=groups.level,
        first_slot=groups.first_slot,
        slots=groups.slots,
        deferred=np.zeros(count, bool),
    )
    return FpgaDesign(
        name=name,
        cell_names=cells.names,
        size=np.ones((count, 2)),
        fixed=fixed,
        blocking=np.zeros(count, bool),
        given=Placement(cells.place[:, :2], np.zeros(count, np.uint8), np.nan_to_num(cells.place[:, 2]).astype(int)),
        net_start=starts(np.bincount(nets.pin_net, minlength=len(nets.names))),
        net_weight=1.0 - is_clock,  # Clocks have wires of their own.
        pin_cell=nets.pin_cell.astype(np.int32),
        pin_offset=np.zeros((len(nets.pin_cell), 2)),
        pin_drives=drives,
        rows=Rows.joined([site_rows(fabric, resource) for resource in range(SLICEM)]),
        constraints=replace(
            Constraints.none(count),
            resource=kinds.resource.astype(np.int32),
            region=cells.region,
            regions=cells.regions,
            group=groups.group,
            shared_sites=True,
        ),
        wire_cost=(WEIGHTS[0], WEIGHTS[1]),
        metal=interconnect(fabric),
        net_names=nets.names,
        pin_names=np.array(nets.pin_names, object)[nets.pin_name],
        master_names=np.array(cells.types, object),
        cell_master=cells.type,
        library=CellLibrary("fpga", tuple(fabric.primitives)),
        packing=packing,
    )


def _pin_uses(wiring: Wiring, cells: CellTypes) -> tuple[Mask, Mask]:
    """For each pin, whether it drives its net, and whether it takes a clock."""
    first, terminal = distinct(cells.cell_type[wiring.pin_cell], wiring.pin_name)
    drives, clocks = np.zeros((2, len(first)), bool)
    for k, pin in enumerate(first):
        listed = cells.fabric.library.get(cells.types[cells.cell_type[wiring.pin_cell[pin]]])
        name = wiring.pin_names[wiring.pin_name[pin]]
        drives[k] = name in listed.outputs if listed and name in listed.pins else looks_like_output(name)
        clocks[k] = name in (listed.clocks if listed else CLOCK_PINS)
    return drives[terminal], clocks[terminal]
