import json
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import Mock

import pytest
from matplotlib.image import imread

import placer_plugin
from netlist_io.notices import notify
from placer_plugin.cli import run
from placer_plugin.data import DATA
from tests.designs import TINY, TINY_HPWL
from tests.library import chain, def_text

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return tmp_path / "work"


def command(*arguments):
    return run([str(argument) for argument in arguments])


def process(*arguments, python=(), **options):
    words = [sys.executable, *python, "-m", "placer_plugin", *map(str, arguments)]
    return subprocess.run(
        words, check=True, text=True, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )


def test_generate_place_check_and_features(work, capsys):
    assert command("generate", "--cells", 300, "--macros", 2, "--count", 2, "--seed", 5, "--out", "made") == 0
    assert sorted(os.listdir("made")) == ["generated5", "generated6"]
    assert command("place", "made/generated5", "--out", "pl", "--report", "r.json", "--plot", "p.png") == 0
    assert command("features", "made/generated5", "--groups", "size,hops") == 0
    capsys.readouterr()
    assert command("check", "made/generated5", "generated5.placed.pl") == 0
    report = json.loads((work / "r.json").read_text())
    assert json.loads(capsys.readouterr().out) == {key: report[key] for key in ("hpwl", "rudy", "legal", "violations")}
    assert all(report["seconds"][stage] > 0 for stage in ("read", "features", "network", "legalize", "refine", "write"))
    picture = imread("p.png")
    assert (picture[..., 2] - picture[..., 0] > 0.3).mean() > 0.1  # the cells' blue
    assert (work / "generated5.features.safetensors").exists()


def test_check_exits_1_on_an_illegal_placement(tiny, work, capsys):
    assert command("check", tiny(), tiny().with_suffix(".pl")) == 0
    assert json.loads(capsys.readouterr().out)["hpwl"] == TINY_HPWL
    (work / "bad.pl").write_text(TINY["pl"].replace("b 4 0", "b 2 0"))
    assert command("check", tiny(), "bad.pl") == 1
    assert json.loads(capsys.readouterr().out)["violations"] == {"overlap": {"count": 2, "first": "a"}}


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (
            {"scl": TINY["scl"].replace("NumSites : 8", "NumSites : 3"), "nodes": TINY["nodes"].replace("b 2", "b 4")},
            [],
            "over 100%",
        ),
        ({"nets": TINY["nets"][:-14]}, [], "tiny.nets:8: NetDegree is '2'"),
        ({"nets": TINY["nets"].replace(" pad", " dap")}, [], "tiny.nets:10: unknown node 'dap'"),
        ({"pl": TINY["pl"].replace("-6", "NaN")}, [], "tiny.pl:5: a coordinate is 'NaN'"),
        ({}, ["--out", "../tiny/tiny.pl"], "would replace"),
        ({}, ["--report", "../tiny/tiny.nets"], "would replace"),
        ({}, ["--report", "tiny.placed.pl"], "would replace"),
        ({}, ["--out", "missing/a.pl"], "does not exist"),
        ({}, ["--out", "a.gds"], "unknown output format"),
        ({}, ["--plot", "a.doc"], "unknown picture format"),
        ({}, ["--model", "absent"], "no such file"),
        ({}, ["--device", "cuda:999"], "cannot be used"),
        ({}, ["--device", "gpu"], "cuda:N"),
        ({}, ["--plot", "-"], "must be a file"),
        ({}, ["--loops", "many"], "--loops"),
    ],
)
def test_a_fault_gives_one_line_and_no_file(tiny, work, capsys, change, options, cause):
    aux = tiny(**change)
    assert command("place", aux, *options) != 0
    out, error = capsys.readouterr()
    assert (out, error.count("\n"), os.listdir(work)) == ("", 1, [])
    assert cause in error
    assert all(aux.with_suffix(f".{kind}").read_text() == text for kind, text in (TINY | change).items())


def test_a_def_gives_a_def_unless_other_outputs_are_named(save, lef, work, capsys):
    design = save("top.def", def_text(*chain(["INV"] * 9)))
    assert command("place", design, "--lef", *lef) == 0
    assert os.listdir(work) == ["top.placed.def"]
    assert command("check", "--lef", *lef, "top.placed.def") == 0
    capsys.readouterr()
    assert command("refine", "top.placed.def", "--lef", *lef, "--out", "tcl", "--out", "a.pl", "--report", "-") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["units"]["length"], report["version"]) == ("um", placer_plugin.__version__)
    assert {"top.placed.placed.tcl", "a.pl"} <= set(os.listdir(work)) - {"-"}
    assert command("check", design, "a.pl", "--lef", *lef) == 0
    assert json.loads(capsys.readouterr().out)["hpwl"] == pytest.approx(report["hpwl"])


def test_a_failed_run_replaces_an_earlier_report_but_no_other_file(work):
    (work / "r.json").write_text('{"legal": true}')
    (work / "notes").write_text("mine")
    assert [command("place", "absent.aux", "--report", name) for name in ("r.json", "notes")] == [2, 2]
    report = json.loads((work / "r.json").read_text())
    assert (report["legal"], "absent.aux" in report["error"], (work / "notes").read_text()) == (False, True, "mine")


