"""Putting a netlist, its library and its floorplan together as a `Design`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from netlist_io import names
from netlist_io.arrays import AnyArray, Floats, Indices, Integers, Mask, Names, Points
from netlist_io.design import HARD, NONE, SOFT, TOLERANCE, CellLibrary, Constraints, Placement
from netlist_io.geometry import starts
from netlist_io.lefdef import areas, contents, floorplan, instances, wires
from netlist_io.lefdef.boundary import Boundary
from netlist_io.lefdef.contents import Components, Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.instances import Instances, by_record
from netlist_io.lefdef.library import Library, Pin
from netlist_io.lefdef.metal import read_metal
from netlist_io.lefdef.pin_rules import PinRules, read_pin_rules
from netlist_io.lefdef.rows import RowPlan, read_rows
from netlist_io.lefdef.source import DefDesign, DefSource, Supplies
from netlist_io.netlist import INPUT, Netlist
from netlist_io.notices import notify
from netlist_io.sites import free_segments


@dataclass(frozen=True)
class _Ports:
    names: Names
    record: Indices
    net: Indices
    direction: Integers
    xy: Points

    def __getitem__(self, index: Mask) -> _Ports:
        return _Ports(*(column[index] for column in vars(self).values()))


def _ports(netlist: Netlist, ports: Ports, file: DefFile, from_verilog: bool) -> tuple[_Ports, Netlist]:
    """The netlist's ports and the floorplan's pins; and the netlist with those pins' nets."""
    record = names.match(netlist.port_names, ports.names) if from_verilog else np.arange(len(ports.names))
    extra = np.setdiff1d(np.arange(len(ports.names)), record)
    extra_net = names.match(ports.net_names[extra], netlist.net_names)
    alone = (extra_net == NONE) & ~ports.supply[extra]
    alone &= names.match(ports.net_names[extra], file.section("specialnets").names) == NONE
    new_nets, new_net = np.unique(ports.net_names[extra[alone]], return_inverse=True)
    extra_net[alone] = len(netlist.net_names) + new_net
    netlist = replace(
        netlist,
        net_names=np.append(netlist.net_names, new_nets),
        constant=np.pad(netlist.constant, (0, len(new_nets))),
        high=np.pad(netlist.high, (0, len(new_nets))),
    )
    record = np.concatenate([record, extra])
    net = np.concatenate([netlist.port_net, extra_net])
    port_names = np.concatenate([netlist.port_names, ports.names[extra]])
    port_names[record != NONE] = ports.names[record[record != NONE]]
    direction = np.concatenate([netlist.port_direction, ports.direction[extra]])
    return _Ports(port_names, record, net, direction, by_record(ports.xy, record, np.nan)), netlist


def _with_supply_nets(netlist: Netlist, pins: list[Pin], signal: Mask) -> tuple[Netlist, Mask]:
    """A net that feeds a supply pin is a constant for the signal pins on it. Also returns which nets do."""
    nets = len(netlist.net_names)
    is_power = np.array([pin.use == "POWER" for pin in pins], bool)[netlist.pin_terminal]
    feeds = np.bincount(netlist.pin_net, ~signal, nets) > 0
    high = np.where(netlist.constant, netlist.high, np.bincount(netlist.pin_net, is_power, nets) > 0)
    return replace(netlist, constant=netlist.constant | feeds, high=high), feeds


def _constraints(
    file: DefFile, library: Library, plan: RowPlan, cells: Instances, halo: Floats, ports: int
) -> Constraints:
    masters = cells.masters
    count = len(cells.names)
    single = [m for m in library.masters.values() if m.kind[0] == "CORE" and m.height == plan.sites[0].height]
    bottom_rail = next(filter(None, (master.rail(0) for master in single)), "GROUND")
    moving = np.isin(np.arange(len(masters)), cells.master[~cells.fixed])
    for master in (m for m, moves in zip(masters, moving, strict=True) if moves and m.site and m.kind[0] == "CORE"):
        library.site(master.site, repr(master.name))
    stances = np.array([plan.stance(master, library, bottom_rail) for master in masters], np.int8)
    for k in np.flatnonzero(moving & (stances == NONE).all(1))[:1]:
        cause = f"no row suits the site and rails of {masters[k].name!r}; add rows of its site"
        raise file.error(cause, file.statements("row")[0])
    stances, footing = np.unique(stances, axis=0, return_inverse=True)
    block = np.array([master.kind[0] == "BLOCK" for master in masters])
    symmetry = np.array([("Y" in master.symmetry, "X" in master.symmetry) for master in masters])
    resource = np.array([plan.resource_of(master) for master in masters], np.int32)
    block &= (
        np.array([master.height for master in masters]) > np.array([s.height for s in plan.sites])[resource] + TOLERANCE
    )
    symmetry[:, 0] &= block | np.array([site.mirrors for site in plan.sites])[resource]
    symmetry[:, 1] &= block
    regions, region = areas.read_regions(file, cells.names, cells.record)
    rules = Constraints.none(count + ports)
    for name, values in (
        ("resource", resource),
        ("footing", footing.ravel()),
        ("symmetry", symmetry),
        ("block", block),
        ("rotatable", block & np.array(["R90" in master.symmetry for master in masters])),
    ):
        getattr(rules, name)[:count] = values[cells.master]
    rules.region[:count] = np.where(cells.fixed, NONE, region)
    rules.halo[:count] = halo * ~cells.fixed[:, None]
    narrowest = min((master.width for master in library.masters.values() if master.is_physical_only), default=np.inf)
    one_site_gaps = narrowest <= plan.rows.pitch.max() + TOLERANCE or not library.paths
    return replace(rules, regions=regions, stances=stances, one_site_gaps=bool(one_site_gaps), strict_stances=True)


