import json

import pytest

from placer_plugin.cli import run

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


def test_without_libraries_pl_works_and_def_says_what_is_missing(tmp_path, capsys):
    assert run(["place", "design.v", "--out", "def"]) == 2
    assert "--lef" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["design.v"]
    assert run(["place", "design.v", "--out", "pl"]) == 0
    assert run(["check", "design.placed.aux", "design.placed.pl"]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lef = ", "Invalid value"),
        ("sed = 1", "unknown option 'sed'"),
        ("version = 2", "upgrade"),
        ("seed = 1.5", "1.5"),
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
