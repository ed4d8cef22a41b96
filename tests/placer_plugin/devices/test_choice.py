import os
import subprocess
import sys
import warnings
from types import SimpleNamespace

import pytest
import torch

import placer_plugin
from placer_plugin.cli import run
from placer_plugin.devices import choice
from placer_plugin.devices.choice import choose_device
from tests.gpu.shaped import Shaped, needs_the_extra

_MODULE = "placer_plugin.devices.cuda"


class _Working(Shaped):
    def __init__(self, threads, index):
        super().__init__()
        self.index = index

    def self_test(self):
        pass


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(choice, "_has_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setitem(sys.modules, _MODULE, SimpleNamespace(Cuda=_Working))
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.delenv("LOCAL_RANK", raising=False)


def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, _MODULE, None)


def with_an_old_driver(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn("The driver is too old\nMore", stacklevel=1))


def with_a_broken_compiler(monkeypatch):
    monkeypatch.setattr(_Working, "self_test", lambda self: {}["libnvvm"])


def with_torch_for_cpus(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (without_the_extra, "placer-plugin[cuda]"),
        (with_an_old_driver, "too old"),
        (with_a_broken_compiler, "libnvvm"),
        (with_torch_for_cpus, "without CUDA"),
    ],
)
def test_auto_says_why_and_uses_the_cpu_but_cuda_is_refused(
    two_gpus, monkeypatch, tiny, tmp_path, capsys, spoil, cause
):
    spoil(monkeypatch)
    monkeypatch.setattr(choice, "_CELLS_TO_START_A_GPU", 0)
    for device, status, written in (("cuda", 2, False), ("auto", 0, True)):
        assert run(["place", str(tiny()), "--out", str(tmp_path / "out.pl"), "--device", device]) == status
        (line,) = (line for line in capsys.readouterr().err.splitlines() if "Compiling" not in line)
        assert cause in line
        assert (tmp_path / "out.pl").exists() == written


def test_a_gpu_is_chosen_by_number_or_by_rank(two_gpus, monkeypatch):
    assert [choose_device(name, 1).index for name in ("auto", "cuda", torch.device("cuda:1"))] == [None, None, 1]
    assert not choose_device("cpu", 1).is_gpu
    with pytest.raises(placer_plugin.InputError, match="the last GPU is cuda:1"):
        choose_device("cuda:2", 1)
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert [choose_device(name, 1).index for name in ("auto", "cuda:0")] == [1, 0]


def test_auto_starts_a_gpu_only_for_enough_cells(two_gpus, monkeypatch):
    assert [choose_device("auto", 1, cells).is_gpu for cells in (10_000, 100_000)] == [False, True]
    assert choose_device("auto", 1, 10_000).note is None
    assert choose_device("cuda", 1, 10).is_gpu
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    assert choose_device("auto", 1, 10_000).is_gpu


def test_if_the_gpu_fails_under_auto_the_cpu_places_the_design(two_gpus, monkeypatch, mixed):
    def fail(*_):
        raise RuntimeError("illegal address\nMore")

    monkeypatch.setattr(choice, "_CELLS_TO_START_A_GPU", 0)
    monkeypatch.setattr(_Working, "share_out", fail)
    result = placer_plugin.place(mixed, threads=2)
    assert result.report["device_note"] == "Using the CPU, as the GPU failed (illegal address)."
    assert (result.placement.xy == placer_plugin.place(mixed, device="cpu", threads=2).placement.xy).all()
    with pytest.raises(RuntimeError, match="illegal address"):
        placer_plugin.place(mixed, device="cuda")


def test_with_no_gpu_nothing_is_said_and_torch_is_not_imported(tiny):
    script = """import sys, placer_plugin, placer_plugin.devices.choice as choice
choice._CELLS_TO_START_A_GPU = 0
assert placer_plugin.place(sys.argv[1]).report["device_note"] is None
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, tiny()], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)


@needs_the_extra
@pytest.mark.parametrize("text", ["CUDA out of memory.\nTried 2 GiB", "CUDA_ERROR_OUT_OF_MEMORY", "CUFFT_ALLOC_FAILED"])
def test_a_full_gpu_is_one_line(text):
    from placer_plugin.devices.cuda import reporting_full_memory

    with pytest.raises(placer_plugin.PlacerError, match=r"^cuda:1 is out of memory"), reporting_full_memory("cuda:1"):
        raise RuntimeError(text)
    with pytest.raises(RuntimeError, match="other"), reporting_full_memory("cuda:1"):
        raise RuntimeError("other")
