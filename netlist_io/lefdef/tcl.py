"""Write a placement as a script for OpenROAD, to be sourced on the linked design."""

import re
from pathlib import Path

import numpy as np

from netlist_io import columns, files, names
from netlist_io.arrays import Indices, Integers, Names, Points
from netlist_io.design import Placement
from netlist_io.lefdef.added import Added
from netlist_io.lefdef.areas import read_die
from netlist_io.lefdef.cutting import cut_rows
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.fill import fill
from netlist_io.lefdef.losses import stale_wires, tell_of_losses
from netlist_io.lefdef.source import DefDesign, DefSource
from netlist_io.lefdef.writer import loose_pin_shapes, new_halos
from netlist_io.tcl import words

_ORIENTATIONS = np.array(["R0", "R180", "MY", "MX", "R90", "R270", "MXR90", "MYR90"], object)
_FIND = "[[ord::get_db_block] find{} $name]"
# Each is run for a `name`. What the tool has not loaded needs no removing.
_REMOVE_FILLER = f'if {{[set found {_FIND.format("Inst")}] ne "NULL"}} {{odb::dbInst_destroy $found}}'
_REMOVE_WIRES = f"""if {{[set found {_FIND.format("Net")}] eq "NULL"}} continue
    if {{[$found getWire] ne "NULL"}} {{odb::dbWire_destroy [$found getWire]}}"""
_REMOVE_STUBS = f"""if {{[set found {_FIND.format("Net")}] eq "NULL"}} continue
    foreach wire [$found getSWires] {{odb::dbSWire_destroy $wire}}
    $found clearSpecial"""
_REMOVE_SHIELDS = """foreach net [[ord::get_db_block] getNets] {
        foreach wire [$net getSWires] {
            if {[$wire getShield] ne "NULL" && [[$wire getShield] getName] eq $name} {odb::dbSWire_destroy $wire}
        }
    }"""
_REMOVE_FILLS = "foreach fill [[ord::get_db_block] getFills] {odb::dbFill_destroy $fill}"
_MAKE_ROWS = """args {
    foreach {name site x y orientation count} $args {
        set site [ifp::find_site $site]
        set origin [list [ord::microns_to_dbu $x] [ord::microns_to_dbu $y]]
        odb::dbRow_create [ord::get_db_block] $name $site {*}$origin $orientation HORIZONTAL $count [$site getWidth]
    }
}"""
_REMOVE_ALL_ROWS = "apply {{} {foreach row [[ord::get_db_block] getRows] {odb::dbRow_destroy $row}}}"
_SET_CORE = "[ord::get_db_block] setCoreArea [[ord::get_db_block] computeCoreArea]"
_REMOVE_ROWS = """args {
    foreach {site x y} $args {dict set cut [list $site [ord::microns_to_dbu $x] [ord::microns_to_dbu $y]] 1}
    foreach row [[ord::get_db_block] getRows] {
        if {[dict exists $cut [list [[$row getSite] getName] {*}[$row getOrigin]]]} {odb::dbRow_destroy $row}
    }
}"""
_ESCAPED_FOR_DEF = re.compile(r'(\\\\)|\\([-+*();#"])')  # The first choice passes over an escaped backslash.
_NOT_LITERAL = re.compile(r'[*?]|^[-{"]')


def write_tcl(path: Path, design: DefDesign, placement: Placement, *, with_fillers: bool = False) -> None:
    source = design.source
    rules = design.constraints
    known_as = _as_linked(design.cell_names, source)

    def points(xy: Points) -> Names:
        return "{" + columns.lines(*(np.rint(xy * source.file.units) / source.file.units).T) + "}"

    def place(cell_names: Names, xy: Points, orientation: Integers, status: Names | str) -> Names:
        where = "-location", points(xy), "-orientation", _ORIENTATIONS[orientation]
        return columns.lines("place_inst -name", words(cell_names), *where, "-status", status)

    moved = np.flatnonzero(~design.fixed)
    status = np.where(rules.block[moved], "FIRM", "PLACED").astype(object)
    cells = place(known_as[moved], placement.xy[moved], placement.orientation[moved], status)
    unwired = (rules.spare | rules.fills_gap)[moved]  # The linked netlist may lack these.
    cells[unwired] += " -cell " + words(design.instance_masters[moved[unwired]])
    fillers = fill(design, placement) if with_fillers else Added.none()
    shapes = loose_pin_shapes(design, placement)
    taps = source.taps
    haloed = new_halos(design)
    pins = columns.lines(
        *("place_pin -pin_name", _ports(known_as[design.loose_pins]), "-layer", words(shapes.layer)),
        *("-location", points(placement.xy[design.loose_pins]), "-pin_size", points(2 * shapes.half), "-placed_status"),
    )
    halos = columns.lines(
        "odb::dbBox_create [[ord::get_db_block] findInst " + words(known_as[haloed]) + "]",
        *("[ord::microns_to_dbu " + columns.numbers(side.round(6)) + "]" for side in rules.halo[haloed].T),
    )
    script = columns.join(
        ["# Written by placer-plugin. Source it in OpenROAD, on the linked design. Lengths are in microns."],
        _floorplan(design) if source.made_rows else [],
        _cut_rows(design, placement),
        _removals(source),
        pins,
        cells,
        halos,
        place(taps.names, taps.xy, taps.orientation, "LOCKED") + " -cell " + words(taps.masters),
        place(fillers.names, fillers.xy, fillers.orientation, "PLACED") + " -cell " + words(fillers.masters),
    )
    files.write_atomically(path, script, design.sources)
    tell_of_losses(path, design)


