"""Write a placement as a script for OpenROAD, to be sourced on the linked design."""

from pathlib import Path

import numpy as np

from netlist_io import columns, files
from netlist_io.design import Array, Design, Placement
from netlist_io.lefdef.areas import read_die
from netlist_io.lefdef.fill import Fillers, fill
from netlist_io.lefdef.source import DefSource
from netlist_io.lefdef.writer import real_source, slots_taken
from netlist_io.tcl import words

_ORIENTATIONS = np.array(["R0", "R180", "MY", "MX", "R90", "R270", "MXR90", "MYR90"], object)


def write_tcl(path: Path, design: Design, placement: Placement, *, with_fillers: bool = False) -> None:
    source = real_source(design, path)

    def points(xy: Array) -> Array:
        return "{" + columns.lines(*(np.rint(xy * source.file.units) / source.file.units).T) + "}"

    def place(cell_names: Array, xy: Array, orientation: Array, *more: Array | str) -> Array:
        where = "-location", points(xy), "-orientation", _ORIENTATIONS[orientation]
        return columns.lines("place_inst -name", words(cell_names), *more, *where, "-status PLACED")

    moved, slots = ~design.fixed, slots_taken(design, source, placement)
    fillers = fill(design, source, placement) if with_fillers else Fillers.none()
    pins = columns.lines(
        *("place_pin -pin_name", words(design.cell_names[design.loose_pins]), "-layer", words(slots.layer)),
        *("-location", points(slots.xy), "-pin_size", points(2 * slots.half)),
    )
    script = columns.join(
        ["# Written by placer-plugin. Source it in OpenROAD, on the linked design. Lengths are in microns."],
        _floorplan(design, source) if source.made_die else [],
        ["remove_fillers"] if source.removed_fillers else [],
        pins,
        place(design.cell_names[moved], placement.xy[moved], placement.orientation[moved]),
        place(fillers.names, fillers.xy, fillers.orientation, "-cell", words(fillers.masters)),
    )
    files.write_atomically(path, script, design.sources)


def _floorplan(design: Design, source: DefSource) -> list[str]:
    if len(source.plan.sites) > 1:
        return ["# Rows of several sites cannot be made here: first read the DEF result with -floorplan_initialize."]
    corners, site = read_die(source.file), words(np.array([source.plan.sites[0].name], object))[0]
    die, core = (
        " ".join(columns.numbers(box.round(6))) for box in (np.append(corners.min(0), corners.max(0)), design.core)
    )
    return [f"initialize_floorplan -die_area {{{die}}} -core_area {{{core}}} -site {site}", "make_tracks"]
