"""The controller that steers a frozen processor between loops."""

import math

import torch
from torch import Tensor, nn

from placer_plugin.looped.conditions import LONGEST_UNROLL, size_condition


class Controller(nn.Module):
    """Feature-wise affine modulation (FiLM): h becomes h * (1 + scale) + shift, alike for all nodes of a graph.

    Scale and shift come from the graph's size, the loop index and any `signals` that the task adds. The
    head starts at zero, so an untrained controller changes nothing.
    """

    def __init__(self, width: int, signals: int = 0, own_width: int = 32) -> None:
        super().__init__()
        self.condition = nn.Sequential(
            nn.Linear(4 + signals, own_width), nn.SiLU(), nn.Linear(own_width, own_width), nn.SiLU()
        )
        self.head = nn.Linear(own_width, 2 * width)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(
        self, hidden: tuple[Tensor, ...], nodes: int, loop: int | Tensor, signals: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Modulate each (rows, width) tensor of `hidden`."""
        one = hidden[0].new_ones(())
        size = one * size_condition(nodes)
        phase = one * loop / LONGEST_UNROLL
        context = torch.stack([size, phase, (math.tau * phase).sin(), (math.tau * phase).cos()])
        scale, shift = self.head(self.condition(context if signals is None else torch.cat([context, signals]))).chunk(2)
        return tuple(torch.addcmul(shift, part, 1 + scale) for part in hidden)
