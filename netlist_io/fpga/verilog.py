"""Verilog from Vivado or Yosys, mapped onto a device's library."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from netlist_io import files, names, verilog
from netlist_io.arrays import Floats, Indices, Mask, Names
from netlist_io.design import NONE
from netlist_io.errors import InputError
from netlist_io.fpga.assembly import Cells, Nets, assemble
from netlist_io.fpga.bels import refuse_shared_slots, with_bels
from netlist_io.fpga.fabric import Fabric, read_fabric
from netlist_io.fpga.folder import Folder
from netlist_io.fpga.locations import Locations
from netlist_io.fpga.packing import CellTypes, FpgaDesign
from netlist_io.fpga.pads import PACKAGE, read_package
from netlist_io.fpga.pblocks import Pblocks
from netlist_io.fpga.primitives import CARRY, CONSTANTS, IO, LUT, looks_like_output
from netlist_io.fpga.reader import fixed_places
from netlist_io.fpga.sharing import INVERTED_CLOCK, INVERTED_RESET
from netlist_io.fpga.siteless import SITELESS, SLICE_PARTS
from netlist_io.fpga.wiring import Wiring
from netlist_io.fpga.xdc import Xdc
from netlist_io.netlist import Netlist, distinct
from netlist_io.notices import notify

_INVERTIBLE = {INVERTED_CLOCK: ("C", "G", "CLK", "WCLK"), INVERTED_RESET: ("R", "S", "CLR", "PRE")}
_ZERO = re.compile(r"(\d*\s*'s?[bodh])?[\s0_]*|false", re.IGNORECASE)


def read_verilog(paths: Sequence[Path], device_folder: Path, top: str | None, xdc: Path | None = None) -> FpgaDesign:
    """Of the folder's design, only the places of IO buffers with the same names are used."""
    folder = Folder(device_folder)
    paths = [files.find(path) or path for path in paths]
    fabric = read_fabric(folder)
    known = {*fabric.primitives, *CONSTANTS, *SITELESS}
    netlist = verilog.read_netlist(paths, known, top, port_width=partial(_port_width, fabric))
    placed = _placed_cells(netlist, fabric)
    if not placed.any():
        raise InputError(f"module {netlist.name!r} has no cell to place; name the synthesized netlist", paths[0])
    example, cell_type = distinct(netlist.cell_type[placed])
    kinds = CellTypes(fabric, [netlist.types[k] for k in netlist.cell_type[placed][example]], cell_type)
    cell_names = names.plain(netlist.cell_names[placed])
    loc_file = files.find(files.uncompressed(paths[0]).with_suffix(".loc"))
    wishes = Xdc(files.find(xdc) or xdc, netlist, fabric) if xdc else None
    package_file = files.find(folder.path / PACKAGE) if wishes else None
    locations = Locations(netlist, placed, kinds, loc_file, wishes, read_package(package_file) if package_file else {})
    regions, region = (wishes.pblocks if wishes else Pblocks(fabric, len(placed))).regions(placed, kinds.resource)
    region[~np.isnan(locations.place[:, 0])] = NONE
    cells = Cells(
        names=cell_names,
        types=kinds.types,
        type=cell_type,
        place=_with_fixed_buffers(locations.place, folder, cell_names, kinds),
        region=region,
        regions=regions,
        inverted=_inverted_pins(netlist)[placed],
        blame=lambda cause, cell: netlist.error_at_cell(cause, np.flatnonzero(placed)[cell]),
    )
    design = assemble(files.uncompressed(paths[0]).stem, fabric, cells, *_nets(netlist, placed, kinds))
    design = with_bels(design, design.fixed & np.isnan(cells.place[:, 2]), cells.blame)
    refuse_shared_slots(design, cells.blame)
    deferred = locations.deferred | (_wired_to(netlist, SLICE_PARTS)[placed] & (kinds.resource == LUT))
    packing = replace(design.packing, deferred=deferred, from_verilog=True)
    others = filter(None, [loc_file, package_file, *(wishes.sources if wishes else ())])
    return replace(design, packing=packing, sources=(*netlist.sources, *folder.opened, *others))


def _port_width(fabric: Fabric, cell_type: str, port: str) -> int | None:
    pins = fabric.library[cell_type].pins if cell_type in fabric.library else ()
    return sum(pin.partition("[")[0] == port for pin in pins) or None


