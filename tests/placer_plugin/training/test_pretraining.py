import math

import pytest
import torch

import placer_plugin
from placer_plugin.devices.threads import limited_to
from placer_plugin.generators import FpgaSpec, generate_fpga
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import load_model
from placer_plugin.options import Clocking, Options
from placer_plugin.pipeline.verdict import with_timer
from placer_plugin.training import alignment, balancing, evolution
from placer_plugin.training.pool import rollout_pool
from placer_plugin.training.rollouts import Example, Rollouts

RECIPE = """
generated = [{ cells = 150, macros = 1 }]
[[stage]]
method = "align"
rounds = 2
[[stage]]
method = "evolve"
rounds = 2
spreads = { "readout.hidden" = 0.1 }
"""


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path):
    def kill(stage, share):
        if stage.startswith("stage 2"):
            raise KeyboardInterrupt

    recipe, stages = tmp_path / "recipe.toml", []
    recipe.write_text(RECIPE)
    placer_plugin.pretrain(tmp_path / "whole", recipe=recipe, threads=1)
    with pytest.raises(KeyboardInterrupt):
        placer_plugin.pretrain(tmp_path / "resumed", recipe=recipe, threads=1, progress=kill)
    placer_plugin.pretrain(tmp_path / "resumed", recipe=recipe, threads=2, progress=lambda *now: stages.append(now))
    assert stages == [("stage 2 of 2", 1)]
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "resumed").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["recipe.toml", "resumed", "whole"]
    trained, fresh = load_model(tmp_path / "whole").state_dict(), PlacementNetwork(Architecture()).state_dict()
    changed = {name for name in fresh if not torch.equal(trained[name], fresh[name])}
    assert {"readout.hidden.0", "processor.net.messages"} <= changed
    assert not {"readout.schedule", "controller.head.weight"} & changed


def test_evolution_mends_a_spoilt_schedule(mixed):
    network = PlacementNetwork(Architecture(messages=False))
    network.readout.schedule.data[0, :5] = -1.5  # The density weight hardly grows.
    rollouts = Rollouts(Example(mixed), 99)
    search = evolution.Search({"readout.schedule": 0.4}, 10, [10], lambda got, _: math.log(got.wirelength), 0.02)
    with limited_to(1), rollout_pool([rollouts.example], 2) as pool:
        before = rollouts.measure(network, 10, 0).wirelength
        list(evolution.evolve(network, pool, search, seed=0))
        assert rollouts.measure(network, 10, 0).wirelength < 0.95 * before


def test_alignment_teaches_the_network_what_its_probes_cannot_learn_alone(mixed, monkeypatch):
    def recorded(*arguments, loss=alignment.forecast_loss):
        losses.append(loss(*arguments))
        return losses[-1]

    losses = []
    monkeypatch.setattr(alignment, "forecast_loss", recorded)
    frozen = PlacementNetwork(Architecture())
    for parameter in frozen.parameters():
        parameter.register_hook(torch.zeros_like)
    for network in (frozen, PlacementNetwork(Architecture())):
        list(alignment.align(network, [Example(mixed)], 30, seed=0))
    assert losses[-1] < 0.9 * losses[29]


@pytest.mark.parametrize(
    "text", ["[[stage]\n", "generated = []", RECIPE.replace("align", "guess"), RECIPE.replace(".hidden", ".typo")]
)
def test_a_bad_recipe_is_named(tmp_path, text):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(placer_plugin.InputError, match=r"recipe\.toml"):
        placer_plugin.pretrain(tmp_path / "model", recipe=tmp_path / "recipe.toml")


def test_an_fpga_design_is_scored_by_its_weighted_legal_wirelength(device):
    design, network = generate_fpga(FpgaSpec(str(device), cells=1000)), PlacementNetwork(Architecture())
    placed = placer_plugin.place(design, stage="legal", routability=False).report["hpwl_weighted"]
    with limited_to(1):
        assert Rollouts(Example(design), 0).measure(network, 20, 0).wirelength == pytest.approx(placed, rel=0.25)


def test_balancing_takes_back_a_budget_that_costs_wire(timed):
    path, options = timed
    design, timer = with_timer(placer_plugin.read(path, lef=options.pop("lef")), Clocking(**options))
    network = PlacementNetwork(Architecture())
    budget = network.readout.steered.schedule.data[balancing._BUDGET]
    budget[:5] = 1
    with rollout_pool([Example.of(design, Options(), timer=timer)], 1) as pool:
        list(balancing.balance(network, pool, [True], 5))
    assert (budget[:5] < 1).all()
