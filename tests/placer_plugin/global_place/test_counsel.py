import numpy as np
import pytest

import placer_plugin
from placer_plugin.devices.cpu import CPU
from placer_plugin.network.frozen import Architecture
from placer_plugin.network.gates import NODE_GATES, Gates
from placer_plugin.network.graph import CELL, NET
from placer_plugin.network.inputs import LOAD, SLACK, WEIGHT
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.weights import save_model
from placer_plugin.options import Clocking, Options
from placer_plugin.pipeline.verdict import with_timer
from placer_plugin.training.rollouts import Example, Rollouts


def test_the_network_reads_the_timer_and_the_router(timed):
    path, options = timed
    design, timer = with_timer(placer_plugin.read(path, lef=options.pop("lef")), Clocking(**options))
    seen = []
    rollouts = Rollouts(Example.of(design, Options(), timer=timer), 0, observe=seen.append)
    with CPU.in_use():
        rollouts.run(PlacementNetwork(Architecture()), 12, 0, "global")
    cells, nets = seen[-1].nodes[CELL], seen[-1].nodes[NET]
    assert cells[:, LOAD].min() > 0
    assert nets[:, SLACK].max() == pytest.approx(2)
    assert np.corrcoef(nets[:, SLACK], nets[:, WEIGHT])[0, 1] > 0.3


def test_the_steered_weights_set_timings_budget_and_leave_a_plain_run_alone(timed, mixed, tmp_path):
    path, options = timed
    network = PlacementNetwork(Architecture())
    network.readout.steered.schedule.data[Gates._fields.index("timing_budget") - sum(NODE_GATES), :5] = 3
    save_model(model := tmp_path / "eager", network)
    eager, fixed = (placer_plugin.place(path, model=each, **options).report for each in (model, "untrained"))
    assert eager["tns"] > fixed["tns"]
    assert eager["hpwl"] > fixed["hpwl"]
    assert len({placer_plugin.place(mixed, model=each, loops=5).report["hpwl"] for each in (model, "untrained")}) == 1
