"""Follow a recipe to a trained model, with a checkpoint that a killed run resumes from."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from pathlib import Path

from netlist_io.design import Design
from netlist_io.errors import InputError
from netlist_io.files import check_writable
from placer_plugin.devices.choice import choose_device
from placer_plugin.devices.cpu import Device
from placer_plugin.generators import generate_asic
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.stored import check_replaceable
from placer_plugin.network.weights import load_model, load_model_and_notes, save_model
from placer_plugin.options import Options
from placer_plugin.training.alignment import align
from placer_plugin.training.balancing import balance
from placer_plugin.training.evolution import Search, evolve
from placer_plugin.training.pool import rollout_pool
from placer_plugin.training.recipe import Recipe
from placer_plugin.training.rollouts import Example, Outcome

_TYPICAL_DIFFERENCE = 0.02


def _cost(lateness_power: float, outcome: Outcome, example: int) -> float:
    wires = (math.log1p(outcome.wirelength) + math.log1p(outcome.routed)) / 2
    return wires + lateness_power * math.log(outcome.lateness)


def _first_network(recipe: Recipe, seed: int) -> PlacementNetwork:
    network = PlacementNetwork(recipe.architecture, seed)
    if recipe.start:
        weights = {
            name: each for name, each in load_model(recipe.start).state_dict().items() if "controller" not in name
        }
        try:
            network.load_state_dict(network.state_dict() | weights)
        except RuntimeError as error:
            raise InputError("has another architecture than the recipe that starts from it", recipe.start) from error
    return network


def pretrain(
    recipe: Recipe,
    real: Sequence[Design],
    families: Sequence[Example],
    out: Path,
    options: Options,
    progress: Callable[[str, float], None] = lambda stage, share: None,
    notify: Callable[[str], None] = lambda message: None,
) -> PlacementNetwork:
    """Train on the `real` designs, the recipe's generated ones and the `families`, and write the model to `out`."""
    inputs = [source for design in (*real, *(example.design for example in families)) for source in design.sources]
    check_writable(out, [*inputs, *filter(None, [recipe.start])])
    check_replaceable(out, "model")
    seed = options.seed
    device = choose_device(options.device, options.threads)
    if device.note:
        notify(device.note)
    designs = [design for design in (*real, *map(generate_asic, recipe.generated)) if not design.fixed.all()]
    if not designs and not families:
        raise InputError(
            "there is nothing to train on; pass designs with movable cells, or generate some in the recipe"
        )
    examples = [Example.of(design, Options(density=1, routability=False)) for design in designs] + list(families)
    for stage in recipe.stages:
        if not any(map(stage.takes, examples)):
            remedy = "a --family on LEF libraries" if stage.on == "steered" else "a DESIGN"
            raise InputError(f"the recipe has a stage on {stage.on} examples, and there are none; give {remedy}")
    trained_on = [f"{example.design.name} ({example.design.cells} cells)" for example in examples]
    run = hashlib.sha256(repr((recipe, trained_on, seed)).encode()).hexdigest()
    checkpoint = out.with_name(f"{out.name}.{run[:8]}.checkpoint")
    # Rollouts are on the pool's device. The weights stay on the CPU, where the few gradient steps are taken.
    with Device(device.threads).in_use(), rollout_pool(examples, device.threads, options.device) as pool:
        network = _first_network(recipe, seed)
        notes = {"stage": 0, "done": 0}
        if checkpoint.exists():
            network, notes = load_model_and_notes(checkpoint)
        for index, stage in list(enumerate(recipe.stages))[notes["stage"] :]:
            done = notes["done"] if index == notes["stage"] else 0
            rounds: Iterator[int]
            among = list(map(stage.takes, examples))
            if stage.method == "evolve":
                cost = partial(_cost, stage.lateness)
                search = Search(
                    stage.spreads, stage.rounds, stage.loops, cost, _TYPICAL_DIFFERENCE, stage.decay, 0, among
                )
                rounds = evolve(network, pool, search, seed=seed + index, done=done)
            elif stage.method == "balance":
                rounds = balance(network, pool, among, stage.rounds)
            else:
                rounds = align(network, list(compress(examples, among)), stage.rounds, seed=seed + index)
            for done in rounds:
                # Gradient steps have optimizer state that a checkpoint lacks, so that stage resumes from its start.
                if done == stage.rounds:
                    save_model(checkpoint, network, {"stage": index + 1, "done": 0})
                elif stage.method == "evolve":
                    save_model(checkpoint, network, {"stage": index, "done": done})
                progress(f"stage {index + 1} of {len(recipe.stages)}", done / stage.rounds)
    save_model(out, network, {"trained_on": trained_on, "seed": seed})
    checkpoint.unlink()
    return network
