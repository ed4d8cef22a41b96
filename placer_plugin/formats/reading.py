"""Reading a design, by the names of its files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from netlist_io import Design, InputError, bookshelf, files, fpga, lefdef
from netlist_io.design import MAX_CELLS, MAX_PINS
from netlist_io.net_weights import with_net_weights
from placer_plugin.options import FileName, Reading, paths_of

VERILOG = (".v", ".sv", ".vg", ".gv", ".vm", ".vqm")


def is_verilog(path: Path) -> bool:
    return files.kind_of(path) in VERILOG


def design_name(path: Path) -> str:
    """What the design will be called, as far as that shows without reading it."""
    if (path.is_dir() or files.kind_of(path) == ".aux") and fpga.is_fpga(path):
        return (path if path.is_dir() else path.parent).resolve().name
    if path.is_dir():
        path = next((each for each in path.glob("[!.]*") if files.kind_of(each) == ".aux"), path)
    return files.uncompressed(path).stem


def read_design(named: Design | FileName | Sequence[FileName], reading: Reading, result: Path | None = None) -> Design:
    """If a `result` is to be judged and a netlist has no floorplan, the one that was made for it is in that result."""
    if problem := reading.problem():
        raise InputError(problem)
    design = named if isinstance(named, Design) else _read_files(paths_of(named), reading, result)
    for what, count, limit in (("cells", design.cells, MAX_CELLS), ("pins", len(design.pin_cell), MAX_PINS)):
        if count > limit:
            raise InputError(f"{design.name}: has {count:,} {what}, over the limit of {limit:,}; place it in blocks")
    if reading.layers is not None or reading.track_share is not None:
        if design.metal is None:
            raise InputError(f"{design.name}: has no tracks for layers or track_share; give LEF, or a .route file")
        design = replace(design, metal=design.metal.with_settings(reading.layers, reading.track_share))
    return with_net_weights(design, Path(reading.net_weights)) if reading.net_weights else design


def _read_files(paths: list[Path], reading: Reading, result: Path | None) -> Design:
    lefs = paths_of(reading.lef)
    shape = (reading.utilization, reading.aspect)
    pins = Path(reading.pins) if reading.pins else None
    if paths and all(map(is_verilog, paths)):
        if reading.fpga and (lefs or reading.floorplan):
            raise InputError("--fpga does not go with --lef or --floorplan; choose an FPGA or a cell library", paths[0])
        if reading.fpga:
            return fpga.read_verilog(paths, Path(reading.fpga), reading.top, pins)
        if not reading.floorplan and result and files.kind_of(result) == ".def":
            return lefdef.read_verilog(paths, lefs, result, reading.top, *shape, floorplan_is_result=True, pins=pins)
        floorplan = Path(reading.floorplan) if reading.floorplan else None
        return lefdef.read_verilog(paths, lefs, floorplan, reading.top, *shape, pins=pins)
    if len(paths) != 1:
        raise InputError(f"{len(paths)} files were named as one design; only Verilog may be in several")
    if reading.floorplan:
        raise InputError("has a floorplan of its own; --floorplan goes with a Verilog netlist", paths[0])
    if files.kind_of(paths[0]) == ".def":
        return lefdef.read_def(paths[0], lefs, *shape, pins=pins)
    if pins:
        raise InputError("has its pins and regions in its own files; --pins goes with Verilog or a DEF", paths[0])
    if files.kind_of(paths[0]) != ".aux" and not paths[0].is_dir():
        cause = "is of no known format" if files.find(paths[0]) else "no such file"
        raise InputError(f"{cause}; name a Verilog .v file, a .def, or a Bookshelf .aux file or its folder", paths[0])
    return (fpga if fpga.is_fpga(paths[0]) else bookshelf).read_design(paths[0])