def _placed_cells(netlist: Netlist, fabric: Fabric) -> Mask:
    """Primitives without a site, and black boxes, are left to Vivado. A black box is declared, but has no cells."""
    placed = np.isin(netlist.types, list(fabric.primitives))[netlist.cell_type]
    declared = {netlist.types[terminal.type] for terminal in netlist.terminals if terminal.direction is not None}
    others = [name for name in netlist.types if name not in fabric.primitives and name not in CONSTANTS]
    if unknown := [name for name in others if name not in SITELESS and not (name in declared and placed.any())]:
        cause = (
            f"the device's library lacks {names.listed(unknown)}; "
            "add the netlist of each module, or synthesize the design into UltraScale primitives"
        )
        raise netlist.unknown_type(cause, netlist.types.index(unknown[0]))
    for kind, types in (("primitives", SITELESS.intersection(others)), ("black boxes", set(others) - SITELESS)):
        if types:
            count = np.isin(netlist.types, list(types))[netlist.cell_type].sum()
            notify(f"{netlist.name}: the {kind} {names.listed(types)} ({count:,} in all) are left to Vivado, unplaced")
    return placed


def _nets_on(netlist: Netlist, types: Sequence[str]) -> Indices:
    return netlist.pin_net[np.isin(netlist.types, types)[netlist.cell_type][netlist.pin_cell]]


def _wired_to(netlist: Netlist, types: Sequence[str]) -> Mask:
    """For each cell, whether it shares a net with one of those types."""
    pins = np.isin(netlist.pin_net, _nets_on(netlist, types)) & ~netlist.constant[netlist.pin_net]
    return np.bincount(netlist.pin_cell[pins], minlength=len(netlist.cell_type)) > 0


def _with_fixed_buffers(place: Floats, folder: Folder, cell_names: Names, cells: CellTypes) -> Floats:
    """A buffer's own LOC comes before the folder's."""
    if pl := folder.open(".pl"):
        tokens, places = fixed_places(pl)
        buffers = np.flatnonzero((cells.resource == IO) & np.isnan(place[:, 0]))
        found = pl.look_up(tokens, names.index_of(cell_names[buffers]))
        place = place.copy()
        place[buffers[found[found != NONE]]] = places[found != NONE]
    return place


def _inverted_pins(netlist: Netlist) -> Indices:
    inverted = np.zeros(len(netlist.cell_type), int)
    for bit, pins in _INVERTIBLE.items():
        for values in (netlist.cell_parameter(f"IS_{pin}_INVERTED") for pin in pins):
            for value in set(values.tolist()):
                inverted[values == value] |= 0 if _ZERO.fullmatch(value) else bit
    return inverted


def _nets(netlist: Netlist, placed: Mask, cells: CellTypes) -> tuple[Nets, Wiring]:
    """The nets that take wire; and all signals, with the constants as two more nets."""
    count = len(netlist.net_names)
    constant = netlist.constant.copy()
    high = netlist.high.copy()
    for supply in CONSTANTS:
        tied = _nets_on(netlist, [supply])
        constant[tied] = True
        high[tied] = supply == "VCC"
    pins = np.flatnonzero(placed[netlist.pin_cell])
    pins = pins[np.argsort(netlist.pin_net[pins], kind="stable")]
    net = netlist.pin_net[pins]
    cell = (np.cumsum(placed) - 1)[netlist.pin_cell[pins]]
    pin_names, terminal_name = np.unique(np.array(_pin_names(netlist, cells.fabric), str), return_inverse=True)
    name = terminal_name[netlist.pin_terminal[pins]]
    live = np.bincount(net, minlength=count) > 1
    # A signal that comes from a port to one pin has no length, but decides what its cell may share.
    is_input = np.array([not looks_like_output(each) for each in pin_names], bool)
    live[net[(cells.resource[cell] < CARRY) & is_input[name]]] = True
    live &= ~constant
    wired = live[net]
    nets = Nets(
        names=names.plain(netlist.net_names[live]),
        pin_net=(np.cumsum(live) - 1)[net[wired]],
        pin_cell=cell[wired],
        pin_names=pin_names.tolist(),
        pin_name=name[wired],
    )
    signal = np.where(constant, count + high, np.arange(count))
    return nets, Wiring(len(cells.cell_type), cell, signal[net], nets.pin_names, name)


def _pin_names(netlist: Netlist, fabric: Fabric) -> list[str]:
    """Of each terminal. The bits of a bus are pins of their own, such as `A[3]`."""
    buses = {(t.type, t.port) for t in netlist.terminals if t.bit}
    pin_names = []
    for index, (cell_type, port, bit, subscript, _) in enumerate(netlist.terminals):
        name = netlist.types[cell_type]
        if isinstance(port, int) and name in fabric.primitives:
            raise netlist.error_at_terminal(
                f"{name!r} is connected by position; name the ports, or add its stub", index
            )
        in_bus = (
            (cell_type, port) in buses or subscript is not None or (name.startswith("CARRY") and port in ("S", "CO"))
        )
        in_bus |= name in fabric.library and f"{port}[0]" in fabric.library[name].pins
        pin_names.append(f"{port}[{bit if subscript is None else subscript}]" if in_bus else str(port))
    return pin_names
