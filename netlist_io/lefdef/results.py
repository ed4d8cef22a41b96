"""Reading a DEF result: where it puts a design's cells, and how its netlist differs from the design's."""

import numpy as np

from netlist_io import names
from netlist_io.arrays import Indices, Mask, Names, Points
from netlist_io.design import FIRST_SIDEWAYS, NONE, Placement
from netlist_io.geometry import overlaps
from netlist_io.lefdef import contents
from netlist_io.lefdef.boundary import nearest_sides, outline
from netlist_io.lefdef.contents import Components, Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Master, Pin
from netlist_io.lefdef.source import DefDesign
from netlist_io.netlist import Netlist

Differences = dict[str, Names]  # the kind of each, and the names of the cells or nets that have it


def compare(file: DefFile, design: DefDesign) -> tuple[Placement, Differences]:
    """Cells that the result leaves out have no place. It may add ties, taps, decaps and fillers."""
    source = design.source
    components = contents.read_components(file)
    ports = contents.read_ports(file)
    cell = names.match(components.names, design.cell_names[: source.instances])
    known = cell != NONE
    xy = np.full((design.cells, 2), np.nan)
    orientation = np.zeros(design.cells, np.uint8)
    xy[cell[known]] = components.placement.xy[known]
    orientation[cell[known]] = components.placement.orientation[known]
    port = names.match(design.cell_names[source.instances :], ports.names)
    xy[source.instances :] = np.vstack([ports.xy, [np.nan, np.nan]])[port]

    masters = [source.library.masters.get(name) for name in components.types]
    may_be_added = np.array([bool(m and (m.is_tie or not m.has_signals)) for m in masters], bool)[components.type]
    added = ~known & may_be_added
    changed = np.array(components.types, object)[components.type[known]] != design.instance_masters[cell[known]]
    return Placement(xy, orientation), {
        "missing_cell": np.append(
            design.cell_names[source.instances :][port == NONE],
            components.names[added & np.isnan(components.placement.xy[:, 0])],
        ),
        "unknown_cell": components.names[~known & ~added],
        "master_changed": components.names[known][changed],
        "net_changed": np.unique(changed_nets(file, design, components, ports)),
        "overlap": components.names[_overlapping(components, masters, added)],
        "pin_constraint": stray_pins(design, xy),
    }


def stray_pins(design: DefDesign, xy: Points) -> Names:
    """The IO pins that break their constraints, with all cells at those places."""
    source = design.source
    ports = xy[source.instances :]
    if not source.pin_rules.sources:
        return design.cell_names[:0]
    broken = source.pin_rules.broken_by(nearest_sides(outline(source.file, design.core), ports), ports)
    return design.cell_names[source.instances :][broken]


def _overlapping(components: Components, masters: list[Master | None], added: Mask) -> Indices:
    """The added components that lie on another."""
    size = np.array([(m.width, m.height) if m and m.kind[0] not in ("COVER", "RING") else (0, 0) for m in masters])
    size = size.reshape(-1, 2)[components.type]
    xy = components.placement.xy
    size = np.where(components.placement.orientation[:, None] >= FIRST_SIDEWAYS, size[:, ::-1], size)
    boxes = np.hstack([xy, xy + size])
    placed = np.flatnonzero(~np.isnan(xy[:, 0]))
    suspects = placed[added[placed]]
    suspect, other = overlaps(boxes[suspects], boxes[placed], most=2)
    return np.unique(suspects[suspect[suspects[suspect] != placed[other]]])


