"""Sorting unplaced IO pins by the slots that they may take."""

import math
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Indices, Names
from netlist_io.design import NONE
from netlist_io.errors import InputError
from netlist_io.layers import Layer
from netlist_io.lefdef.contents import Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library
from netlist_io.lefdef.pin_rules import Group, Interval, PinRules
from netlist_io.slots import Run


class Kind(NamedTuple):
    """Pins that can take each other's slots."""

    layers: tuple[Layer | None, Layer | None]  # on the horizontal edges, and on the vertical ones
    half: tuple[float, ...] | None  # half their width and depth, if the floorplan gives them
    interval: Interval | None


class _Wants(NamedTuple):
    layer: str | None = None
    half: tuple[float, ...] | None = None
    interval: Interval | None = None

    @property
    def mirrored(self) -> _Wants:
        return self._replace(interval=self.interval and self.interval.opposite)


def kinds_of(
    file: DefFile, library: Library, ports: Ports, rules: PinRules, loose: Indices, records: Indices, port_names: Names
) -> tuple[list[Kind], Indices]:
    """The kinds, from the most restricted on, and that of each of the `loose` ports, which have those `records`."""
    wants = dict(zip(loose.tolist(), _shapes(file, library, ports, records), strict=True))

    def joined(port: int, first: _Wants, second: _Wants) -> _Wants:
        for what, a, b in zip(("layers", "sizes", "regions"), first, second, strict=True):
            if a and b and a != b:
                cause = f"pin {port_names[port]!r} is given two {what}, by the floorplan, its group or its twin"
                raise InputError(f"{cause}; keep one", *rules.origin[port])
        return _Wants(first.layer or second.layer, first.half or second.half, first.interval or second.interval)

    for port in rules.origin.keys() & wants.keys():
        layer = rules.layer[port].name if port in rules.layer else None
        wants[port] = joined(port, wants[port], _Wants(layer, None, rules.interval.get(port)))
    for run in runs_of(rules, loose, port_names):
        twins = loose[run.twins[run.twins != NONE]]
        common = _Wants()
        for port in loose[run.pins]:
            common = joined(port, common, wants[port])
        for port in twins:
            common = joined(port, common, wants[port].mirrored)
        wants |= dict.fromkeys(loose[run.pins].tolist(), common) | dict.fromkeys(twins.tolist(), common.mirrored)
    ordered = sorted(dict.fromkeys(wants.values()), key=_freedom)
    number = {each: k for k, each in enumerate(ordered)}
    return [_kind(each, library, rules) for each in ordered], np.array([number[each] for each in wants.values()])


def _freedom(wants: _Wants) -> tuple[bool, float, bool]:
    return not wants.interval, wants.interval.high - wants.interval.low if wants.interval else math.inf, not wants.layer


def _kind(wants: _Wants, library: Library, rules: PinRules) -> Kind:
    if wants.layer:
        layer = library.layers[wants.layer]
        return Kind((layer, None) if layer.vertical else (None, layer), wants.half, wants.interval)
    # For horizontal edges the lowest vertical layer above the cells' own; for the others the next horizontal one.
    layers = library.routing_layers
    vertical = next((layer for layer in layers[1:] if layer.vertical), layers[-1])
    position = layers.index(vertical)
    horizontal = next((layer for layer in layers[position:] + layers[position::-1] if not layer.vertical), vertical)
    return Kind(
        (rules.usual_layers.get(True, vertical), rules.usual_layers.get(False, horizontal)), None, wants.interval
    )


def _shapes(file: DefFile, library: Library, ports: Ports, records: Indices) -> list[_Wants]:
    """What the floorplan gives each pin."""
    section = file.section("pins")
    shaped = np.flatnonzero(np.append(ports.layer, "")[records] != "")
    record = records[shaped]
    name = section.first[record] + 1
    unknown = ~np.isin(ports.layer[record], [layer.name for layer in library.routing_layers])
    file.refuse(unknown, name, "pin {} is on no routing layer of the LEFs; correct its layer")
    several = np.bincount(section.option_record[section.options("port")], minlength=len(section)) > 1
    file.refuse(several[record], name, "pin {} has several ports and no place; place it, or leave it one port")
    rectangle = np.rint(ports.rectangle[record] * file.units)
    halves = np.ceil(np.sort(rectangle[:, 2:] - rectangle[:, :2]) / 2) / file.units
    wants = [_Wants()] * len(records)
    for pin, layer, half in zip(shaped, ports.layer[record], halves.tolist(), strict=True):
        wants[pin] = _Wants(layer, tuple(half) if all(half) else None)
    return wants


def runs_of(rules: PinRules, loose: Indices, port_names: Names) -> tuple[Run, ...]:
    """The groups and mirrored pairs among the `loose` ports, from the longest on."""
    position = {port: k for k, port in enumerate(loose.tolist())}
    groups = [Group([port for port in ports if port in position], ordered) for ports, ordered in rules.groups]
    grouped = {port for group in groups for port in group.ports}
    twin = {}
    for a, b in rules.pairs:
        if a in grouped and b in grouped:
            cause = f"the mirrored pins {port_names[a]!r} and {port_names[b]!r} are both in groups"
            raise InputError(f"{cause}; group only one side, and the other will follow", *rules.origin[b])
        if a in position and b in position:
            leader, follower = (b, a) if b in grouped else (a, b)
            twin[leader] = position[follower]
            groups += [Group([leader], False)] * (leader not in grouped)
    return tuple(
        Run(np.array([position[port] for port in ports]), ordered, np.array([twin.get(port, NONE) for port in ports]))
        for ports, ordered in sorted(groups, key=lambda group: -len(group.ports))
        if ports
    )
