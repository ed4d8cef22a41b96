"""Read a design from DEF, or from Verilog and a floorplan, and read a DEF result for one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from netlist_io import files, names, verilog
from netlist_io.design import NONE, Placement
from netlist_io.errors import InputError
from netlist_io.lefdef import contents, floorplan, wires
from netlist_io.lefdef.abstract import abstract_library
from netlist_io.lefdef.assembly import assemble
from netlist_io.lefdef.contents import Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.lef import read_library
from netlist_io.lefdef.library import Library, pins_of
from netlist_io.lefdef.merge import with_floorplan_cells
from netlist_io.lefdef.results import Differences, changed_nets, compare, stray_pins
from netlist_io.lefdef.source import DefDesign
from netlist_io.notices import notify


def _open(path: Path) -> DefFile:
    path = files.find(path) or path
    return DefFile(path, bytes(files.read_bytes(path)))


def _named(design: DefDesign, paths: Sequence[Path]) -> DefDesign:
    return replace(design, name=files.uncompressed(paths[0]).stem, sources=(*paths, *design.sources))


def is_floorplan(path: Path) -> bool:
    """Whether a DEF lacks a netlist of its own."""
    file = _open(path)
    return not (len(file.section("components")) and len(file.section("nets")))


def read_def(
    path: Path, lefs: Sequence[Path], utilization: float, aspect: float, *, pins: Path | None = None
) -> DefDesign:
    file = _open(path)
    if not lefs:
        raise InputError("a DEF needs its libraries; give the technology and cell LEFs with --lef", file.path)
    library = read_library(lefs)
    components = contents.read_components(file)
    ports = contents.read_ports(file)
    if not len(components.names):
        raise file.error("has no COMPONENTS; name the Verilog netlist as the design, and this file with --floorplan")
    netlist = contents.read_netlist(file, components, ports, library)
    terminals = pins_of(netlist, library.masters_of(netlist))
    design = assemble(
        netlist, terminals, library, file, components, ports, utilization, aspect, from_verilog=False, pin_file=pins
    )
    _tell_of_stray_pins(design)
    return _named(design, [file.path])


def _port_width(library: Library, cell_type: str, port: str) -> int | None:
    if (master := library.masters.get(cell_type)) is None:
        return None
    return 1 if port in master.pins else len(master.buses.get(port, ())) or None


def read_verilog(
    paths: Sequence[Path],
    lefs: Sequence[Path],
    floorplan_def: Path | None,
    top: str | None,
    utilization: float,
    aspect: float,
    *,
    floorplan_is_result: bool = False,
    pins: Path | None = None,
) -> DefDesign:
    """Without `lefs`, the cells get the sizes of the abstract model."""
    paths = [files.find(path) or path for path in paths]
    file = _open(floorplan_def) if floorplan_def else None
    if lefs:
        library = read_library(lefs)
        divider = file.setting("dividerchar", "/") if file else "/"
        netlist = verilog.read_netlist(paths, library.masters, top, divider, partial(_port_width, library))
    elif file:
        raise InputError("a floorplan needs its libraries; give the technology and cell LEFs with --lef", file.path)
    else:
        netlist = verilog.read_netlist(paths, top=top)
        library, terminals = abstract_library(netlist)
    if not len(netlist.cell_names):
        raise InputError(f"module {netlist.name!r} has no cell to place; name the gate-level netlist", paths[0])
    paths = [*netlist.sources, *([file.path] if file else [])]
    file = file or DefFile(paths[0], floorplan.blank_def(netlist.name, library))
    components = contents.read_components(file)
    ports = contents.read_ports(file)
    if lefs:
        library.masters_of(netlist)  # The wrong library explains any fault that follows.
        netlist = with_floorplan_cells(netlist, library, file, components, ports, of_result=floorplan_is_result)
        terminals = pins_of(netlist, library.masters_of(netlist))
    design = assemble(
        netlist, terminals, library, file, components, ports, utilization, aspect, from_verilog=True, pin_file=pins
    )
    if not floorplan_is_result:
        _refuse_broken_routes(design, ports)
        _tell_of_stray_pins(design)
    return _named(design, paths)


def read_result(path: Path, design: DefDesign) -> tuple[Placement, Differences]:
    """Where a DEF puts the design's cells, and how else it differs from the design."""
    return compare(_open(path), design)


def _tell_of_stray_pins(design: DefDesign) -> None:
    if len(strays := stray_pins(design, design.given.xy)):
        cause = f"placed pins stay, although these are not where it asks: {names.listed(strays)}"
        notify(f"{design.source.pin_rules.sources[0]}: {cause}.")


def _refuse_broken_routes(design: DefDesign, ports: Ports) -> None:
    """A fixed route of the floorplan is right only for the pins that it was made for."""
    source = design.source
    file = source.file
    section = source.file.section("nets")
    routed = wires.fixed_in_nets(file) & (section.head_end > section.first + 2)
    if routed.any():
        differing = changed_nets(file, design, contents.read_components(file), ports)
        changed = names.match(section.names, differing) != NONE
        gone = ~np.isin(np.arange(len(section)), source.net_record) & ~section.has("use", *contents.SUPPLIES)
        cause = "net {} has a fixed route, but other pins in the netlist; remove the route, or mend the netlist"
        file.refuse(routed & (changed | gone), section.first + 1, cause)