def changed_nets(file: DefFile, design: DefDesign, components: Components, ports: Ports) -> Names:
    """The names of the nets that join other pins in the file than in the design. A net may be renamed.

    The pins of a constant may be shared out among tie cells and supply nets of its level.
    """
    source = design.source
    theirs = contents.read_netlist(file, components, ports, source.library)
    masters = [source.library.masters.get(name, Master(name)) for name in theirs.types]
    pins = [masters[each.type].pin_for(each) or Pin(str(each.port)) for each in theirs.terminals]
    their_net, strangers = _nets_of_pins(theirs, pins, design)
    nets = len(theirs.net_names)

    use = np.append(np.select([theirs.constant & theirs.high, theirs.constant], ["POWER", "GROUND"], ""), "").astype(
        object
    )
    is_constant = use != ""
    tie_use = np.array([masters[t.type].tie_use(pin) for t, pin in zip(theirs.terminals, pins, strict=True)], object)
    ties = np.flatnonzero(np.array([master.is_tie for master in masters], bool)[theirs.cell_type][theirs.pin_cell])
    ties = ties[~np.array([pin.supply for pin in pins], bool)[theirs.pin_terminal[ties]]]
    use[theirs.pin_net[ties]] = tie_use[theirs.pin_terminal[ties]]
    is_constant[theirs.pin_net[ties]] = True

    # Each of the design's nets must lie on one of the file's, and have it to itself.
    owner = np.full(nets + 1, NONE)
    owner[their_net] = design.pin_net
    owner[strangers] = NONE
    wrong = (their_net != their_net[design.net_start[design.pin_net]]) | (owner[their_net] != design.pin_net)
    wrong = np.where(their_net == NONE, np.diff(design.net_start)[design.pin_net] > 1, wrong)

    needed = design.net_use[design.pin_net]
    constants = np.flatnonzero(needed != "")
    on = their_net[constants]
    needed = needed[constants]
    high, low = (np.bincount(on % (nets + 1), needed == each, nets + 1) > 0 for each in ("POWER", "GROUND"))
    tied = is_constant[on] & np.where(use[on] == "", ~(high & low)[on], use[on] == needed)
    same_name = names.match(theirs.net_names, np.asarray(design.net_names))
    unchanged = ~wrong[constants] & (np.append(same_name, NONE)[on] == design.pin_net[constants])
    as_given = unchanged & (not source.from_verilog)
    wrong[constants] = ~(tied | as_given | _on_special_nets(file, design, constants))

    # Pins that the design leaves open may be tied, but not joined.
    joined = (np.bincount(strangers, minlength=nets) > 1) & ~is_constant[:nets]
    return np.append(np.asarray(design.net_names)[design.pin_net[wrong]], theirs.net_names[joined])


def _nets_of_pins(theirs: Netlist, pins: list[Pin], design: DefDesign) -> tuple[Indices, Indices]:
    """The file's net of each of the design's pins, or NONE; and its net of each signal pin that the design lacks."""
    source = design.source
    number = names.index_of(np.array([pin.name for pin in pins], object))
    stride = len(pins) + 2  # A key is a cell and a pin's number. The last two are for unknown pins and for ports.
    signal = np.flatnonzero(~np.array([pin.supply for pin in pins], bool)[theirs.pin_terminal])
    cell = names.match(theirs.cell_names, design.cell_names[: source.instances]).astype(np.int64)
    terminal = np.array([number[pin.name] for pin in pins], int)[theirs.pin_terminal[signal]]
    port = names.match(theirs.port_names, design.cell_names[source.instances :]).astype(np.int64)
    wired = (port != NONE) & (theirs.port_net != NONE)
    keys = np.append(
        cell[theirs.pin_cell[signal]] * stride + terminal, (source.instances + port[wired] + 1) * stride - 1
    )
    net = np.append(theirs.pin_net[signal], theirs.port_net[wired])

    own = names.look_up(design.pin_names, number)
    own = np.select([design.pin_cell >= source.instances, own == NONE], [stride - 1, stride - 2], own)
    wanted = design.pin_cell.astype(np.int64) * stride + own
    # A faulty DEF may have a pin on several nets. Its uses are paired in their order.
    order = np.lexsort((net, keys))
    by_key = np.argsort(wanted, kind="stable")
    repeat = np.empty(len(wanted), int)
    repeat[by_key] = np.arange(len(wanted)) - np.searchsorted(wanted[by_key], wanted[by_key])
    at = np.minimum(np.searchsorted(keys[order], wanted) + repeat, len(keys))
    found = np.append(keys[order], NONE)[at] == wanted
    return np.where(found, np.append(net[order], NONE)[at], NONE), net[~np.isin(keys, wanted)]


def _on_special_nets(file: DefFile, design: DefDesign, pins: Indices) -> Mask:
    """Which of those pins SPECIALNETS puts on a supply of their level."""
    section = file.section("specialnets")
    found = np.zeros(len(pins), bool)
    for use in ("POWER", "GROUND"):
        needs = np.flatnonzero(design.net_use[design.pin_net[pins]] == use)
        cell_names = design.cell_names[design.pin_cell[pins[needs]]]
        pin_names = design.pin_names[pins[needs]]
        found[needs] = contents.listed_in_special_nets(file, section.has("use", use.lower()), cell_names, pin_names)
    return found
