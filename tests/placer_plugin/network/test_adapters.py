import json
import os
from dataclasses import replace

import numpy as np
import pytest

import placer_plugin
from placer_plugin.cli import run
from placer_plugin.looped.depth import DepthRule
from placer_plugin.network.adapters import Adapter, known_cells, load_adapter, save_adapter
from placer_plugin.network.frozen import FIRST_SHIPPED, SHIPPED, read_model


def adapter_for(design, **weights):
    cells = sorted(known_cells(design))
    return Adapter(weights, DepthRule((10**6,), (7,), 0.2), read_model(SHIPPED)[0].stored, "lfs", "f", cells, {})


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "a.safetensors"


def test_an_adapter_sets_weights_and_depth_and_loops_overrides_it(mixed, path):
    save_adapter(path, adapter_for(mixed, **{"readout.schedule": np.zeros((7, 7), np.float32)}))
    adapted, base = placer_plugin.place(mixed, adapter=path).report, placer_plugin.place(mixed, loops=7).report
    assert (adapted["loops"], adapted["adapter"], base["adapter"]) == (7, str(path), None)
    assert adapted["hpwl"] != base["hpwl"]
    assert placer_plugin.place(mixed, adapter=path, loops=9).report["loops"] == 9


def test_an_untrained_controller_changes_nothing(mixed, path):
    other = np.random.default_rng(0).standard_normal((4, 5), np.float32)
    save_adapter(path, adapter_for(mixed, **{"controller.condition.0.weight": other}))
    steered, base = placer_plugin.place(mixed, adapter=path), placer_plugin.place(mixed, loops=7)
    assert np.array_equal(steered.placement.xy, base.placement.xy)


def test_an_adapter_of_the_first_shipped_model_gets_that_model(mixed, path):
    save_adapter(path, replace(adapter_for(mixed), base=read_model(FIRST_SHIPPED)[0].stored))
    adapted, first = placer_plugin.place(mixed, adapter=path), placer_plugin.place(mixed, model=FIRST_SHIPPED, loops=7)
    assert np.array_equal(adapted.placement.xy, first.placement.xy)


def test_the_fixed_rules_take_no_adapter(mixed, path):
    save_adapter(path, adapter_for(mixed))
    alone, beside = (placer_plugin.place(mixed, model="untrained", adapter=each) for each in ((), path))
    assert (beside.report["adapter"], beside.report["hpwl"]) == (None, alone.report["hpwl"])
    assert alone.report["hpwl"] != placer_plugin.place(mixed).report["hpwl"]


def test_a_kill_in_mid_write_leaves_the_earlier_adapter_whole(mixed, path, monkeypatch):
    def kill(descriptor):
        assert load_adapter(path).family == "f"
        raise KeyboardInterrupt

    save_adapter(path, adapter_for(mixed))
    monkeypatch.setattr(os, "fsync", kill)
    with pytest.raises(KeyboardInterrupt):
        save_adapter(path, replace(adapter_for(mixed), family="new"))
    assert load_adapter(path) == adapter_for(mixed)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-9], "not a whole adapter"),
        (lambda data: data[:-1] + b"\x01", "not a whole adapter"),
        (lambda data: data.replace(b"[7]", b"[8]"), "not a whole adapter"),
        (lambda data: data.replace(b'version\\": 2', b'version\\": 3'), "upgrade"),
        (None, "another base model"),
    ],
)
def test_an_unusable_adapter_gives_one_line(tiny, path, capsys, spoil, message):
    adapter = adapter_for(placer_plugin.read(tiny()), **{"readout.schedule": np.zeros((7, 7), np.float32)})
    save_adapter(path, adapter if spoil else replace(adapter, base="0" * 64))
    path.write_bytes((spoil or bytes)(path.read_bytes()))
    assert run(["place", str(tiny()), "--adapter", str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert path.name in line
    assert message in line


def test_what_is_recorded_applies_only_to_the_familys_cells(path, lef, device, save, capsys):
    gates = save("gates.v", "module t (input a); NAND u (.A(a), .Y(n)); NAND v (.A(n)); endmodule")
    luts = save("luts.v", "module t; LUT1 l (.O(n)); LUT1 m (.I0(n)); endmodule")
    other = save("other.v", "module t; FOO u (.Y(n)); FOO v (.A(n)); endmodule")
    save_adapter(path, adapter_for(placer_plugin.read(gates, lef=lef)))
    families = '[families.asic]\nadapter = "a.safetensors"\nlef = "*.lef"\n[families.chips]\nfpga = "chip"\n'
    save("placer-plugin.toml", families)

    def place(*arguments):
        assert run(["place", *map(str, arguments), "--report", "r.json"]) == 0
        return json.loads(path.with_name("r.json").read_text()), capsys.readouterr().err

    report, said = place(gates, "--out", "def")
    assert (report["adapter"], report["loops"]) == (path.name, 7)
    assert "used the libraries recorded for 'asic'" in said
    assert run(["check", str(gates), "gates.placed.def"]) == 0
    assert place(gates, "--no-adapter")[0]["adapter"] is None
    report, said = place(luts)
    assert "hpwl_weighted" in report
    assert "used the base model" in said
    report, said = place(other)
    assert (report["adapter"], said.count("are not those of")) == (None, 3)
