"""The files in `version1` were written by release 0.1.0, and must open in every later one. Never make them again."""

import json
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from safetensors import safe_open

import placer_plugin
from placer_plugin.cli import run

STORED = Path(__file__).with_name("version1")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "work"))


@pytest.mark.parametrize(
    ("options", "adapter", "loops", "hpwl"),
    [([], "family.adapter.safetensors", 17, 7364), (["--no-adapter", "--model=model.safetensors"], None, 25, 7389)],
)
def test_settings_an_adapter_and_a_model_place_as_they_did(folder, options, adapter, loops, hpwl):
    (design,) = placer_plugin.generate("family", cells=200)
    assert run(["place", str(design), "--threads=1", "--report=report.json", *options]) == 0
    report = json.loads(Path("report.json").read_text())
    assert (report["adapter"], report["density"], report["recovered"]) == (adapter, 0.9, False)
    assert report["loops"] == pytest.approx(loops, abs=0 if adapter else 3)
    assert report["hpwl"] == pytest.approx(hpwl, rel=0.04)


def test_features_are_written_as_they_were(folder):
    (design,) = placer_plugin.generate("tiny", cells=40)
    placer_plugin.save_features(design, "again.safetensors", ["type", "size", "degree", "hops"])
    with safe_open("features.safetensors", "np") as old, safe_open("again.safetensors", "np") as new:
        assert new.metadata() == old.metadata()
        for name in old.keys():  # noqa: SIM118
            np.testing.assert_allclose(new.get_tensor(name), old.get_tensor(name), rtol=1e-6)


def test_every_name_in_the_docs_exists():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("flows/*/README.md")]
    text = "".join(page.read_text() for page in pages)
    names = set(re.findall(r"(?<![\w/])(?:placer_plugin|netlist_io)(?:\.\w+)+", text)) - {"placer_plugin.tcl"}
    names |= {f"placer_plugin.{name}" for name in re.findall(r"^\| `(\w+)\(", (ROOT / "docs/api.md").read_text(), re.M)}
    assert {"placer_plugin.save_features", "netlist_io.design.ORIENTATIONS"} <= names
    for name in names:
        resolve_name(name)


def test_a_designs_constraints_keep_their_documented_names(mixed):
    documented = "resource inflation group group_offset region regions footing stances symmetry block halo"
    assert set(documented.split()) <= vars(mixed.constraints).keys()
