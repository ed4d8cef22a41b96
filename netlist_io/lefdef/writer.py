"""Write a placement as DEF: the input, with only what the placement changes replaced."""

from pathlib import Path

import numpy as np

from netlist_io import columns, files, names
from netlist_io.design import NONE, ORIENTATIONS, Array, Design, Placement
from netlist_io.errors import OutputError
from netlist_io.geometry import ragged_range
from netlist_io.lefdef import contents
from netlist_io.lefdef.boundary import Slots
from netlist_io.lefdef.deffile import PLACED
from netlist_io.lefdef.fill import Fillers, fill
from netlist_io.lefdef.source import DefSource
from netlist_io.lefdef.splice import Splice
from netlist_io.netlist import DIRECTIONS

_WIRING = ("routed", "noshield", "subnet")
_FIXED_WIRING = ("fixed", "cover")
_PINS_PER_LINE = 6
_RECORD_END = "\x1e"  # A control character, so no name holds it.


def real_source(design: Design, path: Path) -> DefSource:
    """The design's source, if it has the library that DEF and Tcl need."""
    if design.lefdef is None:
        raise OutputError(f"{path}: a Bookshelf design has no library to write this format with; use --out pl")
    if design.lefdef.abstract:
        raise OutputError(f"{path}: this format needs real cell sizes; give the libraries with --lef, or use --out pl")
    return design.lefdef


def slots_taken(design: Design, source: DefSource, placement: Placement) -> Slots:
    """The slot of each loose pin."""
    if source.slots is None:
        return Slots(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0, object))
    xy, keys = placement.xy[design.loose_pins], source.slots.xy @ [1, 1j]
    order = np.argsort(keys)
    slot = order.take(np.searchsorted(keys[order], xy @ [1, 1j]), mode="clip")
    return Slots(xy, source.slots.half[slot], source.slots.layer[slot])


def write_def(path: Path, design: Design, placement: Placement, *, with_fillers: bool = False) -> None:
    source = real_source(design, path)
    writer = _Writer(design, source, placement)
    writer.components(fill(design, source, placement) if with_fillers else Fillers.none())
    writer.pins()
    if source.from_verilog:
        writer.new_nets()
    else:
        writer.drop_routing()
    writer.drop_special_stubs()
    files.write_atomically(path, writer.splice.result(), design.sources)


