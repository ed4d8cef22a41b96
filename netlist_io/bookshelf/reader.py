"""Read a row-based Bookshelf design, or a placement for one."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from netlist_io import files
from netlist_io.arrays import Floats, Indices, Mask, Names, Points
from netlist_io.bookshelf.records import BookshelfFile
from netlist_io.bookshelf.route import read_route
from netlist_io.bookshelf.rows import read_rows
from netlist_io.design import MAX_LENGTH, ORIENTATIONS, Constraints, Design, Placement
from netlist_io.errors import InputError
from netlist_io.geometry import starts
from netlist_io.threads import side_by_side

_REQUIRED = (".nodes", ".pl", ".scl")
_FIXED = ("terminal", "fixed", "/fixed")
_FIXED_NOT_BLOCKING = ("terminal_ni", "fixed_ni", "/fixed_ni")
_OUTPUTS = ("o", "out", "output")
_DIRECTIONS = (*_OUTPUTS, "i", "in", "input", "b", "inout", "u")


class _Nets(NamedTuple):
    start: Indices
    pin_cell: Indices
    pin_offset: Points
    pin_drives: Mask
    weight: Floats
    names: Names


def read_design(path: Path) -> Design:
    """Read the design that an `.aux` file, or the only one in a folder, names."""
    aux = _find_aux(path)
    paths = _listed_files(aux)
    cells, nets_file = side_by_side(partial(_read_cells, paths), partial(_open_nets, paths))
    names, size, fixed, blocking, given = cells
    nets = _read_nets(nets_file, paths, names)
    shape_cell, shape_boxes = _read_shapes(paths.get(".shapes"), names)
    design = Design(
        name=files.uncompressed(aux).stem,
        cell_names=names,
        size=size,
        fixed=fixed,
        blocking=blocking,
        given=given,
        net_start=nets.start,
        net_weight=nets.weight,
        pin_cell=nets.pin_cell,
        pin_offset=nets.pin_offset,
        pin_drives=nets.pin_drives,
        rows=read_rows(paths[".scl"]),
        constraints=Constraints.none(len(names)),
        shape_cell=shape_cell,
        shape_boxes=shape_boxes,
        net_names=nets.names,
        sources=(aux, *paths.values()),
    )
    return replace(design, metal=read_route(paths[".route"], design)) if ".route" in paths else design


def read_placement(path: Path, design: Design) -> Placement:
    """Read a `.pl` file for `design`. Cells that it leaves out have no place."""
    return _read_places(BookshelfFile(files.find(path) or path), design.cell_names)[1]


def read_places(path: Path) -> tuple[Names, Placement]:
    """The names and places in a `.pl` file, whatever design it belongs to."""
    file = BookshelfFile(path)
    cell_names = file.text(file.first[file.records])
    return cell_names, _read_places(file, cell_names)[1]


def _find_aux(path: Path) -> Path:
    if path.is_dir():
        found = sorted({files.uncompressed(f) for f in path.glob("[!.]*") if files.kind_of(f) == ".aux"})
        if len(found) != 1:
            raise InputError(f"holds {len(found)} .aux files; name the design's .aux file", path)
        path = found[0]
    aux = files.find(path)
    if aux is None:
        raise InputError("no such file; name a Bookshelf .aux file or its folder", path)
    if files.kind_of(aux) != ".aux":
        raise InputError("is not a Bookshelf .aux file; name the design's .aux file or its folder", path)
    return aux


def _listed_files(aux: Path) -> dict[str, Path]:
    """The files that the `.aux` names, by kind. Kinds that placement does not need may be absent."""
    file = BookshelfFile(aux)
    tokens, _ = file.after(file.records, 0)
    paths: dict[str, Path] = {}
    for token, name in zip(tokens, file.text(tokens), strict=True):
        kind = files.kind_of(Path(name))
        path = files.find(aux.parent / name)
        if kind in (*_REQUIRED, ".nets", ".shapes"):
            if path is None:
                raise file.error(f"names {name!r}, which is not in {aux.parent}; copy it there", token)
            if paths.get(kind, path) != path:
                raise file.error(f"names two {kind} files; keep one", token)
        if path is not None:
            paths[kind] = path
    for kind in _REQUIRED:
        if kind not in paths:
            raise file.error(f"names no {kind} file; add one")
    return paths


def _read_cells(paths: dict[str, Path]) -> tuple[Names, Floats, Mask, Mask, Placement]:
    """Their names, their sizes, whether each is fixed and blocking, and their places."""
    nodes = BookshelfFile(paths[".nodes"])
    (names, size), pl = side_by_side(partial(_read_nodes, nodes), partial(BookshelfFile, paths[".pl"]))
    fixed = np.zeros(len(names), bool)
    blocking = np.ones(len(names), bool)
    listed, given = _read_places(pl, names)
    for file, cells in ((nodes, np.arange(len(names))), (pl, listed)):
        words, owner = file.after(file.records, 1)
        fixed[cells[owner[file.spell(words, *_FIXED, *_FIXED_NOT_BLOCKING)]]] = True
        blocking[cells[owner[file.spell(words, *_FIXED_NOT_BLOCKING)]]] = False
    _check_places(pl, listed, given, names, fixed)
    return names, size, fixed, blocking, given


def _read_nodes(file: BookshelfFile) -> tuple[Names, Floats]:
    first = file.first[file.records]
    length = file.length[file.records]
    if not len(first):
        raise file.error("lists no node. Is the file truncated?")
    file.check_count("NumNodes", len(first))
    sized = ~file.spell(first + (length > 1), *_FIXED, *_FIXED_NOT_BLOCKING)  # A terminal may be a bare point.
    size_tokens = file.need_words(file.records[sized], 3, "name width height")[:, None] + np.arange(1, 3)
    size = np.zeros((len(first), 2))
    size[sized] = file.numbers(size_tokens, "a node's size", MAX_LENGTH)
    file.refuse(size[sized] < 0, size_tokens, "a node's size is {}, which is negative; correct it")
    words, _ = file.after(file.records, 3)
    known = file.spell(words, *_FIXED, *_FIXED_NOT_BLOCKING, "x", "y", "r90", "movable")
    file.refuse(~known, words, "unknown word {} after a node's size; expected terminal, terminal_NI, X, Y or R90")
    names = file.text(first)
    file.refuse_repeats(file.word[first], first)
    return names, size


def _read_places(file: BookshelfFile, nodes: Names) -> tuple[Indices, Placement]:
    """The cell of each record, and the placement."""
    first = file.need_words(file.records, 3, "name x y")
    cells = file.cells(first, nodes)
    file.refuse_repeats(cells, first)
    xy = np.full((len(nodes), 2), np.nan)
    orientation = np.zeros(len(nodes), np.uint8)
    xy[cells] = file.numbers(first[:, None] + np.arange(1, 3), "a coordinate")
    xy[(abs(xy) >= MAX_LENGTH).any(1)] = np.nan  # Some tools write the largest double for "unplaced".
    words, owner = file.after(file.records, 3)
    known = file.spell(words, "/", "placed", "/placed", *_FIXED, *_FIXED_NOT_BLOCKING)
    for code, name in enumerate(map(str.lower, ORIENTATIONS)):
        turned = file.spell(words, name, f"/{name}")
        orientation[cells[owner[turned]]] = code
        known |= turned
    file.refuse(~known, words, f"unknown word {{}}; expected /FIXED, /FIXED_NI or one of {' '.join(ORIENTATIONS)}")
    return cells, Placement(xy, orientation)


def _check_places(file: BookshelfFile, listed: Indices, given: Placement, names: Names, fixed: Mask) -> None:
    lost = fixed & np.isnan(given.xy[:, 0])
    if lost.any():
        raise file.error(f"the fixed node {names[lost][0]!r} has no place; add one. Is the file truncated?")
    # The lost part of a truncated file may have fixed some cells, so half a list cannot be trusted.
    if len(listed) < len(names) and not fixed[listed].all():
        missing = np.delete(names, listed)[0]
        raise file.error(f"node {missing!r} is missing; list all nodes, or only the fixed ones. Is the file truncated?")


def _open_nets(paths: dict[str, Path]) -> BookshelfFile | None:
    return BookshelfFile(paths[".nets"]) if ".nets" in paths else None


def _read_nets(file: BookshelfFile | None, paths: dict[str, Path], nodes: Names) -> _Nets:
    if file is None:
        no_pins = np.zeros(0, np.int32), np.zeros((0, 2)), np.zeros(0, bool)
        return _Nets(np.zeros(1, np.int32), *no_pins, np.zeros(0), np.zeros(0, object))
    if not len(file.records) and not len(file.counts):
        raise file.error("lists no net; the file is truncated, or needs the line `NumNets : 0`")
    opens_net = file.spell(file.first[file.records], "netdegree")
    heads = file.records[opens_net]
    pins = file.records[~opens_net]
    first = file.first[pins]
    length = file.length[pins]
    pin_net = np.cumsum(opens_net)[~opens_net] - 1
    file.refuse(pin_net < 0, first, "{} stands before the first NetDegree; remove it, or start it with #")
    degree_tokens = file.need_words(heads, 2, "NetDegree : count") + 1
    degree = np.bincount(pin_net, minlength=len(heads))
    cause = "NetDegree is {} but another number of pins follows; the file is truncated, or the count needs correcting"
    file.refuse(file.numbers(degree_tokens, "NetDegree") != degree, degree_tokens, cause)
    file.check_count("NumNets", len(heads))
    file.check_count("NumPins", len(pins))

    names = np.full(len(heads), "", object)
    named = np.flatnonzero(file.length[heads] > 2)
    names[named] = file.text(degree_tokens[named] + 1)
    (offset, drives), cells = side_by_side(partial(_read_pins, file, first, length), partial(file.cells, first, nodes))
    weight = np.ones(len(heads))
    if ".wts" in paths:
        _read_weights(BookshelfFile(paths[".wts"]), nodes, file, degree_tokens[named] + 1, named, weight)
    return _Nets(starts(degree), cells, offset, drives, weight, names)


def _read_pins(file: BookshelfFile, first: Indices, length: Indices) -> tuple[Points, Mask]:
    """Each pin's offset, and whether it drives."""
    second = first + (length > 1)
    directed = (length > 1) & file.spell(second, *_DIRECTIONS)
    numbers = length - 1 - directed
    file.refuse(numbers == 1, first, "the pin on {} is incomplete; expected `node I|O|B : dx dy`")
    given = slice(None) if numbers.all() else numbers > 0
    x = (second + directed)[given]
    offset = np.zeros((len(first), 2))
    offset[given] = file.numbers(np.column_stack([x, x + 1]), "a pin offset", MAX_LENGTH)
    return offset, directed & file.spell(second, *_OUTPUTS)


