import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import placer_plugin
from placer_plugin.adaptation import fitting
from placer_plugin.cli import run
from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.network.adapters import load_adapter
from placer_plugin.network.frozen import read_model
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import arrays_of, load_model, save_model
from placer_plugin.training.evolution import spread_of

QUICK = {"minutes": 0.5, "generations": 2, "threads": 1}
WORDS = ["adapt", "--designs", "family", "--minutes", "0.5", "--threads", "1", "--generations", "2"]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.setattr("placer_plugin.adaptation.validation._MOST_SEEDS", 2)


def save_spoilt():
    spoilt = PlacementNetwork(Architecture())
    spoilt.readout.schedule.data[3, :5] = 1.5  # Its steps are far too long.
    save_model(Path("spoilt"), spoilt)
    return spoilt


def torchrun(*words):
    launcher = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    command = [sys.executable, "-m", *launcher, "-m", "placer_plugin", *words]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )


@pytest.mark.parametrize("options", [[], ["--scheme", "fixed"]])
def test_the_two_commands_place_a_netlist_legally_on_the_familys_device(device, capsys, options):
    placer_plugin.generate("mlcad", like=device, cells=400, count=2)
    Path("design.v").write_text("module t (input c); LUT1 l (.O(n)); FDRE f (.D(n), .C(c)); endmodule")
    Path("placer-plugin.toml").write_text(mine := "# Mine.\nseed  = 3 # odd\n")
    assert run(["adapt", "--designs", "mlcad/", "--minutes", "0.02", *options]) == 0
    assert "`place` now takes the device in mlcad/" in capsys.readouterr().out
    assert run(["place", "design.v", "--out", "pl"]) == 0
    assert "used the device" in capsys.readouterr().err
    assert placer_plugin.check("design.placed", "design.placed.pl")["legal"]
    assert Path("placer-plugin.toml").read_text().startswith(mine)


def test_lfs_mends_a_model_and_leaves_its_encoder_and_processor_bit_for_bit(capsys):
    def recorded():
        return tomllib.loads(Path("placer-plugin.toml").read_text())["families"]["family"]

    placer_plugin.generate("family", cells=300)
    spoilt = save_spoilt()
    assert run([*WORDS[:-1], "8", "--model", "spoilt", "--report", "r.json"]) == 0
    assert "needs --model spoilt" in capsys.readouterr().out
    assert json.loads(Path("r.json").read_text())["learning"]["wirelength"] < 0.97
    path = Path(recorded()["adapter"])
    old, new, data = (
        arrays_of(spoilt),
        read_model(Path("spoilt"))[0].adapted(load_adapter(path), path).weights,
        path.read_bytes(),
    )
    assert {name.split(".")[0] for name in old if old[name].tobytes() != new[name].tobytes()} == {
        "controller",
        "readout",
    }
    assert run([*WORDS, "--model", "spoilt", "--scheme", "fixed"]) == 0
    assert "so it is kept" in capsys.readouterr().out
    assert (path.read_bytes(), recorded()["adapter"]) == (data, path.name)


def test_without_a_gain_place_behaves_as_before(monkeypatch, capsys):
    monkeypatch.setattr("placer_plugin.adaptation.validation.PRETRAINING_LOOPS", 2)
    (aux,) = placer_plugin.generate("family", cells=300)
    assert run([*WORDS, "--scheme", "fixed"]) == 0
    assert "Nothing was gained, so no adapter is recorded" in capsys.readouterr().out
    assert run(["place", str(aux), "--report", "r.json"]) == 0
    assert json.loads(Path("r.json").read_text())["hpwl"] == placer_plugin.place(aux).report["hpwl"]


@pytest.mark.parametrize("scheme", SCHEMES.values())
def test_a_scheme_perturbs_its_parts_and_no_others(scheme):
    network = load_model()
    spread = spread_of(network, fitting.spreads_of(scheme))
    parts = np.concatenate([[name.split(".")[0]] * each.numel() for name, each in network.named_parameters()])
    assert set(parts[spread > 0]) == set(scheme.parts)


