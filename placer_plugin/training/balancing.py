"""Spending on timing the wire that a network has gained over the fixed rules."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from placer_plugin.network.gates import KNOTS, NODE_GATES, Gates
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.training.pool import RolloutPool, Run, weights_of

_BUDGET = Gates._fields.index("timing_budget") - sum(NODE_GATES)
_STEP = 0.3  # about the logarithm of a factor on timing's budget


def balance(network: PlacementNetwork, pool: RolloutPool, among: Sequence[bool], seeds: int) -> Iterator[int]:
    """Shift timing's budget, in place, until HPWL or routed length is that of an untrained network at default depth."""

    def lengths(each: PlacementNetwork) -> np.ndarray:
        cases = ((k, seed) for k in np.flatnonzero(among).tolist() for seed in range(seeds))
        outcomes = pool.measure([Run(each.architecture, weights_of(each), k, None, seed, seed) for k, seed in cases])
        return np.log([[outcome.wirelength, outcome.routed] for outcome in outcomes])

    def shift(by: float) -> None:
        with torch.no_grad():
            network.readout.steered.schedule[_BUDGET, :KNOTS] += by

    limit = lengths(PlacementNetwork(network.architecture))
    low = np.median(lengths(network) - limit, 0)  # A run that fails or overflows would rule a mean.
    shift(_STEP)
    high = np.median(lengths(network) - limit, 0)
    shift(_STEP * (float(np.clip(-low / np.maximum(high - low, 1e-6), -1, 2).min()) - 1))
    yield seeds
