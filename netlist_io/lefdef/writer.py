"""Write a placement as DEF: the input, with only what the placement changes replaced."""

from pathlib import Path

import numpy as np

from netlist_io import columns, files, names
from netlist_io.arrays import Indices, Integers, Mask, Names, Points
from netlist_io.design import FIRST_SIDEWAYS, NONE, ORIENTATIONS, Placement
from netlist_io.lefdef import contents, net_writer
from netlist_io.lefdef.added import Added
from netlist_io.lefdef.boundary import PinShapes
from netlist_io.lefdef.cutting import cut_rows
from netlist_io.lefdef.deffile import PLACED
from netlist_io.lefdef.fill import fill
from netlist_io.lefdef.losses import tell_of_losses
from netlist_io.lefdef.source import DefDesign
from netlist_io.lefdef.splice import Splice
from netlist_io.netlist import DIRECTIONS


def loose_pin_shapes(design: DefDesign, placement: Placement) -> PinShapes:
    """The shape on the slot of each loose pin."""
    source = design.source
    if source.pin_shapes is None:
        return PinShapes(np.zeros((0, 2)), np.zeros(0, object))
    slot = np.zeros(len(design.loose_pins), int)
    for kind in np.unique(design.slots.wanted):
        pins = np.flatnonzero(design.slots.wanted == kind)
        ring = np.flatnonzero(design.slots.kind == kind)
        keys = design.slots.xy[ring] @ [1, 1j]
        order = np.argsort(keys)
        wanted = placement.xy[design.loose_pins[pins]] @ [1, 1j]
        slot[pins] = ring[order.take(np.searchsorted(keys[order], wanted), mode="clip")]
    return PinShapes(source.pin_shapes.half[slot], source.pin_shapes.layer[slot])


def new_halos(design: DefDesign) -> Indices:
    """The instances that have a halo in the design, but none in its file."""
    source = design.source
    return np.flatnonzero(design.constraints.halo[: source.instances].any(1) & ~source.has_halo)


def write_def(path: Path, design: DefDesign, placement: Placement, *, with_fillers: bool = False) -> None:
    writer = _Writer(design, placement)
    writer.components(fill(design, placement) if with_fillers else Added.none())
    writer.rows()
    writer.pins()
    net_writer.write_nets(writer.splice, design)
    files.write_atomically(path, writer.splice.result(), design.sources)
    tell_of_losses(path, design)


