"""Operator-aligned training of the encoder and processor, by gradients.

Along a fast run, the hidden state learns to foretell a slow run: each net's span and each cell's density
force at the same progress and at the end. It also learns to foretell its own run's next forces. Linear
probes carry the loss and are then thrown away. They see each node's inputs too, so the hidden state is
pressed to hold only what those lack.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from placer_plugin.forces.senses import FORCE, PERSISTENCE, PUSH, SPAN
from placer_plugin.looped.core import Hidden
from placer_plugin.network.inputs import OVERFLOW, Inputs
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.training.trials import Example, Trial

_FAST_LOOPS, _SLOWDOWN = 12, 4
_LEARNING_RATE = 0.02
_LARGEST_DESIGN = 45_000  # cells; an unrolled run keeps every loop's activations


@dataclass(frozen=True)
class _Lesson:
    seen: list[Inputs]  # by each loop of the fast run
    targets: list[Hidden]


def _record(trial: Trial, network: PlacementNetwork, loops: int, seed: int) -> list[Inputs]:
    """The readings after each loop, with the context of that loop."""
    inputs, frames = trial.inputs, []

    def keep(_: float) -> None:
        frames.append(
            replace(inputs, nodes=tuple(part.clone() for part in inputs.nodes), context=inputs.context.clone())
        )

    trial.run(network, loops, seed, keep)
    return frames


def _lesson(trial: Trial, network: PlacementNetwork, seed: int) -> _Lesson:
    fast = _record(trial, network, _FAST_LOOPS, seed)
    slow = _record(trial, network, _FAST_LOOPS * _SLOWDOWN, seed)[_SLOWDOWN - 1 :: _SLOWDOWN]
    seen, targets, end = [], [], slow[-1].nodes
    for before, after, aligned in zip(fast, fast[1:], slow[1:], strict=False):
        seen.append(replace(before, context=after.context))
        cells = [after.nodes[0][:, FORCE], after.nodes[0][:, PERSISTENCE], aligned.nodes[0][:, PUSH], end[0][:, PUSH]]
        nets = [aligned.nodes[1][:, SPAN], end[1][:, SPAN]]
        virtual = [after.nodes[2][:, FORCE], after.nodes[2][:, PERSISTENCE]]
        targets.append(tuple(torch.stack(columns, 1) for columns in (cells, nets, virtual)))
    return _Lesson(seen, targets)


def _loss(network: PlacementNetwork, probes: nn.ModuleList, lesson: _Lesson) -> Tensor:
    hidden, losses = network.encoder(lesson.seen[0]), []
    for index, (inputs, targets) in enumerate(zip(lesson.seen, lesson.targets, strict=True)):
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
    lessons = [_lesson(Trial(e, network.architecture, seed), network, seed) for e in examples if e.movable <= largest]
    shapes = zip(lessons[0].seen[0].nodes, lessons[0].targets[0], strict=True)
    probes = nn.ModuleList(
        nn.Linear(network.architecture.width + own.shape[1], target.shape[1]) for own, target in shapes
    )
    for parameter in probes.parameters():
        nn.init.zeros_(parameter)
    trained = [*network.encoder.embed.parameters(), *network.processor.parameters(), *probes.parameters()]
    optimizer = torch.optim.Adam(trained, _LEARNING_RATE)
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for done, chosen in enumerate(np.random.default_rng(seed).integers(len(lessons), size=steps), 1):
        optimizer.zero_grad()
        _loss(network, probes, lessons[chosen]).backward(inputs=trained)
        nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        cooling.step()
        yield done
