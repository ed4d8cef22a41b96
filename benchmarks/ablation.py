"""What the network adds: wirelength at a fixed number of steps, over DREAMPlace's best, as Markdown tables.

Compares the shipped model, any others given as NAME=FILE, an untrained network, and plain Nesterov descent.
"""

import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import click
import numpy as np
from compare import best_known
from tables import print_header, print_row

import placer_plugin
from placer_plugin.devices.cpu import CPU
from placer_plugin.devices.threads import limited_to
from placer_plugin.global_place import pacing
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import SHIPPED, load_model
from placer_plugin.refinement import Annealing, default_moves, refine
from placer_plugin.scoring import hpwl
from placer_plugin.training.rollouts import Example, Rollouts

_PLAIN = "plain Nesterov"  # Its virtual nodes take no steps.


def _variants(models: dict[str, Path]) -> dict[str, PlacementNetwork]:
    trained = {name: load_model(path) for name, path in models.items()}
    return trained | {"untrained": PlacementNetwork(Architecture()), _PLAIN: PlacementNetwork(Architecture())}


def _lengths(models: dict[str, Path], budgets: list[int], path: Path, seed: int) -> list[list[tuple[float, float]]]:
    """For each budget and variant: the HPWL once legalized, and once refined."""
    design = placer_plugin.read(path)

    def measure(rollouts: Rollouts, name: str, network: PlacementNetwork, steps: int) -> tuple[float, float]:
        with mock.patch.object(pacing, "COARSE_STEP", pacing.COARSE_STEP * (name != _PLAIN)):
            legal = rollouts.run(network, steps // pacing.STEPS_PER_LOOP, seed, "legal").placement
        refined = refine(design, legal, Annealing(default_moves(design), seed, CPU))
        return hpwl(design, legal), hpwl(design, refined)

    with limited_to(1):
        runs = [(Rollouts(Example(design), seed), *variant) for variant in _variants(models).items()]
        return [[measure(*run, steps) for run in runs] for steps in budgets]


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", "others", multiple=True, metavar="NAME=FILE")
@click.option("--steps", "budgets", multiple=True, default=[100, 200], show_default=True)
@click.option("--seeds", default=2, show_default=True)
def main(designs: list[Path], others: list[str], budgets: list[int], seeds: int) -> None:
    models = {"shipped": SHIPPED} | {name: Path(file) for name, file in (other.split("=", 1) for other in others)}
    names = [placer_plugin.read(path).name for path in designs]
    best = best_known()
    jobs = [(path, seed) for path in designs for seed in range(seeds)]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        lengths = np.array(list(pool.map(partial(_lengths, models, budgets), *zip(*jobs, strict=True))))
    lengths = np.exp(np.log(lengths).reshape(len(designs), seeds, *lengths.shape[1:]).mean(1))
    # A design with no known figure is measured against the shipped model's last one.
    reference = np.array([best.get(name, own) for name, own in zip(names, lengths[:, -1, 0, 1], strict=True)])
    ratios = lengths / reference[:, None, None, None]
    print_header("steps", "loop", *names, "mean", "mean before refinement")
    for b, steps in enumerate(budgets):
        for v, variant in enumerate(_variants(models)):
            legal, refined = ratios[:, b, v].T
            figures = (*refined, statistics.geometric_mean(refined), statistics.geometric_mean(legal))
            print_row(str(steps), variant, *(f"{figure:.3f}" for figure in figures))


if __name__ == "__main__":
    main()
