import json

import pytest
from matplotlib.image import imread

import placer_plugin
from placer_plugin.cli import run
from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.studies import synthetic
from placer_plugin.studies.catalogue import catalogue
from placer_plugin.studies.presets import NAMES


def test_the_command_knows_every_study():
    assert tuple(catalogue(None)) == NAMES


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_quick_study_writes_its_table_json_and_plots(name, tmp_path, capsys):
    assert run(["study", name, "--preset", "quick", "--out", str(tmp_path)]) == 0
    assert capsys.readouterr().out == (tmp_path / "table.md").read_text()
    results = json.loads((tmp_path / "results.json").read_text())
    assert list(results) == [experiment.label for experiment in catalogue(None)[name].experiments]
    assert all(0 <= error < 100 for errors in results.values() for error in errors.values())
    assert imread(tmp_path / "error.png").std() > 0.02


def test_the_placer_beats_the_centre_guess_and_an_untrained_regression(tmp_path, device):
    (aux,) = placer_plugin.generate(tmp_path / "real", like=device, cells=3000)
    results = placer_plugin.study("table1", tmp_path, preset="quick", tiles=aux)
    assert list(results) == ["400-600", "1200", "tiles"]
    assert list(results["1200"]) == [*SCHEMES, "regression"]
    assert results["1200"]["lfs"] < 0.7 * min(results["1200"]["regression"], 12**-0.5)


def test_a_killed_study_resumes_to_the_same_figures(tmp_path, monkeypatch):
    def kill(stage, share):
        raise KeyboardInterrupt

    def counted(self, preset, seed, workers, run=synthetic.Comparison.run):
        ran.append((self.label, seed))
        return run(self, preset, seed, workers)

    whole, ran = placer_plugin.study("table3", tmp_path / "whole", preset="quick", seeds=2), []
    with pytest.raises(KeyboardInterrupt):
        placer_plugin.study("table3", tmp_path / "resumed", preset="quick", seeds=2, progress=kill)
    monkeypatch.setattr(synthetic.Comparison, "run", counted)
    assert placer_plugin.study("table3", tmp_path / "resumed", preset="quick", seeds=2) == whole
    assert ran == [("log", 1), ("diam", 0), ("diam", 1)]
    rows = json.loads((tmp_path / "whole/rows.json").read_text())["rows"]
    largest = [row["error"] for row in rows if (row["task"], row["scheme"], row["size"]) == ("diam", "lfs", 1000)]
    assert whole["diam"]["lfs"] == pytest.approx(sum(largest) / 2)
