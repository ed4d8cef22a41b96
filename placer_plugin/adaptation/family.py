"""Finding the designs under a folder, and splitting them into training and validation."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from netlist_io import Design, InputError, UnknownCellsError, files, fpga
from netlist_io.arrays import Floats
from netlist_io.lefdef import is_floorplan
from placer_plugin import formats
from placer_plugin.network.adapters import known_cells
from placer_plugin.options import Clocking, Options, Reading, paths_of
from placer_plugin.pipeline.placing import make_ready
from placer_plugin.pipeline.verdict import with_timer
from placer_plugin.training.rollouts import Example

_LEF_KINDS = (".lef", ".tlef")
_MOST_VALIDATED = 3


@dataclass(frozen=True)
class Member:
    """A family may not fit in memory, so a design is read again when it is needed."""

    paths: list[Path]
    reading: Reading
    name: str
    movable: int
    clocking: Clocking


@dataclass(frozen=True)
class Family:
    name: str
    members: list[Member]  # from the smallest up
    cells: list[str]
    lef: list[Path]
    fpga: Path | None
    sources: list[Path]  # every file that was read

    def split(self) -> tuple[list[Member], list[Member]]:
        """Training and validation. The latter spans the sizes, from the largest down. A lone design is in both."""
        count = min(max(len(self.members) // 4, 1), _MOST_VALIDATED)
        held = [len(self.members) - 1 - k * len(self.members) // count for k in range(count)]
        rest = [member for k, member in enumerate(self.members) if k not in held]
        return rest or self.members, [self.members[k] for k in held]


def read_family(
    folder: Path,
    reading: Reading,
    clocking: Clocking,
    options: Options,
    to_reference: bool,
    progress: Callable[[float], None],
) -> Family:
    """Reads every design once, so that a bad one is named before any work is done."""
    if not folder.is_dir():
        raise InputError("no such folder; name the one that holds the family's designs", folder)
    listing = dict(_listing(folder))
    found_lefs = [path for paths in listing.values() for path in paths if files.kind_of(path) in _LEF_KINDS]
    devices = [each for each, paths in listing.items() if _is_device(each, paths)]
    lef = paths_of(reading.lef) or found_lefs
    device = reading.fpga or next(iter(devices), None)
    readings = [replace(reading, lef=lef, fpga=None)] * bool(lef or not device)
    readings += [replace(reading, lef=(), fpga=device)] * bool(device)
    members = []
    cells = set[str]()
    sources = set[Path]()
    for done, (each, paths) in enumerate(listing.items(), 1):
        for named, how, design in _designs_in(each, paths, each in devices, readings):
            sources.update(design.sources)
            if not design.fixed.all():
                make_ready(design, options)
                if to_reference:
                    _reference(named, design)
                own = _with_own_sdc(clocking, named[0], paths)
                sources.update(with_timer(design, own)[0].sources)
                members.append(Member(named, how, os.path.relpath(named[0]), int((~design.fixed).sum()), own))
                cells |= known_cells(design)
        progress(done / len(listing))
    if not members:
        raise InputError("holds no design with movable cells; add Bookshelf, DEF, Verilog or FPGA designs", folder)
    members.sort(key=lambda member: member.movable)
    uses = {cell.split()[0] for cell in cells}
    libraries = lef if "lef" in uses else [], Path(device) if device and "fpga" in uses else None
    return Family(folder.resolve().name, members, sorted(cells), *libraries, sorted(sources))


def example_of(member: Member, options: Options, to_reference: bool) -> Example:
    design, timer = with_timer(formats.read_design(member.paths, member.reading), member.clocking)
    return Example.of(design, options, _reference(member.paths, design) if to_reference else None, timer)


def liberty_under(folder: Path) -> list[Path]:
    """An FPGA's library has the same suffix."""
    listing = ((each, paths) for each, paths in _listing(folder) if not _is_device(each, paths))
    return [path for _, paths in listing for path in paths if files.kind_of(path) == ".lib"]


def _is_device(folder: Path, paths: list[Path]) -> bool:
    """A Liberty file alone does not make one."""
    return any(files.kind_of(path) in (".scl", ".nodes") for path in paths) and fpga.is_fpga(folder)


def _with_own_sdc(clocking: Clocking, design: Path, beside: list[Path]) -> Clocking:
    """That is the one of the design's name, or else the only one in its folder."""
    if not clocking.lib:
        return clocking
    found = [path for path in beside if files.kind_of(path) == ".sdc"]
    own = [path for path in found if files.uncompressed(path).stem == files.uncompressed(design).stem] or found
    if len(own) > 1 or not (own or clocking.sdc or clocking.clock_period):
        remedy = f"name it {files.uncompressed(design).stem}.sdc" + ("" if own else ", or give --clock-period")
        raise InputError(f"has {len(own) or 'no'} SDC files beside it, and timing needs one; {remedy}", design)
    return replace(clocking, sdc=next(iter(own), clocking.sdc))


def _listing(folder: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder's files, less hidden ones, results of `place`, and compressed copies."""

    def wanted(name: str) -> bool:
        return not name.startswith(".") and "placed" not in name.split(".")[1:]

    seen = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        first_visit = (real := Path(root).resolve()) not in seen
        seen.add(real)
        folders[:] = sorted(filter(wanted, folders)) * first_visit
        if first_visit:
            paths = (Path(root, name) for name in sorted(filter(wanted, names), reverse=True))
            yield Path(root), sorted({files.uncompressed(path): path for path in paths}.values())


def _designs_in(
    folder: Path, paths: list[Path], is_device: bool, readings: list[Reading]
) -> Iterator[tuple[list[Path], Reading, Design]]:
    def of_kind(*kinds: str) -> list[Path]:
        return [path for path in paths if files.kind_of(path) in kinds]

    def read(named: list[Path], floorplan: Path | None = None) -> tuple[list[Path], Reading, Design]:
        *others, last = [replace(readings[0], floorplan=floorplan)] if floorplan else readings
        for reading in others:
            with suppress(UnknownCellsError):
                return named, reading, formats.read_design(named, reading)
        return named, last, formats.read_design(named, last)

    if is_device and of_kind(".nodes", ".nets"):
        yield read([folder])
        return
    yield from (read([aux]) for aux in of_kind(".aux") if not is_device)
    verilog = of_kind(*formats.VERILOG)
    defs = of_kind(".def")
    floorplans = [path for path in defs if verilog and is_floorplan(path)]
    whole = [path for path in defs if path not in floorplans]
    yield from (read([path]) for path in whole)
    # Verilog beside a DEF of its name, or beside the only DEF, is that design again.
    stems = {files.uncompressed(path).stem for path in whole}
    verilog = [
        path for path in verilog if files.uncompressed(path).stem not in stems and len(whole) * len(verilog) != 1
    ]
    if len(verilog) > 1:
        with suppress(InputError):  # They are one design if they have one top module.
            yield read(verilog, next(iter(floorplans), None))
            return
    for path in verilog:
        own = [each for each in floorplans if files.uncompressed(each).stem == files.uncompressed(path).stem]
        yield read([path], next(iter(own or floorplans * (len(floorplans) == 1)), None))


def _reference(paths: list[Path], design: Design) -> Floats:
    xy = formats.read_reference(paths[0], design)
    placed = xy[~design.fixed & ~np.isnan(xy[:, 0])]
    if not len(placed) or not np.ptp(placed, axis=0).any():
        raise InputError("has no reference placement; add one, or leave out --objective reference", paths[0])
    return xy
