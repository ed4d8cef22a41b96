import json
import runpy
from pathlib import Path

import placer_plugin
from netlist_io import bookshelf


def test_the_handed_over_design_starts_at_our_global_placement(mixed, tmp_path):
    main = runpy.run_path(Path(__file__).parents[2] / "flows/dreamplace/handoff.py")["main"]
    main([str(bookshelf.write_design(tmp_path / "design", mixed)), str(tmp_path / "out")], standalone_mode=False)
    settings = json.loads((tmp_path / "out/settings.json").read_text())
    assert (settings["random_center_init_flag"], settings["global_place_flag"]) == (0, 0)
    ours = placer_plugin.place(mixed, stage="global").placement.xy
    assert abs(placer_plugin.read(settings["aux_input"]).given.xy - ours).max() < 1e-3