def _spelt_as_in_floorplan(netlist: Netlist, ports: _Ports, given: Ports, file: DefFile) -> tuple[Names, Indices]:
    """The names of the nets, and the record of each among the NETS."""
    net_names = netlist.net_names.copy()
    described = np.flatnonzero((ports.net != NONE) & (ports.record != NONE))[::-1]
    spelt = given.net_names[ports.record[described]]
    same = names.plain(spelt) == names.plain(net_names[ports.net[described]])
    net_names[ports.net[described[same]]] = spelt[same]
    record = names.match(net_names, file.section("nets").names)
    net_names[record != NONE] = file.section("nets").names[record[record != NONE]]
    return net_names, record


def assemble(
    netlist: Netlist,
    pins: list[Pin],
    library: Library,
    file: DefFile,
    components: Components,
    given_ports: Ports,
    utilization: float,
    aspect: float,
    *,
    from_verilog: bool,
    pin_file: Path | None = None,
) -> DefDesign:
    """`pins` is the LEF pin of each of the netlist's terminals."""
    signal = ~np.array([pin.supply for pin in pins], bool)[netlist.pin_terminal]
    record = names.match(netlist.cell_names, components.names) if from_verilog else np.arange(len(components.names))
    cells = instances.find_instances(netlist, signal, library, file, components, record)
    ports, netlist = _ports(netlist, given_ports, file, from_verilog)
    netlist, feeds_supplies = _with_supply_nets(netlist, pins, signal)
    is_supply = np.where(
        ports.record == NONE,
        by_record(feeds_supplies, ports.net, False),
        by_record(given_ports.supply, ports.record, False),
    )
    new_supply_ports = ports[is_supply & (ports.record == NONE)]
    ports = ports[~is_supply]

    pin_rules = (
        read_pin_rules(pin_file, ports.names, ports.direction, library.routing_layers) if pin_file else PinRules()
    )

    count = len(cells.names)
    masters = cells.masters
    made_rows = not len(file.statements("row"))
    made_die = made_rows and not len(areas.read_die(file))
    if made_rows:
        counts = np.bincount(cells.master, minlength=len(masters))
        needs = floorplan.Needs(masters, counts, len(ports.names), utilization, aspect)
        file = floorplan.with_rows(file, components, library, needs)
    plan = read_rows(file, library)
    cells = instances.with_blocks_in_cut_rows_fixed(cells, plan)
    halo = by_record(components.halo, cells.record, 0)
    rules = _constraints(file, library, plan, cells, halo, len(ports.names))
    kept_wires = wires.read_wires(file, library)

    terminal = netlist.pin_terminal[signal]
    pin_cell = cells.of_netlist[netlist.pin_cell[signal]]
    offset = np.array([masters[t.type].offset(pin) for t, pin in zip(netlist.terminals, pins, strict=True)])
    pin_names = np.array([pin.name for pin in pins], object)
    wired = np.flatnonzero(ports.net != NONE)
    pin_net = np.concatenate([ports.net[wired], netlist.pin_net[signal]])
    order = np.argsort(pin_net, kind="stable")
    np.bitwise_or.at(rules.pin_layers, pin_cell, wires.layer_bits(pins, library)[terminal])
    rules.pin_layers[rules.block] = 0  # The power grid is drawn around a block's pins, once it is placed.

    def by_net(of_ports: AnyArray, of_cells: AnyArray) -> AnyArray:
        return np.concatenate([of_ports, of_cells])[order]

    net_names = netlist.net_names
    net_record: Indices = np.arange(len(netlist.net_names))
    if from_verilog:
        net_names, net_record = _spelt_as_in_floorplan(netlist, ports, given_ports, file)
    supplied = ~signal & (np.diff(cells.of_netlist, prepend=NONE) > 0)[netlist.pin_cell]
    source = DefSource(
        file=file,
        library=library,
        plan=plan,
        masters=masters,
        cell_record=cells.record,
        has_halo=halo.sum(1) > 0,
        port_record=ports.record,
        port_direction=ports.direction,
        port_rectangle=by_record(given_ports.rectangle, ports.record, 0),
        pin_shapes=None,
        net_record=net_record,
        supplies=Supplies(
            cell=cells.of_netlist[netlist.pin_cell[supplied]],
            pin_names=pin_names[netlist.pin_terminal[supplied]],
            net=netlist.pin_net[supplied],
            port_names=new_supply_ports.names,
            port_net=new_supply_ports.net,
            port_direction=new_supply_ports.direction,
        ),
        filler_names=cells.filler_names,
        filler_master=cells.filler_master,
        from_verilog=from_verilog,
        made_rows=made_rows,
        pin_rules=pin_rules,
    )
    blockages, density = areas.read_blockages(file)
    design = DefDesign(
        name=netlist.name,
        cell_names=np.concatenate([cells.names, ports.names]),
        size=np.vstack([cells.size, np.zeros_like(ports.xy)]),
        fixed=np.pad(cells.fixed, (0, len(ports.names)), constant_values=True),
        blocking=np.pad(~cells.of_kind("COVER", "RING"), (0, len(ports.names))),
        given=Placement(np.vstack([cells.given.xy, ports.xy]), np.pad(cells.given.orientation, (0, len(ports.names)))),
        net_start=starts(np.bincount(pin_net, minlength=len(net_names))),
        # A constant is tied to the nearest rail or tie cell, so its pins need not be close.
        net_weight=by_record(contents.read_weights(file), net_record, 1) * ~netlist.constant,
        pin_cell=by_net(count + wired, pin_cell).astype(np.int32),
        pin_offset=by_net(np.zeros((len(wired), 2)), offset.reshape(-1, 2)[terminal]),
        pin_drives=by_net(ports.direction[wired] == INPUT, np.array([pin.drives for pin in pins], bool)[terminal]),
        rows=plan.rows,
        constraints=rules,
        blockages=blockages,
        blockage_density=density,
        straps=wires.straps_of(kept_wires),
        loose_pins=count + np.flatnonzero(np.isnan(ports.xy[:, 0])),
        made_floorplan=made_die,
        net_names=net_names,
        net_aliases=netlist.aliases,
        net_level=np.where(netlist.constant, netlist.high, NONE).astype(np.int8),
        pin_names=by_net(ports.names[wired], pin_names[terminal]),
        master_names=np.array([master.name for master in masters], object),
        cell_master=np.pad(cells.master, (0, len(ports.names)), constant_values=NONE),
        library=CellLibrary("lef" if library.paths else "abstract", tuple(library.masters)),
        layers=tuple(library.routing_layers),
        sources=(*library.paths, *pin_rules.sources),
        source=source,
    )
    design = replace(design, metal=read_metal(file, library, masters, kept_wires, design.core))
    if len(design.loose_pins):
        design = _with_slots(design, given_ports, kept_wires)
    instances.refuse_misfits(design, cells, file, components)
    haloed = np.flatnonzero(cells.fixed & halo.any(1))
    softness = np.where(components.soft_halo[cells.record[haloed]], SOFT, HARD)
    design = design.with_blockages(design.halo_boxes(design.given, haloed, halo[haloed]), softness)
    _exempt_from_straps(design, file)
    instances.mark_spares_and_decaps(design, cells)
    return design


