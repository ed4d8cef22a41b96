"""Reading placements of a design: a result to judge, an earlier revision's, or the one that it came with."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from netlist_io import Design, InputError, Placement, bookshelf, files, fpga, lefdef, names
from netlist_io.arrays import Names, Points
from netlist_io.fpga import FpgaDesign
from netlist_io.lefdef import DefDesign


class Earlier(NamedTuple):
    cell_names: Names
    placement: Placement
    design: Design | None = None  # A lone `.pl` has none.


def read_result(path: Path, design: Design) -> tuple[Placement, dict[str, Names]]:
    """The placement, and by kind the names in which the result's netlist differs, if it has one."""
    is_def = files.kind_of(path) == ".def"
    match design:
        case FpgaDesign():
            return fpga.read_placement(path, design), {}
        case DefDesign() if is_def:
            return lefdef.read_result(path, design)
        case DefDesign():
            return _read_exported(path, design), {}
    if is_def:
        raise InputError("a DEF is no result for a Bookshelf design; name a .pl file", path)
    return bookshelf.read_placement(path, design), {}


def _read_exported(path: Path, design: DefDesign) -> Placement:
    """From the Bookshelf set that was written for the design."""
    cell_names, placement, exported = read_earlier(path, design)
    assert exported
    units = design.source.file.units
    if not np.allclose(exported.core, design.core * units, atol=1):
        raise InputError("is on another floorplan; give the options that it was placed with, or check its .aux", path)
    found = names.match(design.cell_names, cell_names)
    xy = np.vstack([placement.xy / units, [np.nan, np.nan]])[found]
    return Placement(xy, np.append(placement.orientation, 0)[found].astype(np.uint8))


def read_earlier(path: Path, design: Design) -> Earlier:
    """The result of an earlier revision of the design."""
    if files.kind_of(path) == ".def" and isinstance(design, DefDesign) and design.library.is_real:
        earlier: Design = lefdef.read_def(path, design.source.library.paths, 1, 1)
        return Earlier(earlier.cell_names, earlier.given, earlier)
    if files.kind_of(path) != ".pl":
        raise InputError("is no result for this kind of design; name the earlier .pl, or with LEFs the .def", path)
    if isinstance(design, FpgaDesign):
        cell_names, xy = fpga.read_places(path)
        return Earlier(cell_names, Placement(xy, np.zeros(len(xy), np.uint8)))
    if aux := files.find(files.uncompressed(path).with_suffix(".aux")):
        earlier = bookshelf.read_design(aux)
        placement = bookshelf.read_placement(path, earlier)
        earlier = bookshelf.with_input_names(earlier, path)
        return Earlier(earlier.cell_names, placement, earlier)
    if isinstance(design, DefDesign):
        raise InputError("lacks the .aux that was written with it; copy the whole set, or name a .def", path)
    return Earlier(*bookshelf.read_places(path))


def read_reference(path: Path, design: Design) -> Points:
    """The corners that the design at `path` came with; for an FPGA, those in the contest's `sample.pl`."""
    if isinstance(design, FpgaDesign) and (sample := files.find(path / "sample.pl")):
        return fpga.read_placement(sample, design).xy
    return design.given.xy
