"""Follow a recipe to a trained model, with a checkpoint that a killed run resumes from."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from netlist_io.design import Design
from netlist_io.errors import InputError
from netlist_io.files import check_writable
from placer_plugin import legalize
from placer_plugin.generators import generate_asic
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.weights import load_model_and_notes, save_model
from placer_plugin.threads import limited_to
from placer_plugin.training.alignment import align
from placer_plugin.training.evolution import evolve
from placer_plugin.training.recipe import Recipe


def pretrain(
    recipe: Recipe,
    real: Sequence[Design],
    out: Path,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[str, float], None] = lambda stage, share: None,
) -> PlacementNetwork:
    """Train on the `real` designs and the recipe's generated ones, and write the model to `out`."""
    check_writable(out, [source for design in real for source in design.sources])
    designs = [design for design in (*real, *map(generate_asic, recipe.generated)) if not design.fixed.all()]
    if not designs:
        raise InputError(
            "there is nothing to train on; pass designs with movable cells, or generate some in the recipe"
        )
    for design in designs:
        (legalize.fpga if design.fpga else legalize).check_fit(design)
    trained_on = [f"{design.name} ({design.cells} cells)" for design in designs]
    run = hashlib.sha256(repr((recipe, trained_on, seed)).encode()).hexdigest()
    checkpoint = out.with_name(f"{out.name}.{run[:8]}.checkpoint")
    network, notes = PlacementNetwork(recipe.architecture, seed), {"stage": 0, "done": 0}
    if checkpoint.exists():
        network, notes = load_model_and_notes(checkpoint)
    with limited_to(threads) as workers:
        for index, stage in list(enumerate(recipe.stages))[notes["stage"] :]:
            done = notes["done"] if index == notes["stage"] else 0
            rounds: Iterator[int]
            if stage.method == "evolve":
                rounds = evolve(
                    network,
                    designs,
                    stage.spreads,
                    stage.rounds,
                    seed=seed + index,
                    workers=workers,
                    decay=stage.decay,
                    done=done,
                )
            else:
                rounds = align(network, designs, stage.rounds, seed=seed + index)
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
