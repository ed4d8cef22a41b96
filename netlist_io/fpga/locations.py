"""What a netlist says about places. `LOC` and `BEL` are followed where the device has them; the rest gets a notice."""

from pathlib import Path

import numpy as np

from netlist_io import names
from netlist_io.arrays import Indices, Mask, Names
from netlist_io.design import NONE
from netlist_io.fpga.folder import FpgaFile
from netlist_io.fpga.packing import CellTypes
from netlist_io.fpga.pads import PACKAGE
from netlist_io.fpga.primitives import LUT
from netlist_io.fpga.sites import bel_names, site_places
from netlist_io.fpga.xdc import Xdc
from netlist_io.netlist import Netlist
from netlist_io.notices import notify

_UNFOLLOWED = ("RLOC", "RLOC_ORIGIN", "LUTNM", "HLUTNM", "IOB", "PBLOCK", "PACKAGE_PIN")
_NO_VALUE = ("", "UNPLACED", "FALSE", "AUTO")


class Locations:
    """Of the netlist's cells that are `placed`, which is a mask. XDC overrides `.loc`, and that the attributes."""

    def __init__(
        self,
        netlist: Netlist,
        placed: Mask,
        cells: CellTypes,
        loc_file: Path | None,
        xdc: Xdc | None,
        package: dict[str, str],
    ) -> None:
        self._netlist = netlist
        self._placed = placed
        self._cells = cells
        self.place = np.full((len(cells.cell_type), 3), np.nan)  # x, y and BEL; NaN where that is left open
        self.deferred = np.zeros(len(cells.cell_type), bool)  # as in `Packing`
        site = netlist.cell_attribute("LOC")
        site = np.where(site == "", netlist.cell_parameter("LOC"), site)  # as in a netlist for timing simulation
        bel = netlist.cell_attribute("BEL").copy()
        if loc_file:
            listed, site[listed], bel[listed] = _read_loc_file(loc_file, netlist)
        if xdc:
            site, bel = np.where(xdc.site == "", site, xdc.site), np.where(xdc.bel == "", bel, xdc.bel)
            self._add_ports(site, xdc.port_site, package)
        self._follow_sites(_tidied(site[placed]))
        self._follow_bels(_tidied(bel[placed]))
        for attribute in _UNFOLLOWED:
            self._defer(_tidied(netlist.cell_attribute(attribute)[placed]) != "", f"{attribute} is not followed")
        self._mention_others()

    def _add_ports(self, site: Names, port_site: Names, package: dict[str, str]) -> None:
        """A port's place is that of its buffer. A differential one takes that of its positive port."""
        netlist = self._netlist
        is_pad = np.zeros(len(self._placed), bool)
        is_pad[self._placed] = self._cells.pad
        pins = np.flatnonzero(is_pad[netlist.pin_cell])
        negative = np.array([str(terminal.port).endswith("B") for terminal in netlist.terminals], bool)
        buffer, second = np.full((2, len(netlist.net_names) + 1), NONE)
        for of_net, terminals in ((buffer, ~negative), (second, negative)):
            own = pins[terminals[netlist.pin_terminal[pins]]]
            of_net[netlist.pin_net[own]] = netlist.pin_cell[own]
        ports = np.flatnonzero((port_site != "") & (second[netlist.port_net] == NONE))
        cell = buffer[netlist.port_net[ports]]
        wanted = np.array([package.get(each, each) for each in port_site[ports]], object)
        unknown = np.array(["_" not in each for each in wanted], bool)
        if (cell == NONE).any():
            _mention("a port without an IO buffer has no place here", netlist.port_names[ports[cell == NONE]])
        if unknown.any():
            _mention(
                f"no {PACKAGE} beside design.scl gives the site of a package pin", netlist.port_names[ports[unknown]]
            )
        site[cell[(cell != NONE) & ~unknown]] = wanted[(cell != NONE) & ~unknown]

    def _defer(self, cells: Mask, why: str) -> None:
        if cells.any():
            self.deferred |= cells
            _mention(why, self._netlist.cell_names[self._placed][cells])

    def _follow_sites(self, site: Names) -> None:
        cells = self._cells
        located = site != ""
        for k in np.unique(cells.cell_type[located]):
            own = located & (cells.cell_type == k)
            self.place[own] = site_places(cells.fabric, cells.fabric.primitives[cells.types[k]], site[own])
        self._defer(located & np.isnan(self.place[:, 0]), "LOC names no site of its kind in the device's files")

    def _follow_bels(self, bel: Names) -> None:
        cells = self._cells
        in_slice = ~np.isnan(self.place[:, 0]) & np.isnan(self.place[:, 2])
        unfollowed = (bel != "") & np.isnan(self.place[:, 0])
        for k in np.unique(cells.cell_type[in_slice & (bel != "")]):
            primitive = cells.fabric.primitives[cells.types[k]]
            if not (known := bel_names(primitive)):
                unfollowed |= (cells.cell_type == k) & (bel != "") & (primitive.resource == LUT)
                continue
            own = np.flatnonzero(in_slice & (bel != "") & (cells.cell_type == k))
            without_site_type = np.array([name.rpartition(".")[2] for name in bel[own]], object)  # SLICEL.A6LUT
            number = names.look_up(without_site_type, names.index_of(np.array(known)))
            if primitive.slots == 2:  # It takes both halves of the LUT, whichever is named.
                number |= 1
            self.place[own[number != NONE], 2] = number[number != NONE]
            unfollowed[own[number == NONE]] = True
        self._defer(unfollowed, "BEL is followed only with a LOC, and if it suits the cell")
        self.deferred |= in_slice & np.isnan(self.place[:, 2])

    def _mention_others(self) -> None:
        for attribute in ("LOC", "BEL", *_UNFOLLOWED):
            ports = self._netlist.port_names[_tidied(self._netlist.port_attribute(attribute)) != ""]
            if len(ports):
                _mention(f"{attribute} on a port is not followed", ports)
            if strays := self._netlist.stray_attribute(attribute):
                _mention(f"{attribute} on a wire or a module's instance is not followed", np.array(strays, object))


def _read_loc_file(path: Path, netlist: Netlist) -> tuple[Indices, Names, Names]:
    """Each line's cell, site and BEL."""
    file = FpgaFile(path)
    first = file.need_words(np.arange(len(file.first)), 2, 3, "cell site [BEL]")
    cells = file.look_up(first, names.index_of(names.plain(netlist.cell_names)))
    file.refuse(cells == NONE, first, "unknown cell {}; correct the name, or remove the line")
    file.refuse(names.repeats(file.text(first)), first, "cell {} is listed twice; remove one of the lines")
    return cells, file.text(first + 1), np.where(file.length == 3, file.text(first + file.length - 1), "")


def _tidied(values: Names) -> Names:
    values = values.copy()
    given = np.flatnonzero(values != "")
    text = np.strings.upper(np.strings.strip(values[given].astype(str)))
    values[given] = np.where(np.isin(text, _NO_VALUE), "", text)
    return values


def _mention(why: str, owners: Names) -> None:
    notify(f"{why} ({names.listed(names.plain(owners))}); this is left to Vivado")
