"""Operator-aligned training of the encoder and processor, by gradients.

Along a fast run, the hidden state learns to foretell a slow run: each net's span and each cell's density
force at the same progress and at the end. It also learns to foretell its own run's next forces. Linear
probes carry the loss and are then thrown away. They see each node's inputs too, so the hidden state is
pressed to hold only what those lack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from placer_plugin.forces.dynamic_features import FORCE, PERSISTENCE, PUSH, SPAN
from placer_plugin.looped.core import Hidden
from placer_plugin.network.inputs import OVERFLOW, Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.training.rollouts import Example, Rollouts

_FAST_LOOPS = 12
_SLOWDOWN = 4
_LEARNING_RATE = 0.02
_LARGEST_DESIGN = 45_000  # cells; an unrolled run keeps every loop's activations


@dataclass(frozen=True)
class _Sample:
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


def _sample(example: Example, network: PlacementNetwork, seed: int) -> _Sample:
    fast = _record(example, network, _FAST_LOOPS, seed)
    slow = _record(example, network, _FAST_LOOPS * _SLOWDOWN, seed)[_SLOWDOWN - 1 :: _SLOWDOWN]
    seen = [replace(before, context=after.context) for before, after in pairwise(fast)]
    targets = [_targets(after, aligned, slow[-1]) for after, aligned in zip(fast[1:], slow[1:], strict=True)]
    return _Sample(seen, targets)


def _targets(following: Inputs, aligned: Inputs, end: Inputs) -> Hidden:
    """From the fast run's next loop, the slow run at the same progress, and the slow run's end."""
    next_cells, _, next_virtual = following.nodes
    aligned_cells, aligned_nets, _ = aligned.nodes
    last_cells, last_nets, _ = end.nodes
    cells = [next_cells[:, FORCE], next_cells[:, PERSISTENCE], aligned_cells[:, PUSH], last_cells[:, PUSH]]
    nets = [aligned_nets[:, SPAN], last_nets[:, SPAN]]
    virtual = [next_virtual[:, FORCE], next_virtual[:, PERSISTENCE]]
    return tuple(torch.stack(columns, 1) for columns in (cells, nets, virtual))


def _loss(network: PlacementNetwork, probes: nn.ModuleList, sample: _Sample) -> Tensor:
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


def align(network: PlacementNetwork, examples: Sequence[Example], steps: int, *, seed: int) -> Iterator[int]:
    """Improve `network` in place, yielding the number of gradient steps done after each one."""
    largest = max(_LARGEST_DESIGN, min(example.movable for example in examples))
    samples = [_sample(e, network, seed) for e in examples if e.movable <= largest]
    shapes = zip(samples[0].seen[0].nodes, samples[0].targets[0], strict=True)
    probes = nn.ModuleList(
        nn.Linear(network.architecture.width + own.shape[1], target.shape[1]) for own, target in shapes
    )
    for parameter in probes.parameters():
        nn.init.zeros_(parameter)
    trained = [*network.encoder.embed.parameters(), *network.processor.parameters(), *probes.parameters()]
    optimizer = torch.optim.Adam(trained, _LEARNING_RATE)
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for done, chosen in enumerate(np.random.default_rng(seed).integers(len(samples), size=steps), 1):
        optimizer.zero_grad()
        _loss(network, probes, samples[chosen]).backward(inputs=trained)
        nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        cooling.step()
        yield done
