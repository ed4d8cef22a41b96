"""Training a scheme's parts on a family within a time limit, with a checkpoint that a killed run resumes from."""

import math
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from netlist_io.arrays import Floats
from placer_plugin.adaptation.budget import PLANNED_CORES, run_seconds
from placer_plugin.adaptation.family import Member
from placer_plugin.adaptation.objective import Objective
from placer_plugin.adaptation.training_set import training_set
from placer_plugin.devices import ranks
from placer_plugin.global_place.pacing import PRETRAINING_LOOPS
from placer_plugin.looped.schemes import SCHEMES, Scheme
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.weights import arrays_of, load_model_and_notes, save_model
from placer_plugin.options import Adapting, Options
from placer_plugin.training.evolution import PAIRS, Search, Spreads, chances, evolve
from placer_plugin.training.pool import RolloutPool, Run, rollout_pool, weights_of
from placer_plugin.training.rollouts import Outcome

# The weights on a design's size stay as they are: pieces are all of one size, so can say nothing about them.
_SPREADS: Spreads = {
    "readout.schedule": [0.2] * 6 + [0],
    "readout.pool": 0.05,
    "controller.head": 0.03,
    "controller.condition": 0.01,
    "readout.direct": 0.1,
    "readout.hidden": 0.05,
    "encoder.start": [0.25, 0],
    "encoder.embed": 0.03,
    "processor": 0.03,
}
_OF_NODES = "readout.direct", "readout.hidden"
_LOOPS = (12, 20)
_DECAY = 0.01
_PLANNED_SHARE = 0.8  # of the time limit, so that the plan, not the clock, ends a run


@dataclass(frozen=True)
class Fitted:
    network: PlacementNetwork
    generations: int = 0
    planned: int = 0
    seconds: float = 0.0


def spreads_of(scheme: Scheme) -> Spreads:
    """Beside a controller only the design's gates are trained. It reaches the nodes' through the hidden state."""
    frozen = _OF_NODES if scheme.trains("controller") else ()
    return {name: spread for name, spread in _SPREADS.items() if scheme.trains(name) and name not in frozen}


def trained_weights(network: PlacementNetwork, scheme: Scheme) -> dict[str, Floats]:
    return {name: array for name, array in arrays_of(network).items() if name.startswith(tuple(spreads_of(scheme)))}


def _loops(scheme: Scheme) -> tuple[int, ...]:
    return _LOOPS if scheme.looped else (PRETRAINING_LOOPS,)


def steer(
    network: PlacementNetwork,
    base: PlacementNetwork,
    pool: RolloutPool,
    scheme: Scheme,
    objective: Objective,
    generations: int,
    seed: int,
    done: int = 0,
) -> Iterator[int]:
    """Train the scheme's parts of `network` to beat `base` on the pool's examples. Yields as `evolve` does."""
    before = pool.measure([Run(base.architecture, weights_of(base), k, None, 0, 0) for k in range(len(pool.examples))])

    def cost(outcome: Outcome, example: int) -> float:
        failed = math.isinf(outcome.wirelength + before[example].wirelength)
        return math.inf if failed else objective.cost(outcome, before[example], pool.examples[example])

    spreads = spreads_of(scheme)
    search = Search(spreads, generations, _loops(scheme), cost, objective.typical_difference, _DECAY, weights_of(base))
    return evolve(network, pool, search, seed=seed, done=done)


def fit(
    base: PlacementNetwork,
    members: list[Member],
    how: Adapting,
    objective: Objective,
    options: Options,
    *,
    checkpoint: Path,
    workers: int,
    progress: Callable[[float], None],
    notify: Callable[[str], None],
) -> Fitted:
    scheme = SCHEMES[how.scheme]
    if not scheme.parts:
        return Fitted(base)
    network = deepcopy(base)
    notes = dict[str, Any](generations=0, planned=1, seconds=0.0)
    if checkpoint.exists():
        network, notes = load_model_and_notes(checkpoint)
        notify(f"Resuming after generation {notes['generations']} of {notes['planned']}.")
    limit = 60 * how.minutes
    if notes["generations"] == notes["planned"] or notes["seconds"] > limit:
        return Fitted(network, **notes)
    examples, cutting = training_set(members, base, options, objective.to_reference, limit)
    seconds_each = [run_seconds(example, float(np.mean(_loops(scheme)))) for example in examples]
    each = 2 * PAIRS * float(chances([example.movable for example in examples]) @ seconds_each) / PLANNED_CORES
    planned = how.generations or max(math.floor((_PLANNED_SHARE * limit - cutting) / each), 1)
    with rollout_pool(examples, workers, options.device, shared=True) as pool:
        rounds = steer(network, base, pool, scheme, objective, planned, options.seed, notes["generations"])
        # Getting ready counts as planned, so that compiling the kernels does not cut a first run short.
        began = time.monotonic() - (notes["seconds"] or cutting)
        for done in rounds:
            seconds = float(ranks.from_first(np.array([time.monotonic() - began]))[0])
            notes = {"generations": done, "planned": planned, "seconds": seconds}
            if ranks.is_first():
                save_model(checkpoint, network, notes)
            progress(max(done / planned, min(seconds / limit, 1)))
            if seconds > limit:
                break
    return Fitted(network, **notes)
