from dataclasses import asdict, replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from netlist_io import Placement
from netlist_io.bookshelf import read_design, write_design, write_placement
from tests.designs import TINY, random_floorplan


@given(st.integers(0, 1000))
def test_a_design_reads_back_exactly(tmp_path_factory, seed):
    design, xy = random_floorplan(seed, 0.1)
    random, fixed = np.random.default_rng(seed), np.flatnonzero(design.fixed)
    design = replace(
        design,
        given=Placement(xy, random.integers(8, size=len(xy)).astype(np.uint8)),
        blocking=~design.fixed | (random.random(len(xy)) < 0.5),
        net_weight=random.choice([1, 0.3, 7], design.nets),
        pin_offset=random.normal(size=design.pin_offset.shape),
        pin_drives=random.random(len(design.pin_cell)) < 0.3,
        shape_cell=fixed.repeat(2),
        shape_boxes=np.tile([[0, 0, 4, 1.0], [0, 1, 1, 3]], (len(fixed), 1)),
    )
    back = read_design(write_design(tmp_path_factory.mktemp("design"), design))
    np.testing.assert_equal(asdict(replace(back, sources=(), net_names=None)), asdict(design))


def test_names_keep_their_bytes(tiny, tmp_path):
    odd = b"|u$1/\xe9:x(3)"
    renamed = {kind: TINY[kind].encode().replace(b"pad ", odd + b" ") for kind in ("nodes", "nets", "pl")}
    design = read_design(tiny(**renamed))
    write_placement(tmp_path / "out.pl", design, design.given)
    assert (tmp_path / "out.pl").read_bytes().endswith(b"c 2 10 : N\n" + odd + b" -6 3 : E /FIXED\n")
