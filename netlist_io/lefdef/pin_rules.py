"""Constraints on IO pins, from a script in OpenROAD's commands. Lengths are in microns."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from netlist_io import names
from netlist_io.arrays import Integers, Mask, Names, Points
from netlist_io.design import NONE
from netlist_io.layers import Layer
from netlist_io.netlist import INOUT, INPUT, OUTPUT
from netlist_io.notices import notify
from netlist_io.sdc.options import Options, real, takes
from netlist_io.sdc.tcl import make_interpreter
from netlist_io.sdc.tcl.parser import Place
from netlist_io.sdc.tcl.patterns import glob
from netlist_io.sdc.tcl.values import TclError, Value, make_list, shown, split_list
from netlist_io.tcl_commands import install

SIDES = ("bottom", "right", "top", "left")  # anticlockwise
_DIRECTIONS = {"input": INPUT, "output": OUTPUT, "inout": INOUT, "feedthru": INOUT}
_END = r"(\*|-?(?:[0-9]{1,12}\.?[0-9]*|\.[0-9]+))"
_INTERVAL = re.compile(rf"({'|'.join(SIDES)}):(?:\*|{_END}-{_END})", re.IGNORECASE)


class Interval(NamedTuple):
    side: int
    low: float = -math.inf
    high: float = math.inf

    def __str__(self) -> str:
        ends = "-".join("*" if math.isinf(end) else f"{end:g}" for end in self[1:])
        return f"{SIDES[self.side]}:{'*' if ends == '*-*' else ends}"

    def holds(self, side: Integers | int, xy: Points) -> Mask:
        """Of points on those sides of the die."""
        along = xy[:, self.side % 2]
        return (side == self.side) & (along >= self.low - 1e-9) & (along <= self.high + 1e-9)

    @property
    def opposite(self) -> Interval:
        return self._replace(side=(self.side + 2) % 4)


class Group(NamedTuple):
    ports: list[int]
    ordered: bool


@dataclass
class PinRules:
    """Ports are numbered as in the design."""

    interval: dict[int, Interval] = field(default_factory=dict)
    layer: dict[int, Layer] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)
    pairs: list[tuple[int, int]] = field(default_factory=list)  # that face each other across the die
    excluded: list[Interval] = field(default_factory=list)
    usual_layers: dict[bool, Layer] = field(default_factory=dict)  # by whether they are vertical
    distance: float | None = None  # the least between pins
    distance_in_tracks: bool = False
    corner: float = 0.0  # the least between a pin and a corner
    origin: dict[int, Place] = field(default_factory=dict)  # of each port's last constraint
    sources: tuple[Path, ...] = ()

    def broken_by(self, side: Integers, xy: Points) -> Mask:
        """Which ports at those places are outside their interval, out of order, or not facing their twin."""
        broken = np.zeros(len(xy), bool)
        for interval in set(self.interval.values()):
            ports = [port for port, own in self.interval.items() if own == interval]
            broken[ports] |= ~interval.holds(side[ports], xy[ports])
        for interval in self.excluded:
            broken |= interval.holds(side, xy)
        along = xy[np.arange(len(xy)), side % 2]
        for ports, ordered in self.groups:
            broken[ports] |= bool(np.ptp(side[ports])) or (ordered and (np.diff(along[ports]) < 0).any())
        for a, b in self.pairs:
            broken[[a, b]] |= abs(side[a] - side[b]) != 2 or abs(along[a] - along[b]) > 1e-3
        return broken & ~np.isnan(along)


def read_pin_rules(path: Path, port_names: Names, direction: Integers, layers: list[Layer]) -> PinRules:
    commands = _Commands(port_names, direction, layers)
    install(commands.tcl, commands)
    commands.tcl.run_file(path)
    if commands.unmatched:
        file, line = next(iter(commands.unmatched.values()))
        notify(f"{file}:{line}: these match no signal pin of the design: {names.listed(commands.unmatched)}.")
    commands.rules.sources = tuple(commands.tcl.sources)
    return commands.rules


def _interval(text: Value) -> Interval:
    if not (found := _INTERVAL.fullmatch(str(text))):
        raise TclError(f"the region is {shown(text)}; write a side and microns, as in left:* or top:10-25.5")
    low, high = (way * math.inf if end in (None, "*") else float(end) for way, end in ((-1, found[2]), (1, found[3])))
    if low > high:
        raise TclError(f"the region {shown(text)} ends before it starts; exchange its ends")
    return Interval(SIDES.index(found[1].lower()), low, high)


class _Commands:
    def __init__(self, port_names: Names, direction: Integers, layers: list[Layer]) -> None:
        self.tcl = make_interpreter()
        self.rules = PinRules()
        self.unmatched: dict[str, Place] = {}
        self._names = names.plain(port_names)
        self._index = names.index_of(self._names)
        self._direction = direction
        self._layers = {layer.name: layer for layer in layers}
        # A pattern lists the bits of a bus by their numbers.
        self._order = sorted(range(len(port_names)), key=lambda port: _by_number(str(self._names[port])))

    def _ports(self, *lists: Value) -> list[int]:
        ports: list[int] = []
        for word in (word for each in lists for word in split_list(str(each))):
            plain = names.plain(np.array([word], object))[0] if word else word
            found = [self._index.get(word, self._index.get(plain, NONE))]
            if found == [NONE]:
                self.tcl.charge(len(self._order) // 16)
                matches = glob(plain, classes=False).fullmatch
                found = [k for k in self._order if matches(self._names[k]) or self._names[k].startswith(plain + "[")]
            if not found:
                self.unmatched.setdefault(word, self.tcl.place)
            ports += found
        return list(dict.fromkeys(ports))

    def _facing(self, direction: str) -> list[int]:
        if direction.lower() not in _DIRECTIONS:
            raise TclError(f"the direction is {shown(direction)}; choose one of {', '.join(_DIRECTIONS)}")
        return [port for port in self._order if self._direction[port] == _DIRECTIONS[direction.lower()]]

    def _layer(self, name: str) -> Layer:
        if name not in self._layers:
            raise TclError(f"{shown(name)} is no routing layer; choose one of {', '.join(self._layers) or 'a LEF'}")
        return self._layers[name]

    def _group(self, ports: list[int], ordered: bool) -> None:
        if again := set(ports) & {port for group in self.rules.groups for port in group.ports}:
            raise TclError(f"pin {shown(self._names[min(again)])} is in a group already; leave it out of one")
        self.tcl.charge(len(self.rules.groups))
        self.rules.groups += [Group(ports, ordered)] * bool(ports)
        self.rules.origin |= dict.fromkeys(ports, self.tcl.place)

    @takes("-quiet")
    def get_ports(self, _: Options, *patterns: Value) -> str:
        return make_list(self._names[self._ports(*patterns or ["*"])])

    @takes()
    def all_inputs(self, _: Options) -> str:
        return make_list(self._names[self._facing("input")])

    @takes()
    def all_outputs(self, _: Options) -> str:
        return make_list(self._names[self._facing("output")])

    @takes("-region= -pin_names= -direction= -group -order -mirrored_pins= -layer=")
    def set_io_pin_constraint(self, options: Options) -> None:
        rules = self.rules
        chosen = options.at_most_one("-pin_names", "-direction", "-mirrored_pins")
        if not chosen:
            raise TclError("set_io_pin_constraint names no pins; add -pin_names, -direction or -mirrored_pins")
        if chosen != "-mirrored_pins" and not any(each in options for each in ("-region", "-group", "-layer")):
            raise TclError("set_io_pin_constraint asks nothing of its pins; add -region, -group or -layer")
        if "-order" in options and "-group" not in options:
            raise TclError("-order goes with -group; add it")
        ports = self._facing(options.text(chosen)) if chosen == "-direction" else self._ports(*options.all(chosen))
        if "-layer" in options:
            rules.layer |= dict.fromkeys(ports, self._layer(options.text("-layer")))
        rules.origin |= dict.fromkeys(ports, self.tcl.place)
        if chosen == "-mirrored_pins":
            if len(ports) % 2 or self.unmatched.get(next(reversed(self.unmatched), "")) == self.tcl.place:
                raise TclError("-mirrored_pins takes pairs of the design's pins; correct the list")
            if again := set(ports) & {port for pair in rules.pairs for port in pair}:
                raise TclError(f"pin {shown(self._names[min(again)])} is mirrored already; leave it out of one pair")
            rules.pairs += zip(ports[::2], ports[1::2], strict=True)
            ports = ports[::2]
        if "-region" in options:
            rules.interval |= dict.fromkeys(ports, _interval(options["-region"]))
        if "-group" in options:
            self._group(ports, "-order" in options)

    @takes()
    def clear_io_pin_constraints(self, _: Options) -> None:
        for each in (self.rules.interval, self.rules.layer, self.rules.groups, self.rules.pairs):
            each.clear()

    @takes("-region=")
    def exclude_io_pin_region(self, options: Options) -> None:
        self.rules.excluded += map(_interval, options.all("-region") or [options["-region"]])

    @takes("-hor_layers= -ver_layers= -min_distance= -min_distance_in_tracks -corner_avoidance= -exclude= -group_pins=")
    def place_pins(self, options: Options) -> None:
        rules = self.rules
        for vertical, option in enumerate(("-hor_layers", "-ver_layers")):
            if layers := [self._layer(name) for name in split_list(options.text(option))]:
                if layers[0].vertical != vertical:
                    raise TclError(f"{option} has {shown(layers[0].name)}, which runs the other way; choose another")
                if len(layers) > 1:
                    notify("{}:{}: of {}, only {} is used.".format(*self.tcl.place, option, layers[0].name))
                rules.usual_layers[bool(vertical)] = layers[0]
        if "-min_distance" in options:
            rules.distance = real(options["-min_distance"], "-min_distance", 0) or None
            rules.distance_in_tracks = "-min_distance_in_tracks" in options
        if "-corner_avoidance" in options:
            rules.corner = real(options["-corner_avoidance"], "-corner_avoidance", 0)
        rules.excluded += map(_interval, options.all("-exclude"))
        for listed in options.all("-group_pins"):
            self._group(self._ports(listed), False)


def _by_number(name: str) -> tuple[str, int]:
    bus, _, bit = name.rpartition("[")
    return (bus, int(bit[:-1])) if bit[:-1].isdecimal() and len(bit) < 18 else (name, 0)