class _Writer:
    def __init__(self, design: Design, source: DefSource, placement: Placement) -> None:
        self.design, self.source, self.placement = design, source, placement
        self.file, self.splice = source.file, Splice(source.file)
        changing = ~design.fixed
        changing[design.loose_pins] = True
        self.changed_nets = np.bincount(design.pin_net, changing[design.pin_cell], design.nets) > 0
        self.net_names = np.asarray(design.net_names)

    def _points(self, xy: Array) -> Array:
        return columns.lines("(", *np.rint(xy * self.file.units).T, ")")

    def _places(self, xy: Array, orientation: Array) -> Array:
        return self._points(xy) + " " + np.array(ORIENTATIONS, object)[orientation]

    def _remove_options(self, name: str, records: Array, *keywords: str) -> None:
        section = self.file.section(name)
        options = section.options(*keywords)
        options = options[np.isin(section.option_record[options], records)]
        self.splice.remove(section.option[options] - 1, section.option_end[options] - 1)

    def components(self, fillers: Fillers) -> None:
        file, source, section = self.file, self.source, self.file.section("components")
        master = np.array([master.name for master in source.masters], object)[source.cell_master]
        listed = np.flatnonzero(source.cell_record != NONE)
        token = section.first[source.cell_record[listed]] + 2
        resized = names.plain(file.text(token)) != master[listed] if source.from_verilog else np.zeros(len(token), bool)
        self.splice.replace(token[resized], token[resized], master[listed[resized]])

        moved = np.flatnonzero(~self.design.fixed[: source.instances])
        record, place = (
            source.cell_record[moved],
            self._places(self.placement.xy[moved], self.placement.orientation[moved]),
        )
        status = np.append(section.find("placed"), NONE)[record]
        self.splice.replace(status[status != NONE] + 1, status[status != NONE] + 5, place[status != NONE])
        bare = (record != NONE) & (status == NONE)
        self._remove_options("components", record[bare], "unplaced")
        self.splice.append(section.head_end[record[bare]] - 1, "+ PLACED " + place[bare])

        new = record == NONE
        added = columns.lines(
            "    -",
            np.concatenate([self.design.cell_names[moved[new]], fillers.names]),
            np.concatenate([master[moved[new]], fillers.masters + " + SOURCE DIST"]),
            "+ PLACED",
            np.concatenate([place[new], self._places(fillers.xy, fillers.orientation)]),
            ";",
        )
        removed = ~np.isin(np.arange(len(section)), source.cell_record)
        self.splice.change_records("components", removed, added)
        if removed.any():
            self._forget(section.names[removed])

    def _forget(self, gone: Array) -> None:
        """Take removed components out of nets and groups."""
        index = names.index_of(gone)
        for name in ("nets", "specialnets"):
            brackets, _ = contents.connections(self.file, name)
            brackets = brackets[self.file.look_up(brackets + 1, index) != NONE]
            self.splice.remove(brackets, brackets + np.where(self.file.spell(brackets + 3, ")"), 3, 5))
        members, _ = self.file.section("groups").body(2)
        members = members[self.file.look_up(members, index) != NONE]
        self.splice.remove(members, members)

    def pins(self) -> None:
        design, source, section = self.design, self.source, self.file.section("pins")
        port_names, net_names = design.cell_names[source.instances :], design.cell_names[source.instances :].copy()
        wired = np.flatnonzero(design.pin_cell >= source.instances)
        net_names[design.pin_cell[wired] - source.instances] = self.net_names[design.pin_net[wired]]
        if source.from_verilog:
            port = design.pin_cell[wired] - source.instances
            token = np.append(section.find("net"), NONE)[source.port_record[port]]
            self.splice.replace(token[token != NONE] + 1, token[token != NONE] + 1, net_names[port[token != NONE]])
        slots, loose = slots_taken(design, source, self.placement), design.loose_pins - source.instances
        shape = columns.lines("+ LAYER", slots.layer, self._points(-slots.half), self._points(slots.half))
        shape += " + PLACED " + self._points(slots.xy) + " N"
        record = source.port_record[loose]
        old, new = record != NONE, loose[record == NONE]
        self._remove_options("pins", record[old], "port", "layer", "polygon", "via", "unplaced", *PLACED)
        self.splice.replace(section.last[record[old]], section.last[record[old]], shape[old] + " ;")
        direction = np.array(DIRECTIONS, object)[source.port_direction[new]]
        heads = columns.lines(
            "    -", port_names[new], "+ NET", net_names[new], "+ DIRECTION", direction, "+ USE SIGNAL"
        )
        self.splice.change_records("pins", np.zeros(len(section), bool), heads + "\n      " + shape[~old] + " ;")

    def drop_routing(self) -> None:
        """Any cell may now lie under a routed wire. Fixed wires stay where none of their net's cells has moved."""
        self._remove_options("nets", np.arange(self.design.nets), *_WIRING)
        self._remove_options("nets", np.flatnonzero(self.changed_nets), *_FIXED_WIRING)

    def new_nets(self) -> None:
        """The netlist's nets in place of the floorplan's. One of the same name hands on its options."""
        design, source, file, section = self.design, self.source, self.file, self.file.section("nets")
        nets, degree = np.flatnonzero(np.diff(design.net_start)), np.diff(design.net_start)
        owner = np.where(design.pin_cell >= source.instances, "PIN", design.cell_names[design.pin_cell])
        pins = columns.lines(" (", owner, source.pin_names, ")")
        wrapped = ragged_range(degree)[1] % _PINS_PER_LINE == 0  # qrouter misses a name that is on a net's last line.
        pins[wrapped] = "\n     " + pins[wrapped]
        options = np.flatnonzero(~file.spell(section.option, "vpin", *_WIRING, *_FIXED_WIRING))
        option, k = ragged_range(section.option_end[options] - section.option[options] + 1)
        kept = np.full(len(section) + 1, "", object)
        np.add.at(
            kept, section.option_record[options[option]], " " + file.text(section.option[options[option]] - 1 + k)
        )
        pins[design.net_start[nets + 1] - 1] += kept[source.net_record[nets]] + " ;" + _RECORD_END
        pins[design.net_start[nets]] = "    - " + self.net_names[nets] + pins[design.net_start[nets]]
        supply = section.has("use", *contents.SUPPLIES) & ~np.isin(np.arange(len(section)), source.net_record[nets])
        self.splice.change_records("nets", ~supply, np.array("".join(pins).split(_RECORD_END)[:-1], object))

    def drop_special_stubs(self) -> None:
        """A router may list pieces of signal wires among the special nets. A supply shows by its use or its shapes."""
        section, nets = self.file.section("specialnets"), self.file.section("nets")
        signal = ~section.has("use", *contents.SUPPLIES) & (section.find("shape", *_FIXED_WIRING) == NONE)
        if signal.any():
            rerouted = nets.names if self.source.from_verilog else nets.names[self.changed_nets]
            stale = signal & (names.match(section.names, rerouted) != NONE)
            self.splice.change_records("specialnets", stale, np.zeros(0, object))
