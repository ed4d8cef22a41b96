"""The GPU path, as far as it can be checked without a GPU."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import placer_plugin
from netlist_io import Regions, bookshelf, fpga
from netlist_io.design import HOLD
from placer_plugin.forces import density, descent, dynamic_features, pairs, scalars, trees, wirelength
from placer_plugin.generators import AsicSpec, FpgaSpec, generate_asic, generate_fpga
from placer_plugin.network import messages
from placer_plugin.network.weights import load_model
from placer_plugin.pipeline import stages
from placer_plugin.refinement import slice_moves, tiles
from placer_plugin.training.rollouts import Example, Rollouts
from tests.gpu.shaped import Shaped, needs_the_extra, place_on
from tests.gpu.strict import Strict
from tests.library import chain, def_text

KERNELS = {
    name
    for module in (density, descent, scalars, dynamic_features, wirelength, pairs, trees, messages, tiles, slice_moves)
    for name, value in vars(module).items()
    if hasattr(value, "py_func")
}


@pytest.fixture
def chip(device):
    return generate_fpga(FpgaSpec(str(device), cells=300))


@pytest.fixture
def routed(save, lef):
    """It has hot spots, a pin to place, a region of two boxes, and cells that turn over."""
    components, nets = chain(["INV", "STIFF", "BARE"] * 40)
    design = placer_plugin.read(
        save("top.def", def_text(components, [*nets, "in ( PIN in ) ( u0 A )"], ["in + NET in"])), lef=lef
    )
    assert len(design.loose_pins) == 1
    boxes = design.core[:2].tolist() * 2 + np.array([[0, 0, 4, 4], [4, 4, 8, 8]])
    regions = Regions(np.array(["r"]), np.array([HOLD]), boxes, np.array([0, 0]))
    region = np.where(np.arange(design.cells) < 10, 0, -1)
    return replace(design, constraints=replace(design.constraints, regions=regions, region=region))


def test_a_gpus_way_of_working_gives_the_cpus_wirelength():
    design = generate_asic(AsicSpec(cells=5000, planted=True))
    shaped, plain = (place_on(Shaped(), design), placer_plugin.place(design, device="cpu"))
    assert shaped.report["hpwl"] == pytest.approx(plain.report["hpwl"], rel=0.02)


@pytest.mark.parametrize("name", ["mixed", "routed", "chip"])
def test_a_loop_is_replayed_without_the_host(request, name):
    design, strict = request.getfixturevalue(name), Strict()
    result = place_on(strict, design, effort="low")
    assert strict.replays == result.report["loops"] - 1
    assert (result.placement.xy == place_on(Shaped(), design, effort="low").placement.xy).all()


@pytest.mark.parametrize("name", ["strapped", "timed"])
def test_straps_and_timing_keep_to_the_device(request, name):
    path, options = request.getfixturevalue(name)
    strict, shaped = (place_on(device, path, **options) for device in (Strict(), Shaped()))
    assert strict.report["legal"]
    assert (strict.placement.xy == shaped.placement.xy).all()


def test_starts_take_turns_and_the_best_is_kept(mixed, monkeypatch):
    monkeypatch.setattr(stages, "starts_for", lambda design, effort: 6)
    strict, options = Strict(), {"stage": "legal", "loops": 8}
    best = place_on(strict, mixed, effort="high", **options).report
    assert strict.queues[:12] == [*range(6)] * 2
    assert best["loops"] == 6 * 8
    assert best["hpwl"] <= place_on(Shaped(), mixed, **options).report["hpwl"]


def test_a_revision_and_a_training_run_keep_to_the_device(mixed, tmp_path):
    placer_plugin.place(mixed, loops=5).write(tmp_path / "first.pl")
    assert place_on(Strict(), mixed, like=tmp_path / "first.pl").report["legal"]
    outcomes = []
    for each in (Strict(), Shaped()):
        with each.in_use():
            outcomes.append(Rollouts(Example(mixed), 0, each).measure(load_model(), 5, 0)._replace(seconds=0))
    assert outcomes[0] == outcomes[1]


@needs_the_extra
def test_every_kernel_agrees_with_the_cpu_in_numbas_simulator(chip, strapped, timed, tmp_path):
    rows = generate_asic(AsicSpec(cells=300, macros=2))
    paths = bookshelf.write_design(tmp_path / "rows", rows), fpga.write_design(tmp_path / "fpga", chip, "")
    cases = (json.dumps(case, default=str) for case in (*((path, {}) for path in paths), strapped, timed))
    command = [sys.executable, "-m", "tests.gpu.simulated", *cases]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(
        command, env=environment, cwd=Path(__file__).parents[3], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.split()) == KERNELS


@needs_the_extra
def test_every_kernel_compiles_for_hopper_without_float64(mixed, chip, timed):
    from tests.gpu.compiled import Compiling, assemble

    compiling = Compiling()
    for design, options in ((mixed, {}), (chip, {}), timed):
        place_on(compiling, design, loops=2, **options)
    assert compiling.ptx.keys() == KERNELS
    for name, ptx in compiling.ptx.items():
        assert ".target sm_90" in ptx
        assert ".f64" not in ptx, name
        assert assemble(ptx)
