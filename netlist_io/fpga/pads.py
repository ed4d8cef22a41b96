"""Vivado's names of a device's pads, from `io_map.csv`, and their package pins."""

import re
from pathlib import Path

from netlist_io import files
from netlist_io.errors import InputError

PAD_MAP = "io_map.csv"
PACKAGE = "package_pins.csv"
Pads = dict[tuple[int, int, int], str]  # x, y, BEL -> site
_FIELD = re.compile(r"""[^\s,;|"']+""")  # Spreadsheets differ in their separators and quotes.
_NUMBER = r"(\d{1,4})(?:\.0*)?"
_SITE = re.compile(r"\w+_X\d+Y\d+", re.ASCII | re.IGNORECASE)
_PACKAGE_PIN = re.compile(r"[A-Z]{1,2}[0-9]{1,2}")
_ROW = re.compile(rf"{_NUMBER} {_NUMBER} {_NUMBER}(?: [A-Z]+)? ({_SITE.pattern})", _SITE.flags)


def read_pads(path: Path) -> Pads:
    """Titles and headers may come before the first pad."""
    pads: Pads = {}
    for number, line in enumerate(files.read_bytes(path).decode(errors="replace").splitlines(), 1):
        fields = _FIELD.findall(line.partition("#")[0])
        if not fields or not (pads or fields[0].isdecimal() or any(map(_SITE.fullmatch, fields))):
            continue
        if not (row := _ROW.fullmatch(" ".join(fields))):
            raise InputError("is not a row such as `68,0,2,IO,IOB_X0Y0` (x, y, BEL, site); correct it", path, number)
        site = row[4].upper()
        if pads.setdefault((int(row[1]), int(row[2]), int(row[3])), site) != site:
            raise InputError("names a pad that an earlier row calls otherwise; remove one of the two", path, number)
    if not pads:
        raise InputError("has no row such as `68,0,2,IO,IOB_X0Y0` (x, y, BEL, site); correct or remove it", path)
    return pads


def read_package(path: Path) -> dict[str, str]:
    """From each package pin to its site. Lines without both are passed over, as in Vivado's own tables."""
    sites = {}
    for line in files.read_bytes(path).decode(errors="replace").upper().splitlines():
        fields = _FIELD.findall(line.partition("#")[0])
        pin, site = (next(filter(form.fullmatch, fields), "") for form in (_PACKAGE_PIN, _SITE))
        if pin and site:
            sites[pin] = site
    if not sites:
        raise InputError("has no line such as `AK17,IOB_X0Y23` (package pin, site); correct or remove it", path)
    return sites