def _exempt_from_straps(design: DefDesign, file: DefFile) -> None:
    """No placement keeps the rule for a cell that is wider than every gap between the straps."""
    pin_layers = design.constraints.pin_layers
    for layers in np.unique(pin_layers[~design.fixed]):
        if (barring := design.straps.layers & layers > 0).any():
            runs = free_segments(design.rows, np.vstack([design.obstacles, design.straps.boxes[barring]]))
            too_wide = design.size[:, 0] > (runs.sites * runs.pitch).max(initial=0) + TOLERANCE
            too_wide &= ~design.fixed & (pin_layers == layers)
            if too_wide.any():
                cause = "no gap between the low power straps is wide enough, so these cells must lie under one"
                notify(f"{file.path}: {cause}: {names.listed(design.cell_names[too_wide])}.")
                pin_layers[too_wide] = 0


def _with_slots(design: DefDesign, given_ports: Ports, kept_wires: wires.Wires) -> DefDesign:
    source = design.source
    solid = design.boxes(design.given)[design.fixed & design.blocking]
    macros = solid[solid[:, 3] - solid[:, 1] > design.rows.height.max() + TOLERANCE]
    boundary = Boundary(source.file, source.library, design.core, given_ports, kept_wires, macros, source.pin_rules)
    loose = design.loose_pins - source.instances
    slots, shapes = boundary.find_slots(loose, source.port_record[loose], design.cell_names[source.instances :])
    design = design.with_loose_pins_at(slots.xy[slots.first])
    return replace(design, slots=slots, source=replace(source, pin_shapes=shapes))