class _Writer:
    def __init__(self, design: DefDesign, placement: Placement) -> None:
        source = design.source
        self.design = design
        self.source = source
        self.placement = placement
        self.file = source.file
        self.splice = Splice(source.file)

    def _points(self, xy: Points) -> Names:
        return columns.lines("(", *np.rint(xy * self.file.units).T, ")")

    def _places(self, xy: Points, orientation: Integers) -> Names:
        return self._points(xy) + " " + np.array(ORIENTATIONS, object)[orientation]

    def rows(self) -> None:
        file = self.file
        cut, first, pieces, piece_names = cut_rows(self.design, self.placement)
        if not len(cut):
            return
        tail = np.full(len(cut), ";", object)
        last = file.semicolon(cut)
        plus = np.append(file.pluses, file.end)[np.searchsorted(file.pluses, cut)]
        for k in np.flatnonzero(plus < last):  # properties
            tail[k] = " ".join(file.text(np.arange(plus[k], last[k] + 1)))
        x, y, step = (np.rint(each * file.units) for each in (pieces.x, pieces.y, pieces.pitch))
        lines = columns.lines(
            *("ROW", piece_names, file.text(first + 2), x, y, file.text(first + 5)),
            *("DO", pieces.sites, "BY 1 STEP", step, "0", tail[np.searchsorted(cut, first)]),
        )
        texts = np.array(
            [self.splice.newline.join(part) for part in np.split(lines, np.searchsorted(first, cut[1:]))], object
        )
        self.splice.replace(cut[texts != ""], last[texts != ""], texts[texts != ""])
        self.splice.remove(cut[texts == ""], last[texts == ""])

    def components(self, fillers: Added) -> None:
        design = self.design
        source = self.source
        section = self.file.section("components")
        master = design.instance_masters
        if source.from_verilog:
            listed = np.flatnonzero(source.cell_record != NONE)
            token = section.first[source.cell_record[listed]] + 2
            resized = names.plain(self.file.text(token)) != master[listed]
            self.splice.replace(token[resized], token[resized], master[listed[resized]])

        moved = np.flatnonzero(~design.fixed[: source.instances])
        haloed = new_halos(design)
        record = source.cell_record[moved]
        place = np.where(design.constraints.block[moved], "FIXED ", "PLACED ").astype(object)
        place += self._places(self.placement.xy[moved], self.placement.orientation[moved])
        halo = np.rint(design.constraints.halo[haloed] * self.file.units)
        place[np.searchsorted(moved, haloed)] += columns.lines(" + HALO", *halo.T)
        self.splice.remove_options("components", source.cell_record[haloed], "halo")
        status = np.append(section.find("placed"), NONE)[record]
        self.splice.replace(status[status != NONE], status[status != NONE] + 5, place[status != NONE])
        bare = (record != NONE) & (status == NONE)
        self.splice.remove_options("components", record[bare], "unplaced")
        self.splice.append(section.head_end[record[bare]] - 1, "+ " + place[bare])

        new = record == NONE
        taps = source.taps
        added = columns.lines(
            "    -",
            np.concatenate([design.cell_names[moved[new]], taps.names, fillers.names]),
            np.concatenate([master[moved[new]], np.append(taps.masters, fillers.masters) + " + SOURCE DIST"]),
            "+",
            np.concatenate(
                [
                    place[new],
                    "FIXED " + self._places(taps.xy, taps.orientation),
                    "PLACED " + self._places(fillers.xy, fillers.orientation),
                ]
            ),
            ";",
        )
        removed = ~np.isin(np.arange(len(section)), source.cell_record)
        self.splice.change_records("components", removed, added)
        if removed.any():
            self._forget(section.names[removed])

    def _forget(self, gone: Names) -> None:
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
        design = self.design
        source = self.source
        section = self.file.section("pins")
        port_names = design.cell_names[source.instances :]
        wired = np.flatnonzero(design.pin_cell >= source.instances)
        port = design.pin_cell[wired] - source.instances
        net_names = port_names.copy()
        net_names[port] = np.asarray(design.net_names)[design.pin_net[wired]]
        if source.from_verilog:
            token = np.append(section.find("net"), NONE)[source.port_record[port]]
            self.splice.replace(token[token != NONE] + 1, token[token != NONE] + 1, net_names[port[token != NONE]])
        loose = design.loose_pins - source.instances
        record = source.port_record[loose]
        old = record != NONE
        new = loose[record == NONE]
        place = self._pin_places(has_shape=np.append(section.has_any("layer", "polygon"), False)[record])
        self.splice.remove_options("pins", record[old], "unplaced", *PLACED)
        self.splice.replace(section.last[record[old]], section.last[record[old]], place[old] + " ;")

        directions = np.array(DIRECTIONS, object)
        supplies = source.supplies
        signal_records = columns.lines(
            *("    -", port_names[new], "+ NET", net_names[new], "+ DIRECTION", directions[source.port_direction[new]]),
            *("+ USE SIGNAL\n     ", place[~old], ";"),
        )
        supply_records = columns.lines(
            *("    -", supplies.port_names, "+ NET", np.asarray(design.net_names)[supplies.port_net], "+ SPECIAL"),
            *("+ DIRECTION", directions[supplies.port_direction], "+ USE", design.net_use[supplies.port_net], ";"),
        )
        self.splice.change_records("pins", np.zeros(len(section), bool), np.append(signal_records, supply_records))

    def _pin_places(self, has_shape: Mask) -> Names:
        """The options that place each loose pin. One that has a shape keeps it, turned to point inwards."""
        design = self.design
        source = self.source
        shapes = loose_pin_shapes(design, self.placement)
        rectangle = source.port_rectangle[design.loose_pins - source.instances]
        lengthwise = np.sign(np.diff(rectangle[:, 2:] - rectangle[:, :2]).round(9)) * np.sign(np.diff(shapes.half))
        orientation = np.where(lengthwise[:, 0] < 0, FIRST_SIDEWAYS, 0)
        origin = self.placement.xy[design.loose_pins] - contents.pin_centres(self.file, 0.0, rectangle, orientation)
        shape = columns.lines("+ LAYER", shapes.layer, self._points(-shapes.half), self._points(shapes.half), "")
        return np.where(has_shape, "", shape) + "+ PLACED " + self._places(origin, orientation)
