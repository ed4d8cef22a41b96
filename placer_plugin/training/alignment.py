"""Operator-aligned training of the encoder and processor, by gradients.

Along a fast run, the hidden state learns to foretell a slow run: each net's span and each cell's density force at the
same progress and at the end, and the slacks, timing weights and routing load at the end. It also learns to foretell
its own run's next forces. Linear probes carry the loss and are then thrown away. They see each node's inputs too, so
the hidden state is pressed to hold only what those lack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from placer_plugin.forces.dynamic_features import FORCE, PERSISTENCE, PUSH, SPAN
from placer_plugin.looped.core import Hidden
from placer_plugin.network.inputs import LOAD, OVERFLOW, SLACK, WEIGHT, Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.training.rollouts import Example, Rollouts

_FAST_LOOPS = 12
_SLOWDOWN = 4
_LEARNING_RATE = 0.02
_LARGEST_DESIGN = 25_000  # cells; an unrolled run keeps every loop's activations


@dataclass(frozen=True)
class Sample:
    seen: list[Inputs]  # by each loop of the fast run
    targets: list[Hidden]


def _record(example: Example, network: PlacementNetwork, loops: int, seed: int) -> list[Inputs]:
    """The readings after each loop, with the context of that loop."""
    frames = []

    def keep(inputs: Inputs) -> None:
        nodes = tuple(map(torch.tensor, inputs.nodes))
        frames.append(replace(inputs, nodes=nodes, context=torch.tensor(inputs.context)))

    Rollouts(example, seed, observe=keep).run(network, loops, seed, "global")
    return frames[-loops:]  # A nearly empty core may be placed twice.


def _sample(example: Example, network: PlacementNetwork, seed: int) -> Sample:
    fast = _record(example, network, _FAST_LOOPS, seed)
    slow = _record(example, network, _FAST_LOOPS * _SLOWDOWN, seed)[_SLOWDOWN - 1 :: _SLOWDOWN]
    seen = [replace(before, context=after.context) for before, after in pairwise(fast)]
    targets = [_targets(after, aligned, slow[-1]) for after, aligned in zip(fast[1:], slow[1:], strict=True)]
    return Sample(seen, targets)


def _targets(following: Inputs, aligned: Inputs, end: Inputs) -> Hidden:
    """From the fast run's next loop, the slow run at the same progress, and the slow run's end."""
    next_cells, _, next_virtual = following.nodes
    aligned_cells, aligned_nets, _ = aligned.nodes
    last_cells, last_nets, _ = end.nodes
    cells = [next_cells[:, FORCE], next_cells[:, PERSISTENCE], aligned_cells[:, PUSH], last_cells[:, PUSH]]
    cells.append(last_cells[:, LOAD])
    nets = [aligned_nets[:, SPAN], last_nets[:, SPAN], last_nets[:, SLACK], last_nets[:, WEIGHT]]
    virtual = [next_virtual[:, FORCE], next_virtual[:, PERSISTENCE]]
    return tuple(torch.stack(columns, 1) for columns in (cells, nets, virtual))


def forecast_loss(network: PlacementNetwork, probes: nn.ModuleList, sample: Sample) -> Tensor:
    hidden = network.encoder(sample.seen[0])
    losses = []
    for index, (inputs, targets) in enumerate(zip(sample.seen, sample.targets, strict=True)):
        hidden = network.loop(hidden, inputs, len(hidden[0]), index, inputs.context[OVERFLOW : OVERFLOW + 1])
        for probe, state, own, target in zip(probes, hidden, inputs.nodes, targets, strict=True):
            if len(target) > 1:
                error = probe(torch.cat([state, own], 1)) - target
                # Gates ignore what all nodes have in common, so the loss does too.
                losses.append((error.var(0) / (target.var(0) + 0.01)).mean())
    return torch.stack(losses).mean()


def samples_of(examples: Sequence[Example], network: PlacementNetwork, seed: int) -> list[Sample]:
    largest = max(_LARGEST_DESIGN, min(example.movable for example in examples))
    return [_sample(example, network, seed) for example in examples if example.movable <= largest]


def probes_for(network: PlacementNetwork, sample: Sample) -> nn.ModuleList:
    shapes = zip(sample.seen[0].nodes, sample.targets[0], strict=True)
    probes = nn.ModuleList(
        nn.Linear(network.architecture.width + own.shape[1], target.shape[1]) for own, target in shapes
    )
    for parameter in probes.parameters():
        nn.init.zeros_(parameter)
    return probes


def fit(
    network: PlacementNetwork, probes: nn.ModuleList, samples: list[Sample], steps: int, seed: int
) -> Iterator[int]:
    trained = [*network.encoder.embed.parameters(), *network.processor.parameters(), *probes.parameters()]
    optimizer = torch.optim.Adam(trained, _LEARNING_RATE)
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for done, chosen in enumerate(np.random.default_rng(seed).integers(len(samples), size=steps), 1):
        optimizer.zero_grad()
        forecast_loss(network, probes, samples[chosen]).backward(inputs=trained)
        nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        cooling.step()
        yield done


def align(network: PlacementNetwork, examples: Sequence[Example], steps: int, *, seed: int) -> Iterator[int]:
    """Improve `network` in place, yielding the number of gradient steps done after each one.

    The hidden state takes on a new meaning, so the readout forgets how it used the old one.
    """
    for weights in (*network.readout.hidden, network.readout.pool):
        nn.init.zeros_(weights)
    samples = samples_of(examples, network, seed)
    return fit(network, probes_for(network, samples[0]), samples, steps, seed)
