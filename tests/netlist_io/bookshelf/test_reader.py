import gzip
import re
from dataclasses import asdict

import numpy as np
import pytest

from netlist_io import InputError
from netlist_io.bookshelf import read_design
from tests.designs import TINY


def contents(design):
    return asdict(design) | {"sources": None}


def edited(kind, old, new):
    assert old in TINY[kind]
    return {kind: TINY[kind].replace(old, new)}


def test_reads_the_tiny_design(tiny):
    design = read_design(tiny())
    assert design.cell_names.tolist() == ["a", "b", "c", "pad"]
    assert design.fixed.tolist() == [False, False, False, True]
    assert (design.net_start.tolist(), design.pin_cell.tolist()) == ([0, 3, 5], [0, 1, 2, 2, 3])
    assert design.pin_offset.tolist() == [[1, 2], [0, -3], [0, 0], [-2.5, 0], [1, 0]]
    assert design.pin_drives.tolist() == [False, True, False, True, False]
    assert design.core.tolist() == [0, 0, 16, 20]
    assert design.obstacles.tolist() == [[-6, 3, -2, 5]]  # turned E, so its sides are swapped


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t "),
        lambda text: text.replace(" : ", ":"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", " # café\n\n#\n"),
        lambda text: ("# café\n" + text).encode("latin-1"),
        lambda text: re.sub(r"\b[A-Z]\w*", lambda word: word[0].lower(), text),
        lambda text: re.sub(r"\b([A-Z]\w*|terminal)", lambda word: word[0].upper(), text),
        lambda text: re.sub(r"(?m) (\d+)$", r" \1.0e0", text),
        lambda text: re.sub(r"(?m)^(UCLA|Num[NTPR]).*\n", "", text),
    ],
)
def test_however_it_is_typed_the_design_is_the_same(tiny, retype):
    clean = contents(read_design(tiny()))
    np.testing.assert_equal(contents(read_design(tiny(**{kind: retype(text) for kind, text in TINY.items()}))), clean)


def test_compressed_files_a_folder_and_unknown_kinds(tiny):
    clean = contents(read_design(tiny()))
    aux = tiny(aux="RowBasedPlacement : tiny.scl tiny.route tiny.pl tiny.nets tiny.nodes absent.wts")
    for path in list(aux.parent.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    np.testing.assert_equal(contents(read_design(aux.parent)), clean)


@pytest.mark.parametrize(
    ("change", "blocking"),
    [
        (edited("pl", "a 0 0 : N", "a 0 0 : N /FIXED"), True),
        (edited("pl", "a 0 0 : N", "a 0 0 / N / FIXED"), True),
        (edited("pl", "a 0 0 : N", "a 0 0 /FIXED_NI"), False),
        (edited("nodes", "a 4 10", "a 4 10 terminal : R90 Y X"), True),
        (edited("nodes", "a 4 10", "a 4 10 terminal_NI"), False),
    ],
)
def test_ways_to_fix_a_cell(tiny, change, blocking):
    design = read_design(tiny(**change))
    assert (design.fixed[0], design.blocking[0]) == (True, blocking)


def test_unplaced_cells_and_a_pl_of_fixed_cells_only(tiny):
    for change in (edited("pl", "a 0 0", "a 1.79769e+308 1.79769e+308"), {"pl": "pad -6 3 : E"}):
        assert np.isnan(read_design(tiny(**change)).given.xy[0]).all()


def test_subrows(tiny):
    change = edited("scl", "NumSites : 8", "NumSites : 3\n SubrowOrigin : 9 Numsites : 2")
    assert read_design(tiny(**change)).rows.boxes[:2].tolist() == [[0, 0, 6, 10], [9, 0, 13, 10]]


def test_weights_count_only_when_they_name_nets(tiny):
    assert read_design(tiny(wts="UCLA wts 1.0\nn2 3.5\n")).net_weight.tolist() == [1, 3.5]
    named_like_a_node = edited("nets", "n2", "c")
    assert read_design(tiny(wts="a 40\nb 20\nc 60\npad 0\n", **named_like_a_node)).net_weight.tolist() == [1, 1]


def test_shapes_replace_a_fixed_cells_outline(tiny):
    shapes = "shapes 1.0\nNumNonRectangularNodes : 1\npad : 2\n Shape_0 -6 3 4 1\n Shape_1 -6 4 1 1\n"
    design = read_design(tiny(aux=TINY["aux"].strip() + " tiny.shapes", shapes=shapes))
    assert design.obstacles.tolist() == [[-6, 3, -2, 4], [-6, 4, -5, 5]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edited("nets", " c I\n", " d I\n"), r"tiny.nets:7: unknown node 'd'"),
        (edited("pl", "b 4", "bb 4"), r"tiny.pl:3: unknown node 'bb'"),
        (edited("nodes", "b 2 10", "b NaN 10"), r"tiny.nodes:5: .*'NaN'.* not a finite"),
        (edited("nodes", "b 2 10", "b 2,5 10"), r"tiny.nodes:5: .*'2,5'"),
        (edited("nodes", "b 2 10", "b -2 10"), r"tiny.nodes:5: .*negative"),
        (edited("nodes", "b 2 10", "a 2 10"), r"tiny.nodes:5: node 'a' is listed twice"),
        (edited("nodes", "terminal\n", "termi"), r"tiny.nodes:7: unknown word 'termi'"),
        (edited("nodes", "NumNodes : 4", "NumNodes : 1000000000"), r"tiny.nodes:7: .*truncated"),
        (edited("pl", "b 4 0", "b 4 nan"), r"tiny.pl:3: .*'nan'"),
        (edited("pl", ": E", ": R90"), r"tiny.pl:5: unknown word 'R90'"),
        (edited("nets", "0 -3", "0 inf"), r"tiny.nets:6: .*'inf'"),
        (edited("nets", "0 -3", "0"), r"tiny.nets:6: .*incomplete"),
        (edited("scl", "Height : 10", "Height : nan"), r"tiny.scl:5: Height is 'nan'"),
        (edited("scl", "Sitespacing : 2", "Sitespacing : 0"), r"tiny.scl:3: .*above 0"),
        (edited("scl", "Horizontal", "Vertical"), r"tiny.scl:3: vertical"),
        (edited("aux", "tiny.nets", "other.nets"), r"tiny.aux:1: names 'other.nets'"),
        (edited("aux", " tiny.scl", ""), r"names no .scl"),
        ({"nodes": TINY["nodes"].encode("utf-16")}, r"tiny.nodes: .*UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_place(tiny, change, message):
    with pytest.raises(InputError, match=message):
        read_design(tiny(**change))


@pytest.mark.parametrize("kind", ["nodes", "nets", "pl", "scl"])
def test_a_file_cut_anywhere_before_its_last_line_is_refused(tiny, kind):
    for length in range(TINY[kind].rstrip().rindex("\n") + 2):
        with pytest.raises(InputError, match=f"tiny.{kind}"):
            read_design(tiny(**{kind: TINY[kind][:length]}))
