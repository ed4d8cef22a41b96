import json

import pytest

from placer_plugin.cli import run
from placer_plugin.cli.config import Recorded, read_config, record_family
from tests import library

NETLIST = "module top (input a); INV u (.A(a), .Y(n)); INV v (.A(n)); endmodule"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, save):
    monkeypatch.chdir(tmp_path)
    save("design.v", NETLIST)


def test_libraries_and_options_come_from_the_file_unless_typed(save, lef, tmp_path):
    save("placer-plugin.toml", '\ufeffversion = 1\nlef = ["*.lef"]\nseed = 4\nroutability = false\nout = "tcl"\n')
    assert run(["place", "design.v", "--out", "def", "--report", "r.json"]) == 0
    assert run(["check", "design.v", "design.placed.def"]) == 0
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["seed"], report["routability"]) == (4, False)


def test_another_file_or_none_is_read_on_request_and_its_use_is_told(save, tmp_path, capsys):
    save("placer-plugin.toml", "seed = 4")
    save("other.toml", 'seed = 5\nout = ["a.pl", "b.pl"]')
    for words, seed, told in [
        ([], 4, ["placer-plugin.toml set seed."]),
        (["--config", "other.toml"], 5, ["other.toml set out, seed."]),
        (["--no-config"], 0, []),
    ]:
        assert run(["place", "design.v", "--report", "-", *words]) == 0
        said = capsys.readouterr()
        assert (json.loads(said.out)["seed"], [line for line in said.err.splitlines() if "toml" in line]) == (
            seed,
            told,
        )
    assert (tmp_path / "b.pl").exists()


def test_without_libraries_pl_works_and_def_says_what_is_missing(tmp_path, capsys):
    assert run(["place", "design.v", "--out", "def"]) == 2
    assert "--lef" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["design.v"]
    assert run(["place", "design.v", "--out", "pl"]) == 0
    assert run(["check", "design.placed.aux", "design.placed.pl"]) == 0
    assert run(["check", "design.v", "design.placed.pl"]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lef = ", "Invalid value"),
        ("sed = 1", "unknown option 'sed'"),
        ("version = 2", "upgrade"),
        ("seed = 1.5", "placer-plugin.toml:1: seed: '1.5'"),
        ("seed = 1\ndensity = 65", "placer-plugin.toml:2: density is 65.0"),
        ("effort = 'most'", "placer-plugin.toml:1: effort: 'most'"),
        ("\nlef = 'gone.lef'", "(lef is set in placer-plugin.toml:2)"),
        ("out = 'a.gds'", "(out is set in placer-plugin.toml:1)"),
        ("fill = true\nstage = 'global'", "(fill is set in placer-plugin.toml:1)"),
    ],
)
def test_a_bad_file_gives_one_line(save, capsys, text, message):
    save("placer-plugin.toml", text)
    assert run(["place", "design.v"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_typed_device_sets_the_files_libraries_aside(save, lef, device):
    save("placer-plugin.toml", 'lef = "*.lef"')
    assert run(["place", str(save("f.v", "module t; LUT1 l (); endmodule")), "--fpga", str(device)]) == 0


@pytest.mark.parametrize("taken", ["placer-plugin.toml", "old.safetensors", "cells.lef", "body.vh"])
@pytest.mark.parametrize("words", [["place", "--no-adapter", "--report"], ["features", "--out"]])
def test_no_output_replaces_the_settings_what_they_name_or_an_included_file(save, capsys, words, taken):
    texts = {
        "placer-plugin.toml": '[families.a]\nadapter = "old.safetensors"\n[families.b]\nlef = ["cells.lef"]',
        "old.safetensors": "an adapter",
        "cells.lef": library.TECH + library.CELLS,
        "body.vh": "INV u (.A(a), .Y(n));",
        "design.v": 'module top;\n`include "body.vh"\nendmodule',
    }
    paths = {name: save(name, text) for name, text in texts.items()}
    assert run([*words, taken, "design.v", "--quiet"]) == 2
    assert "would replace" in capsys.readouterr().err
    assert paths[taken].read_text() == texts[taken]


def test_the_family_that_was_adapted_last_is_the_latest(save):
    save("placer-plugin.toml", '[families.a]\nfpga = "x" # mine\n\n[families.b]\nfpga = "y"\n')
    record_family("a", Recorded("a.safetensors", "x"))
    assert list(read_config({}).families.items()) == [("b", Recorded(None, "y")), ("a", Recorded("a.safetensors", "x"))]