def test_one_bad_design_does_not_stop_the_rest(tiny, work):
    assert command("place", "absent.aux", tiny()) == 2
    assert os.listdir(work) == ["tiny.placed.pl"]


def test_separate_processes_write_the_same_bytes_and_a_terminal_gets_a_bar(work):
    command("generate", "--cells", 5000, "--macros", 5, "--out", ".")
    process("place", "generated0", "--threads", 2, "--out", "a.pl")
    screen, terminal = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=terminal, check=True)
    process("place", "generated0", "--threads", 2, "--out", "b.pl", stderr=terminal)
    assert (work / "a.pl").read_bytes() == (work / "b.pl").read_bytes()
    shown = os.read(screen, 4000).decode(errors="replace")
    assert "network" in shown
    assert "Compiling" not in shown


def test_compiling_is_announced_once_and_changes_no_byte(work, monkeypatch, tmp_path):
    command("generate", "--cells", 5000, "--macros", 5, "--out", ".")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    first, second = (process("place", "generated0", "--out", out).stderr for out in ("a.pl", "b.pl"))
    assert (first.count("Compiling"), second) == (1, "")
    assert (work / "a.pl").read_bytes() == (work / "b.pl").read_bytes()


def test_help_loads_no_numerical_library_and_check_no_torch(tiny):
    assert "numpy" not in process("place", "--help", python=["-X", "importtime"]).stderr
    assert " torch" not in process("check", tiny(), tiny().with_suffix(".pl"), python=["-X", "importtime"]).stderr


def test_quiet_leaves_only_results_and_errors(save, capsys):
    netlist = save("top.v", "module top (input a); INV u (.A(a), .Y(n)); INV v (.A(n)); endmodule")
    assert command("place", netlist) == 0
    assert "no LEF" in capsys.readouterr().err
    assert command("place", netlist, "absent.aux", "--quiet") == 2
    said = capsys.readouterr()
    assert (said.out.count("legal"), len(said.err.splitlines()), "absent.aux" in said.err) == (1, 1, True)


def test_flows_prints_the_folder_of_the_scripts(capsys):
    assert command("flows") == 0
    assert Path(capsys.readouterr().out.strip(), "openroad/place.tcl").is_file()


@pytest.mark.parametrize(("options", "said"), [([], "one\ntwo\n"), (["--quiet"], "")])
def test_each_notice_is_said_once_from_any_thread(monkeypatch, capsys, options, said):
    def generate(out, **spec):
        notify("one")
        with ThreadPoolExecutor(1) as pool:
            pool.map(notify, ["two", "one"])
        return []

    monkeypatch.setattr("placer_plugin.api.generating.generate", generate)
    assert command("generate", "--out", ".", *options) == 0
    assert capsys.readouterr().err == said


@pytest.mark.parametrize("named", ["b.aux", "."])
def test_no_result_replaces_the_input_of_a_later_design(tiny, work, capsys, named):
    aux = tiny()
    (work / "b.aux").write_text(
        TINY["aux"].replace("tiny.", "../tiny/tiny.").replace("../tiny/tiny.pl", "tiny.placed.pl")
    )
    (work / "tiny.placed.pl").write_text(TINY["pl"])
    assert command("place", aux, named) == 2
    assert "would replace" in capsys.readouterr().err
    assert (work / "tiny.placed.pl").read_text() == TINY["pl"]
    assert (work / "b.placed.pl").exists()


@pytest.mark.parametrize("words", [["features", "../tiny"], ["adapt", "--designs", "../tiny"]])
def test_a_model_is_not_replaced_by_other_tensors(tiny, work, capsys, words):
    tiny()
    model = (DATA / "models/base.safetensors").read_bytes()
    (work / "mine.safetensors").write_bytes(model)
    assert command(*words, "--out", "mine.safetensors") == 2
    assert "holds other tensors" in capsys.readouterr().err
    assert (work / "mine.safetensors").read_bytes() == model


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        ImportError("libtorch_cuda.so: failed to map segment from shared object"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
        RuntimeError("can't start new thread"),
    ],
)
def test_every_library_runs_out_of_memory_in_one_line(monkeypatch, capsys, error):
    monkeypatch.setattr("placer_plugin.api.generating.generate", Mock(side_effect=error))
    assert command("generate", "--out", ".") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "out of memory" in line


def test_sigterm_during_a_write_leaves_nothing(tiny, work):
    script = "import os, signal; os.fsync = lambda file: signal.raise_signal(signal.SIGTERM)\n"
    script += "from placer_plugin.cli import main; main()"
    words = [sys.executable, "-c", script, "features", tiny(), "--quiet"]
    done = subprocess.run(words, check=False, capture_output=True)
    assert (done.returncode, done.stderr, os.listdir(work)) == (143, b"", [])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_told_to_use_spawn(tiny):
    placer_plugin.place(tiny())
    with get_context("fork").Pool(1) as pool, pytest.raises(placer_plugin.PlacerError, match="spawn"):
        pool.apply_async(placer_plugin.place, [tiny()]).get(timeout=60)