def _read_weights(
    file: BookshelfFile,
    nodes: Names,
    nets: BookshelfFile,
    name_tokens: Indices,
    named: Indices,
    weight: Floats,
) -> None:
    """Set the weights of the `named` nets, unless the file weighs nodes, which placement has no use for."""
    first = file.first[file.records]
    node_entries = (file.look_up(first, nodes) >= 0).sum()
    if not len(first) or node_entries == len(nodes):
        return
    entry = nets.look_up(name_tokens, file.text(first))
    named = named[entry >= 0]
    entry = entry[entry >= 0]
    if len(entry) >= node_entries:
        tokens = file.need_words(file.records[entry], 2, "net weight") + 1
        weight[named] = file.numbers(tokens, "a net weight", 1e9)
        file.refuse(weight[named] < 0, tokens, "a net weight is {}, which is negative; correct it")


def _read_shapes(path: Path | None, nodes: Names) -> tuple[Indices, Floats]:
    if path is None:
        return np.zeros(0, np.int32), np.zeros((0, 4))
    file = BookshelfFile(path)
    opens_node = file.length[file.records] == 2
    heads = file.first[file.records[opens_node]]
    first = file.need_words(file.records[~opens_node], 5, "shape x y width height")
    node = np.cumsum(opens_node)[~opens_node] - 1
    file.refuse(node < 0, first, "shape {} stands before the first `node : count` line; add one")
    wrong_count = file.numbers(heads + 1, "a shape count") != np.bincount(node, minlength=len(heads))
    file.refuse(wrong_count, heads, "node {} has another number of shapes than it says. Is the file truncated?")
    file.check_count("NumNonRectangularNodes", len(heads))
    boxes = file.numbers(first[:, None] + np.arange(1, 5), "a shape's place or size", MAX_LENGTH)
    file.refuse(boxes[:, 2:].min(1) < 0, first, "shape {} has a negative size; correct it")
    boxes[:, 2:] += boxes[:, :2]
    return file.cells(heads, nodes)[node], boxes
