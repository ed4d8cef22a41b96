"""Read LEF files, in any order, into one library."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from netlist_io import files
from netlist_io.design import MAX_LENGTH
from netlist_io.errors import InputError
from netlist_io.layers import Layer
from netlist_io.lefdef import lexer
from netlist_io.lefdef.library import Box, Library, Master, Pin, Site
from netlist_io.words import Stream

_NAMED_BLOCKS = ("VIA", "VIARULE", "NONDEFAULTRULE", "ARRAY")
_BLOCKS = ("PROPERTYDEFINITIONS", "SPACING", "IRDROP", "NOISETABLE", "CORRECTIONTABLE")
_STARTS_STATEMENT = frozenset(("END", "PIN", "PORT", "OBS", "SIZE", "SITE", "ORIGIN", "SYMMETRY", "USE", "RECT"))
_SUPPLY_NAMES = {"VDD": "POWER", "VCC": "POWER", "VPWR": "POWER", "VSS": "GROUND", "GND": "GROUND", "VGND": "GROUND"}


def read_library(paths: Sequence[Path]) -> Library:
    library = Library(paths=tuple(files.find(path) or path for path in paths))
    defined_in: dict[str, Path] = {}
    for path in sorted(library.paths):  # Sorted, so that the order given changes nothing.
        for master in _LefFile(path, library).masters():
            if library.masters.setdefault(master.name, master) != master:
                library.ambiguous[master.name] = defined_in[master.name], path
            defined_in.setdefault(master.name, path)
    if not library.routing_layers:
        raise InputError("no LEF defines a routing layer; add the technology LEF with --lef", library.paths[0])
    # A supply pin may lack its USE. Its namesakes in other masters tell, or else its name.
    pins = [pin for master in library.masters.values() for pin in master.pins.values()]
    uses = {pin.name: pin.use for pin in pins if pin.supply} | {pin.name: "" for pin in pins if pin.use == "SIGNAL"}
    for pin in pins:
        pin.use = pin.use or uses.get(pin.name, _SUPPLY_NAMES.get(pin.name.upper(), ""))
    return library


class _LefFile:
    def __init__(self, path: Path, library: Library) -> None:
        data = bytes(files.read_bytes(path))
        self._stream = Stream(data, lexer.split(data, names_hold_semicolons=False), [path])
        self._words: list[str] = self._stream.text(np.arange(len(self._stream.word))).tolist()
        self._at = 0
        self._library = library
        library.spaces_edges |= b"EDGETYPE" in data and b"CELLEDGESPACINGTABLE" in data

    def masters(self) -> Iterator[Master]:
        """The file's masters. Its units, layers and sites go straight into the library."""
        library = self._library
        while self._at < len(self._words):
            keyword = self._next().upper()
            opens_block = ";" not in self._words[self._at : self._at + 2]
            if keyword == "MACRO":
                yield self._master(self._name())
            elif keyword == "SITE" and opens_block:
                site = self._site(self._name())
                first = library.sites.setdefault(site.name, site)
                if (first.width, first.height) != (site.width, site.height):
                    raise self._error(f"site {site.name!r} has another size in another LEF; leave one of the two out")
            elif keyword == "LAYER" and opens_block:
                layer = self._layer(self._name())
                if not library.layers.get(layer.name, Layer("")).pitch[0]:
                    library.layers[layer.name] = layer
            elif keyword == "UNITS":
                for statement, words in self._statements():
                    if statement == "DATABASE":
                        library.units = max(library.units, round(self._numbers(words[1:], 1)[0]))
            elif keyword == "MANUFACTURINGGRID":
                library.grid = max(library.grid, self._numbers(self._rest(), 1)[0])
            elif keyword in _NAMED_BLOCKS + _BLOCKS and opens_block:
                self._skip_to("END", self._next() if keyword in _NAMED_BLOCKS else keyword)
            elif keyword == "BEGINEXT":
                self._skip_to("ENDEXT")
            elif keyword == "END":
                self._at += 1
            elif keyword != ";":
                self._rest()

    def _error(self, cause: str) -> InputError:
        return self._stream.error(cause, min(self._at, len(self._words)) - 1)

    def _next(self) -> str:
        if self._at >= len(self._words):
            raise self._error("ends in the middle of a definition. Is the file truncated?")
        self._at += 1
        return self._words[self._at - 1]

    def _name(self) -> str:
        return self._next().replace("\\", "")

    def _rest(self) -> list[str]:
        """The words up to the end of the statement."""
        start = self._at
        try:
            self._at = self._words.index(";", start) + 1
        except ValueError:
            raise self._error("this statement has no semicolon. Is the file truncated, or not LEF?") from None
        return self._words[start : self._at - 1]

    def _skip_to(self, *ending: str) -> None:
        wanted = [word.upper() for word in ending]
        last = list[str]()
        while last != wanted:
            last = [*last, self._next().upper()][-len(wanted) :]

    def _statements(self, *openers: str, named: bool = True) -> Iterator[tuple[str, list[str]]]:
        """Each keyword with its words, up to END. The caller reads the block that one of `openers` starts."""
        while (keyword := self._next().upper()) != "END":
            words = [] if keyword in openers or keyword == ";" else self._rest()
            if keyword != "PROPERTY" and not _STARTS_STATEMENT.isdisjoint(words):
                raise self._error(f"the {keyword[:80]!r} before this has no semicolon; add one")
            yield keyword, words
        if named:
            self._next()

    def _numbers(self, words: list[str], least: int) -> list[float]:
        try:
            numbers = [float(word) for word in words if word not in "()"]
        except ValueError:
            numbers = []
        if len(numbers) < least or not math.hypot(*numbers) < MAX_LENGTH:
            raise self._error(f"expected {least} or more numbers, not {' '.join(words)[:80]!r}; correct them")
        return numbers

    def _size(self, words: list[str]) -> tuple[float, float]:
        width, height = self._numbers(words[::2], 2)[:2]
        if min(width, height) <= 0:
            raise self._error("a SIZE must be above 0; correct it")
        return width, height

    def _site(self, name: str) -> Site:
        site = Site(name)
        for keyword, words in self._statements():
            if keyword == "SIZE":
                site.width, site.height = self._size(words)
            elif keyword == "CLASS":
                site.is_pad = "PAD" in map(str.upper, words)
            elif keyword == "SYMMETRY":
                site.mirrors = "Y" in map(str.upper, words)
            elif keyword == "ROWPATTERN":
                site.pattern = [
                    (row, way.upper() in ("FS", "S")) for row, way in zip(words[::2], words[1::2], strict=False)
                ]
        if not site.width:
            raise self._error(f"site {name!r} has no SIZE; add one")
        return site

    def _layer(self, name: str) -> Layer:
        layer = Layer(name)
        in_table = False
        for keyword, words in self._statements():
            if keyword == "TYPE":
                layer.routing = "ROUTING" in map(str.upper, words)
            elif keyword == "DIRECTION":
                layer.vertical = "VERTICAL" in map(str.upper, words)
            elif keyword in ("PITCH", "OFFSET"):
                values = self._numbers(words, 1)
                setattr(layer, keyword.lower(), (values[0], values[-1]))
            elif keyword in ("WIDTH", "AREA") and not in_table:  # Tables of current density have a WIDTH too.
                setattr(layer, keyword.lower(), self._numbers(words[:1], 1)[0])
            elif keyword == "RESISTANCE" and words[:1] and words[0].upper() == "RPERSQ":
                layer.sheet_resistance = self._numbers(words[1:2], 1)[0]
            elif keyword == "CAPACITANCE" and words[:1] and words[0].upper() == "CPERSQDIST":
                layer.area_capacitance = self._numbers(words[1:2], 1)[0]
            elif keyword == "EDGECAPACITANCE":
                layer.edge_capacitance = self._numbers(words[:1], 1)[0]
            in_table = keyword.endswith("CURRENTDENSITY") and len(words) > 2
        return layer

    def _master(self, name: str) -> Master:
        master = Master(name)
        origin = [0.0, 0.0]
        for keyword, words in self._statements("PIN", "OBS", "DENSITY", "TIMING", "MACRO"):
            if keyword == "PIN":
                pin = self._pin(self._name())
                master.pins[pin.name] = pin
            elif keyword == "OBS":
                self._port(master.obstructions)
            elif keyword in ("DENSITY", "TIMING"):
                self._skip_to("END", *[keyword] * (keyword == "TIMING"))
            elif keyword == "MACRO":
                raise self._error(f"macro {name!r} has no END; add one")
            elif keyword == "SIZE":
                master.width, master.height = self._numbers(words[::2], 2)[:2]
            elif keyword == "ORIGIN":
                origin = self._numbers(words, 2)
            elif keyword == "SYMMETRY":
                master.symmetry = frozenset(map(str.upper, words))
            elif keyword == "CLASS" and words:
                master.kind = tuple(map(str.upper, words))
            elif keyword == "SITE" and words:
                master.site = master.site or words[0].replace("\\", "")
        if min(master.width, master.height) <= 0:
            master.width = master.height = 0
            if master.kind[0] != "COVER":  # It blocks nothing, whatever its size.
                master.fault = self._error(f"macro {name!r} has no SIZE above 0; add one")
        x, y = origin[:2]
        for pin in (*master.pins.values(), master.obstructions) if x or y else ():
            pin.shapes = [(left + x, bottom + y, right + x, top + y) for left, bottom, right, top in pin.shapes]
        return master

    def _pin(self, name: str) -> Pin:
        pin = Pin(name)
        for keyword, words in self._statements("PORT"):
            if keyword == "PORT":
                self._port(pin)
            elif keyword == "USE" and words:
                pin.use = words[0].upper()
            elif keyword == "DIRECTION" and words:
                pin.drives = words[0].upper() == "OUTPUT"
        return pin

    def _port(self, pin: Pin) -> None:
        layer = ""
        for keyword, words in self._statements(named=False):
            if keyword == "LAYER":
                layer = "".join(words[:1])
                pin.layers.update(words[:1])
            elif keyword in ("RECT", "POLYGON"):
                pin.shapes.append(self._box(words))
                pin.shape_layers.append(layer)

    def _box(self, words: list[str]) -> Box:
        """Around a rectangle or a polygon, or the first of an array of them."""
        if words and words[0][0].isalpha():
            upper = [*map(str.upper, words), "DO"]
            words = words[2 * ("MASK" in upper) + ("ITERATE" in upper) : upper.index("DO")]
        numbers = self._numbers(words, 4)
        return min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])
