"""Many rollouts at once, shared out over ranks and over each rank's worker processes.

Every run has one thread, so its outcome does not depend on who took it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from netlist_io.arrays import Floats
from placer_plugin.devices import ranks
from placer_plugin.devices.choice import choose_device
from placer_plugin.devices.cpu import CPU
from placer_plugin.global_place.start import Depth
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.training.rollouts import Example, Outcome, Rollouts
from placer_plugin.training.workers import worker_pool

_CACHED_CELLS = 750_000  # in the examples that a worker keeps ready
_FEWEST_CELLS_FOR_GPU = 20_000  # Workers take turns on a GPU, so each core gets through small designs sooner alone.
_MOST_GPU_WORKERS = 4  # Each has its own CUDA context.


@dataclass(frozen=True)
class Run:
    architecture: Architecture
    weights: Floats
    example: int
    loops: Depth
    seed: int
    hierarchy: int  # its seed


def weights_of(network: PlacementNetwork) -> Floats:
    return parameters_to_vector(network.parameters()).detach().numpy()


def set_weights(network: PlacementNetwork, weights: Floats) -> PlacementNetwork:
    vector_to_parameters(torch.from_numpy(weights.astype(np.float32)), network.parameters())
    return network


class _Worker:
    """One process's rollouts."""

    def __init__(self, examples: Sequence[Example], device: str) -> None:
        self._device = choose_device(device, threads=1)
        ready = max(_CACHED_CELLS * len(examples) // sum(example.design.cells for example in examples), 1)
        self._rollouts = lru_cache(ready)(lambda k, _, seed: Rollouts(examples[k], seed, self._device))

    def measure(self, run: Run) -> Outcome:
        with self._device.in_use():
            network = set_weights(PlacementNetwork(run.architecture), run.weights)
            return self._rollouts(run.example, run.architecture, run.hierarchy).measure(network, run.loops, run.seed)


_worker: _Worker  # in a worker process


def _start_worker(examples: Sequence[Example], device: str) -> None:
    global _worker  # noqa: PLW0603
    _worker = _Worker(examples, device)


def _measure_in_worker(run: Run) -> Outcome:
    return _worker.measure(run)


@dataclass(frozen=True)
class RolloutPool:
    examples: Sequence[Example]
    _outcomes: Callable[[list[Run]], Iterator[Outcome]]
    _shared: bool

    def measure(self, runs: Sequence[Run], progress: Callable[[float], None] = lambda share: None) -> list[Outcome]:
        """In the order of the runs."""
        rank, count = ranks.position() if self._shared else (0, 1)
        work = [
            self.examples[run.example].design.cells * (run.loops if isinstance(run.loops, int) else 50) for run in runs
        ]
        own = np.argsort(work, kind="stable")[::-1][rank::count]  # Long runs first leave no idle tail.
        outcomes = np.zeros((len(runs), len(Outcome._fields)))
        for done, outcome in enumerate(self._outcomes([runs[k] for k in own])):
            outcomes[own[done]] = outcome
            progress((done + 1) / len(own))
        return [Outcome(*row) for row in (ranks.summed(outcomes) if self._shared else outcomes).tolist()]


@contextmanager
def rollout_pool(
    examples: Sequence[Example], workers: int, device: str = "cpu", *, shared: bool = False
) -> Iterator[RolloutPool]:
    """If it is `shared` among the ranks, all must ask it for the same runs, and all get every outcome."""
    small = np.mean([example.movable for example in examples]) < _FEWEST_CELLS_FOR_GPU
    chosen = CPU if device == "auto" and small else choose_device(device, threads=1)
    device = chosen.name
    workers = min(workers, _MOST_GPU_WORKERS) if chosen.is_gpu else workers
    if workers == 1:
        yield RolloutPool(examples, partial(map, _Worker(examples, device).measure), shared)
        return
    with worker_pool(workers, partial(_start_worker, examples, device)) as pool:
        yield RolloutPool(examples, partial(pool.map, _measure_in_worker), shared)
