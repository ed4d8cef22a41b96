"""Antithetic evolution strategies.

Two opposite perturbations of the weights place the same design from the same seed. The difference in their
costs, along the perturbation, estimates the gradient.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from netlist_io.arrays import Floats
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.training.pool import RolloutPool, Run, set_weights, weights_of
from placer_plugin.training.rollouts import Outcome

# The start of a parameter's name -> how far it, or each of its columns, is perturbed. The rest stay frozen.
Spreads = Mapping[str, float | Sequence[float]]

PAIRS = 16  # in a generation
_HIERARCHIES = 4  # for each design; more would only cost memory
_LEARNING_RATE = 0.8  # in units of the perturbations' spread


@dataclass(frozen=True)
class Search:
    spreads: Spreads
    generations: int
    loops: Sequence[int]  # Each pair draws one of these depths.
    cost: Callable[[Outcome, int], float]  # of an outcome on that example
    typical_difference: float  # between a pair's costs. Larger ones are mostly luck, and count for less.
    decay: float = 0.0  # the share of its way back to `anchor` that a weight goes in a generation
    anchor: Floats | float = 0.0  # It keeps weights with no effect from drifting.
    among: Sequence[bool] | bool = True  # the examples that are drawn


def chances(cells: Sequence[int]) -> Floats:
    """Of each design to be drawn. Large ones cost more, so come up less."""
    weight = np.array(cells) ** -0.3
    return weight / weight.sum()


def spread_of(network: PlacementNetwork, spreads: Spreads) -> Floats:
    """For each weight."""
    parts = (
        np.full(parameter.shape, next((s for start, s in spreads.items() if name.startswith(start)), 0.0))
        for name, parameter in network.named_parameters()
    )
    return np.concatenate([part.ravel() for part in parts])


def evolve(network: PlacementNetwork, pool: RolloutPool, search: Search, *, seed: int, done: int = 0) -> Iterator[int]:
    """Improve `network` in place, yielding the number of generations done after each one.

    A run that resumes from `done` goes exactly as it would have gone, with any pool.
    """
    spread = spread_of(network, search.spreads)
    chance = chances([example.movable for example in pool.examples]) * search.among
    chance /= chance.sum()
    for generation in range(done, search.generations):
        random = np.random.default_rng([seed, generation])
        weights = weights_of(network)
        noise = np.zeros((PAIRS, len(weights)))
        noise[:, spread > 0] = random.standard_normal((PAIRS, (spread > 0).sum())) * spread[spread > 0]
        pairs = zip(
            noise,
            random.choice(len(chance), PAIRS, p=chance).tolist(),
            random.choice(search.loops, PAIRS).tolist(),
            random.integers(2**31, size=PAIRS).tolist(),
            strict=True,
        )
        runs = [
            Run(network.architecture, weights + sign * change, example, loops, run_seed, run_seed % _HIERARCHIES)
            for change, example, loops, run_seed in pairs
            for sign in (1, -1)
        ]
        costs = np.array(list(map(search.cost, pool.measure(runs), (run.example for run in runs), strict=True)))
        costs = costs.clip(max=1e9)  # Two failures are a draw.
        verdicts = np.tanh((costs[::2] - costs[1::2]) / search.typical_difference)
        slope = np.einsum("p,pw->w", verdicts, noise) / PAIRS
        cooling = 0.55 + 0.45 * math.cos(math.pi * generation / search.generations)
        pull = search.decay * (weights - search.anchor) * (spread > 0)
        set_weights(network, weights - cooling * (_LEARNING_RATE * slope + pull))
        yield generation + 1
