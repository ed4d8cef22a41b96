"""Writing a result in the format that its suffix names."""

from pathlib import Path

from netlist_io import Design, OutputError, Placement, bookshelf, files, fpga, lefdef
from netlist_io.fpga import FpgaDesign
from netlist_io.lefdef import DefDesign
from netlist_io.lefdef.fill import check_fillable
from netlist_io.lefdef.losses import tell_of_fillers
from placer_plugin.options import FORMATS, UNLEGALIZED


def fillers_removed(design: Design) -> int:
    return len(design.source.filler_names) if isinstance(design, DefDesign) else 0


def result_files(path: Path, design: Design, fill: bool) -> list[Path]:
    """The files that writing to `path` makes. Refuses a result that cannot be written."""
    kind = files.kind_of(path)[1:]
    if kind not in FORMATS:
        raise OutputError(f"{path}: unknown output format; end the name with .{', .'.join(FORMATS)}")
    companions = []
    if isinstance(design, FpgaDesign):
        companions = _fpga_companions(path, design, fill)
    elif kind == "pl":
        companions = _bookshelf_companions(path, design, fill)
    elif not isinstance(design, DefDesign):
        raise OutputError(f"{path}: a Bookshelf design has no library to write this format with; use --out pl")
    elif not design.library.is_real:
        raise OutputError(f"{path}: this format needs real cell sizes; give the libraries with --lef, or use --out pl")
    elif fill:
        check_fillable(design.source)
    for each in (path, *companions):
        files.check_writable(each, design.sources)
    return [path, *companions]


def _fpga_companions(path: Path, design: FpgaDesign, fill: bool) -> list[Path]:
    if files.kind_of(path) == ".def" or fill:
        raise OutputError(f"{path}: an FPGA design has no DEF and no fillers; use --out pl or tcl, without --fill")
    companions = fpga.companions(path)
    folder = companions[0].parent
    if files.kind_of(path) != ".pl" or not design.packing.from_verilog or not folder.exists():
        return []
    if not folder.is_dir() or not fpga.is_ours(folder):
        raise OutputError(f"{folder}: holds other files, but the design would go there; choose another output")
    return companions


def _bookshelf_companions(path: Path, design: Design, fill: bool) -> list[Path]:
    if fill:
        raise OutputError(f"{path}: Bookshelf has no fillers; leave out --fill, or write def or tcl")
    if not isinstance(design, DefDesign):
        return []
    companions = bookshelf.companions(path)
    other = next(filter(None, map(files.find, companions)), None)
    if other and not bookshelf.is_ours(path):
        raise OutputError(f"{other}: is another design's, but {path} needs that name; choose another output")
    return companions


def write_result(path: Path, design: Design, placement: Placement, fill: bool, stage: str) -> None:
    result_files(path, design, fill)
    macros_only = stage == "macros"
    match design, files.kind_of(path):
        case FpgaDesign() as chip, ".tcl":
            fpga.write_tcl(path, chip, placement, macros_only=stage in UNLEGALIZED)
        case FpgaDesign() as chip, _:
            fpga.write_placement(path, chip, placement, macros_only=macros_only)
        case DefDesign() as block, ".def":
            lefdef.write_def(path, block, placement, with_fillers=fill)
        case DefDesign() as block, ".tcl":
            lefdef.write_tcl(path, block, placement, with_fillers=fill)
        case DefDesign() as block, _:
            bookshelf.write_set(path, _as_written(block, placement, macros_only), placement, block.source.file.units)
            tell_of_fillers(path, block.source)
        case _:
            bookshelf.write_placement(path, _as_written(design, placement, macros_only), placement)


def _as_written(design: Design, placement: Placement, macros_only: bool) -> Design:
    """A later run must leave the macros of their stage alone."""
    return design.with_fixed(design.macro, placement) if macros_only else design