def _as_linked(cell_names: Names, source: DefSource) -> Names:
    """Without the escapes that only a DEF needs, if OpenROAD has these names from Verilog."""
    if not source.from_verilog:
        return cell_names
    return names.rewrite(cell_names, lambda text: _ESCAPED_FOR_DEF.sub(r"\1\2", text))


def _removals(source: DefSource) -> list[str]:
    file = source.file
    stale = stale_wires(source)
    special = file.section("specialnets")
    jobs = (
        (_as_linked(source.filler_names, source), _REMOVE_FILLER),
        (file.section("nets").names[stale.nets], _REMOVE_WIRES),
        (special.names[stale.stubs], _REMOVE_STUBS),
        (np.unique(file.text(special.option[stale.shields] + 1)), _REMOVE_SHIELDS),
    )
    # In a function, so that the caller's variables stay as they are.
    calls = [
        f"apply {{args {{foreach name $args {{\n    {job}\n}}}}}} " + " \\\n    ".join(words(named))
        for named, job in jobs
        if len(named)
    ]
    return calls + [f"apply {{{{}} {{{_REMOVE_FILLS}}}}}"] * stale.fills


def _ports(port_names: Names) -> Names:
    """place_pin hands its name to get_ports, which would take some for a pattern, an option or a list."""
    quoted = words(port_names)
    misread = np.array([bool(_NOT_LITERAL.search(name)) for name in port_names], bool)
    quoted[misread] = "[[[sta::top_instance] cell] find_port " + quoted[misread] + "]"
    return quoted


def _floorplan(design: DefDesign) -> list[str]:
    """The die, rows and tracks that were made for the design."""
    source = design.source
    corners = read_die(source.file)
    if not design.made_floorplan or not len(corners):  # Rows under a DEF's placed cells get no die.
        return [_rows(source.file)]
    die, core = (columns.numbers(box.round(6)) for box in (np.append(corners.min(0), corners.max(0)), design.core))
    if len(source.plan.sites) > 1:  # initialize_floorplan cannot alternate rows of different heights.
        make_die = " ".join(["ifp::make_die", *("[ord::microns_to_dbu " + die + "]")])
        return [make_die, _rows(source.file), *_tracks(source.file)]
    areas = f"-die_area {{{' '.join(die)}}} -core_area {{{' '.join(core)}}}"
    return [f"initialize_floorplan {areas} -site {_word(source.plan.sites[0].name)}", *_tracks(source.file)]


def _rows(file: DefFile) -> str:
    # The rows that we make are all `ROW name site x y orientation DO count`.
    first = file.statements("row")
    making = _making_rows(file, first, file.text(first + 1), _origins(file, first), file.text(first + 7))
    return "\n".join([_REMOVE_ALL_ROWS, making, _SET_CORE])


def _cut_rows(design: DefDesign, placement: Placement) -> list[str]:
    file = design.source.file
    cut, first, pieces, piece_names = cut_rows(design, placement)
    if not len(cut):
        return []
    removed = columns.lines(words(names.plain(file.text(cut + 2))), *_origins(file, cut).T)
    making = _making_rows(file, first, piece_names, pieces.boxes[:, :2].round(6), columns.numbers(pieces.sites))
    return [_applied(_REMOVE_ROWS, removed), making]


def _origins(file: DefFile, first: Indices) -> Points:
    return file.lengths(first[:, None] + np.arange(3, 5), "a row's origin").round(6)


def _making_rows(file: DefFile, first: Indices, row_names: Names, xy: Points, sites: Names) -> str:
    """They have the sites and orientations of the rows that start at those tokens."""
    site = words(names.plain(file.text(first + 2)))
    rows = columns.lines(words(row_names), site, *xy.T, _ORIENTATIONS[file.orientations(first + 5)], sites)
    return _applied(_MAKE_ROWS, rows)


def _applied(function: str, lines: Names) -> str:
    return " \\\n    ".join([f"apply {{{function}}}", *lines])


def _tracks(file: DefFile) -> list[str]:
    """Those of the DEF. Left to itself, make_tracks chooses others, and refuses a LEF's negative offset."""
    layers: dict[str, list[str]] = {}
    for first in file.statements("tracks"):
        statement = file.text(np.arange(first, file.semicolon(np.array([first]))[0])).tolist()
        start, step = file.numbers(first + np.array([2, 6]), "a number of TRACKS")
        offset, pitch = columns.numbers(np.array([start % step, step]) / file.units)
        axis = statement[1].lower()
        layers.setdefault(statement[-1], []).append(f"-{axis}_offset {offset} -{axis}_pitch {pitch}")
    return [" ".join(["make_tracks", _word(layer), *options]) for layer, options in layers.items()]


def _word(name: str) -> str:
    return str(words(np.array([name], object))[0])