def test_lfs_trains_a_small_share_of_the_weights():
    network = load_model()
    trained, every = fitting.trained_weights(network, SCHEMES["lfs"]), arrays_of(network)
    assert sum(map(np.size, trained.values())) <= 0.16 * sum(map(np.size, every.values()))


def test_a_shorter_run_is_recorded_but_is_not_called_learning():
    placer_plugin.generate("family", cells=300)
    report = placer_plugin.adapt("family", scheme="loop", **QUICK)
    (design,) = report["validation"]
    assert design["best"] == design["after"]
    assert design["low"]["steps"] < 0.5 * design["before"]["steps"]
    assert design["before"]["seconds"] > 0
    assert not report["learning"]["gained"]


def test_with_liberty_each_design_is_timed_by_its_own_sdc(timed):
    design, options = timed
    report = placer_plugin.adapt(design.parent, lib=options["lib"], wire_rc=options["wire_rc"], **QUICK)
    placed = placer_plugin.place(design, **options).report
    assert report["validation"][0]["before"]["tns"] == pytest.approx(placed["tns"], rel=0.2)
    options["sdc"].unlink()
    with pytest.raises(placer_plugin.InputError, match=r"has no SDC files beside it.*top\.sdc"):
        placer_plugin.adapt(design.parent, lib=options["lib"])
    with pytest.raises(placer_plugin.InputError, match="give them with --lib"):
        placer_plugin.adapt(design.parent, objective="timing")


def test_training_toward_references_on_pieces_reports_their_error(monkeypatch):
    monkeypatch.setattr("placer_plugin.adaptation.training_set._PIECE_CELLS", 150)
    monkeypatch.setattr("placer_plugin.adaptation.training_set._LARGEST_WHOLE", 300)
    placer_plugin.generate("family", cells=600, count=2, planted=True)
    report = placer_plugin.adapt("family", objective="reference", scheme="loop-tune", **QUICK)
    assert 0 < report["validation"][0]["after"]["error"] < 0.29  # Every cell at the centre would score that.
    assert {name.split(".")[0] for name in load_adapter(Path(report["adapter"])).weights} == {
        "encoder",
        "processor",
        "readout",
    }


def test_a_killed_run_and_two_ranks_give_the_same_weights_as_one_whole_run():
    def kill(stage, share):
        if stage == "train":
            raise KeyboardInterrupt

    placer_plugin.generate("family", cells=200, count=2)
    save_spoilt()
    said, roomy = [], QUICK | {"model": "spoilt"}
    placer_plugin.adapt("family", "whole.safetensors", **roomy | {"threads": 2})
    with pytest.raises(KeyboardInterrupt):
        placer_plugin.adapt("family", "resumed.safetensors", progress=kill, **roomy)
    placer_plugin.adapt("family", "resumed.safetensors", notify=said.append, **roomy)
    assert "Resuming after generation 1 of 2." in said
    assert Path("resumed.safetensors").read_bytes() == Path("whole.safetensors").read_bytes()
    assert not list(Path().glob("*.checkpoint"))
    done = torchrun(*WORDS, "--model", "spoilt", "--out", "ranks.safetensors")
    assert (done.returncode, done.stdout.count("wirelength  steps")) == (0, 1)
    one, two = (load_adapter(Path(f"{name}.safetensors")).weights for name in ("whole", "ranks"))
    assert all(np.array_equal(one[name], two[name]) for name in one)
    assert one["controller.head.weight"].any()


def test_ranks_share_out_designs_and_outlast_a_bad_one():
    designs = placer_plugin.generate("family", cells=200, count=3)
    done = torchrun("place", "absent.aux", *map(str, designs))
    assert done.returncode != 0
    assert (done.stdout.count("legal"), done.stderr.count("absent.aux: no such file")) == (3, 1)


def test_an_empty_folder_and_an_unreadable_design_each_give_one_line(capsys):
    Path("family").mkdir()
    assert run(WORDS) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "holds no design" in line
    placer_plugin.generate("family", cells=200, count=3)
    Path("family/generated2/generated2.nets").write_text("NetDegree : 2\n nobody I\n")
    assert run(WORDS) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "generated2.nets" in line
    assert os.listdir() == ["family"]
