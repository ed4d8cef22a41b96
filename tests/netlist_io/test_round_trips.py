"""What is written reads back the same. Bookshelf's own round trip is beside its writer."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import placer_plugin
from netlist_io import Placement, fpga, lefdef
from placer_plugin.generators import FpgaSpec, generate_fpga
from tests.library import chain, def_text

few = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])


@few
@given(st.lists(st.sampled_from(["INV", "NAND", "TALL", "RAM"]), min_size=2, max_size=30), st.integers(0, 1000))
def test_any_placement_survives_def(save, lef, masters, seed):
    design = placer_plugin.read(path := save("in.def", def_text(*chain(masters, seed))), lef=lef)
    random = np.random.default_rng(seed)
    placement = Placement(
        random.integers(-5000, 30_000, (design.cells, 2)) / 1000, random.integers(8, size=design.cells, dtype=np.uint8)
    )
    lefdef.write_def(path.with_name("out.def"), design, placement, with_fillers=False)
    again = placer_plugin.read(path.with_name("out.def"), lef=lef)
    np.testing.assert_allclose(again.given.xy, placement.xy, atol=1e-9)
    np.testing.assert_equal(again.given.orientation, placement.orientation)
    np.testing.assert_equal((again.cell_names, again.pin_cell), (design.cell_names, design.pin_cell))


@few
@given(st.integers(100, 600), st.integers(0, 1000))
def test_a_generated_fpga_design_and_its_result_survive_their_files(device, cells, seed):
    design = generate_fpga(FpgaSpec(str(device), cells, seed=seed))
    with tempfile.TemporaryDirectory() as folder:
        again = placer_plugin.read(fpga.write_design(Path(folder, "chip"), design, "a test"))
        (result := placer_plugin.place(again, effort="low")).write(Path(folder, "out.pl"))
        placement = fpga.read_placement(Path(folder, "out.pl"), again)
    for field in ("cell_names", "fixed", "net_start", "pin_cell"):
        np.testing.assert_equal(getattr(again, field), getattr(design, field))
    np.testing.assert_equal(vars(placement), vars(result.placement))
