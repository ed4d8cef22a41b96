"""Antithetic evolution strategies on legal wirelength.

Two opposite perturbations of the weights place the same design from the same seed. The difference in their
scores, along the perturbation, estimates the gradient.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing import get_context

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from netlist_io.design import Array, Design
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.threads import limited_to
from placer_plugin.training.trials import Trial

_PAIRS = 16  # in a generation
_LOOP_COUNTS = (10, 10, 10, 10, 10, 10, 20, 30)
_HIERARCHIES = 4  # for each design; more would only cost memory
_TYPICAL_DIFFERENCE = 0.02  # between a pair's scores. Larger ones are mostly luck, and count for less.
_LEARNING_RATE = 0.8  # in units of the perturbations' spread

_designs: Sequence[Design] = ()  # in a worker process


@dataclass(frozen=True)
class _Pair:
    architecture: Architecture
    weights: Array
    perturbation: Array
    design: int
    loops: int
    seed: int


def _start_worker(designs: Sequence[Design]) -> None:
    global _designs  # noqa: PLW0603
    _designs = designs


@lru_cache(maxsize=128)
def _trial(design: int, architecture: Architecture, seed: int) -> Trial:
    return Trial(_designs[design], architecture, seed)


def _difference(pair: _Pair) -> float:
    network, scores = PlacementNetwork(pair.architecture), []
    with limited_to(1):
        trial = _trial(pair.design, pair.architecture, pair.seed % _HIERARCHIES)
        for weights in (pair.weights + pair.perturbation, pair.weights - pair.perturbation):
            vector_to_parameters(torch.from_numpy(weights).float(), network.parameters())
            scores.append(trial.score(network, pair.loops, pair.seed))
    return 0.0 if scores[0] == scores[1] else scores[0] - scores[1]


def evolve(
    network: PlacementNetwork,
    designs: Sequence[Design],
    spreads: dict[str, float],
    generations: int,
    *,
    seed: int,
    workers: int,
    decay: float = 0.0,
    done: int = 0,
) -> Iterator[int]:
    """Improve `network` in place, yielding the number of generations done after each one.

    `spreads` maps the start of a parameter's name to how far it is perturbed; the rest stay frozen. They
    shrink by `decay` in each generation, which keeps those with no effect from drifting. A run that
    resumes from `done` goes exactly as it would have gone, on any number of workers.
    """
    spread = np.concatenate(
        [
            np.full(parameter.numel(), next((s for start, s in spreads.items() if name.startswith(start)), 0))
            for name, parameter in network.named_parameters()
        ]
    )
    chance = np.array([design.cells for design in designs]) ** -0.3  # Large designs cost more, so come up less.
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (designs,)) as pool:
        for generation in range(done, generations):
            random = np.random.default_rng([seed, generation])
            weights = parameters_to_vector(network.parameters()).detach().numpy()
            noise = np.zeros((_PAIRS, len(weights)))
            noise[:, spread > 0] = random.standard_normal((_PAIRS, (spread > 0).sum())) * spread[spread > 0]
            jobs = zip(
                noise,
                random.choice(len(designs), _PAIRS, p=chance / chance.sum()).tolist(),
                random.choice(_LOOP_COUNTS, _PAIRS).tolist(),
                random.integers(2**31, size=_PAIRS).tolist(),
                strict=True,
            )
            pairs = [_Pair(network.architecture, weights, *job) for job in jobs]
            pairs.sort(key=lambda pair: -pair.loops * designs[pair.design].cells)  # Long jobs first leave no idle tail.
            verdicts = np.tanh(np.array(list(pool.map(_difference, pairs))) / _TYPICAL_DIFFERENCE)
            slope = np.einsum("p,pw->w", verdicts, np.array([pair.perturbation for pair in pairs])) / _PAIRS
            cooling = 0.55 + 0.45 * math.cos(math.pi * generation / generations)
            step = cooling * (_LEARNING_RATE * slope + decay * weights * (spread > 0))
            vector_to_parameters(torch.from_numpy(weights - step).float(), network.parameters())
            yield generation + 1
