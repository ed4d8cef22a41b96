"""Choosing a depth on validation graphs, and carrying it over to other sizes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


def best_depth(costs: Mapping[int, float]) -> int:
    """The one with the lowest validation cost, and of equals the shallowest. A NaN is the worst cost."""
    return min(sorted(costs), key=lambda depth: math.inf if math.isnan(costs[depth]) else costs[depth])


@dataclass(frozen=True)
class DepthRule:
    sizes: tuple[int, ...]  # ascending
    depths: tuple[int, ...]  # chosen at each of them
    growth: float  # Beyond the largest size, depth grows as this power of size.

    def at(self, size: int) -> int:
        between = math.exp(np.interp(math.log(size), np.log(self.sizes), np.log(self.depths)))
        return round(between * max(size / self.sizes[-1], 1) ** self.growth)
