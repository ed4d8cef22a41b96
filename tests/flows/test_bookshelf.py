import runpy
from pathlib import Path

import placer_plugin
from netlist_io import bookshelf


def test_best_of_seeds_keeps_the_shortest(mixed, tmp_path):
    script = runpy.run_path(Path(__file__).parents[2] / "flows/bookshelf/best_of_seeds.py")
    script["main"](bookshelf.write_design(tmp_path / "design", mixed), tmp_path / "out.pl", "3")
    shortest = min(placer_plugin.place(mixed, seed=seed).report["hpwl"] for seed in range(3))
    assert placer_plugin.check(mixed, tmp_path / "out.pl")["hpwl"] == shortest
