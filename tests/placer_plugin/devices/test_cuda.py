"""On a real GPU. Run these alone with `pytest -m gpu`."""

import pytest
import torch

import placer_plugin
from placer_plugin.generators import AsicSpec, FpgaSpec, generate_asic, generate_fpga
from tests.designs import tensors_of

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]


@pytest.mark.parametrize("kind", ["rows", "fpga"])
def test_it_gives_the_cpus_wirelength_and_the_same_bytes_twice(device, kind):
    design = generate_fpga(FpgaSpec(str(device))) if kind == "fpga" else generate_asic(AsicSpec(20_000, planted=True))
    first, second, on_cpu = (placer_plugin.place(design, device=name) for name in ("cuda", "cuda", "cpu"))
    assert first.report["device"].startswith("cuda:")
    assert first.report["hpwl"] == pytest.approx(on_cpu.report["hpwl"], rel=0.03)
    assert (first.placement.xy == second.placement.xy).all()


@pytest.mark.parametrize("name", ["strapped", "timed"])
def test_straps_and_timing(request, name):
    path, options = request.getfixturevalue(name)
    on_gpu, on_cpu = (placer_plugin.place(path, device=device, **options).report for device in ("cuda", "cpu"))
    assert on_gpu["legal"]
    assert on_gpu["hpwl"] == pytest.approx(on_cpu["hpwl"], rel=0.2)  # Tiny designs vary much.


def test_a_batch_is_no_worse_than_its_first_start(mixed):
    one, many = (placer_plugin.place(mixed, device="cuda", stage="legal", effort=e).report for e in ("default", "high"))
    assert many["loops"] > 4 * one["loops"]
    assert many["hpwl"] <= one["hpwl"]


def test_tensors_come_back_on_the_device(mixed):
    tensors = tensors_of(mixed, "cuda")
    xy, report = placer_plugin.place_tensors(**tensors, device="cuda")
    assert (xy.device, report["device"]) == (tensors["xy"].device, str(xy.device))


def test_adapting(tmp_path):
    placer_plugin.generate(tmp_path / "family", count=3, cells=500)
    facts = placer_plugin.adapt(
        tmp_path / "family", tmp_path / "a.safetensors", device="cuda", generations=1, threads=2
    )
    assert facts["generations"] == 1


def test_running_out_of_memory_is_one_line():
    design = generate_asic(AsicSpec(200_000))
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2**26 / torch.cuda.get_device_properties(0).total_memory)
    try:
        with pytest.raises(placer_plugin.PlacerError, match="out of memory"):
            placer_plugin.place(design, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
