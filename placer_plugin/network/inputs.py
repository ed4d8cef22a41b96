"""What the placement network reads: the hypergraph, each node's features, and how far the run has come."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from netlist_io.arrays import Points
from placer_plugin.devices.cpu import Array
from placer_plugin.features import CELL_GROUPS, NET_GROUPS
from placer_plugin.forces import dynamic_features
from placer_plugin.network.graph import Hypergraph

CONTEXT = 5
PROGRESS, OVERFLOW, SIZE, DEPTH, STEERED = range(CONTEXT)  # A run is steered if it is timed or follows trees.
# Steers write the last columns: a cell's routing demand over supply, and a net's slack and its weight for timing.
STEERS_COLUMNS = 1, 2, 0
LOAD = WEIGHT = -1
SLACK = -2
_VIRTUAL_FEATURES = 3
_TYPICAL_LOOPS = 12


class Advice(NamedTuple):
    """The gates that steers take, as the last pass left them."""

    cell_strain: Array
    net_urgency: Array
    design: Array  # the last `STEERS_GATES`


@dataclass(frozen=True)
class Inputs:
    graph: Hypergraph
    # For cells, nets and virtual nodes: the live readings of `dynamic_features`, the fixed features, and the steers'.
    nodes: tuple[Array, ...]
    context: Array  # (CONTEXT,)
    advice: Advice
    layout: Points  # (cells, 2): the two smoothest eigenvectors, turned to face the fixed pins

    def clear(self) -> None:
        """Forget an earlier run."""
        for part, first, last in zip(self.nodes, dynamic_features.COLUMNS, STEERS_COLUMNS, strict=True):
            part[:, :first] = part[:, part.shape[1] - last :] = 0
        for gates in self.advice:
            gates[:] = 1


def depth_reading(loops: int) -> float:
    return min(max(math.log(loops / _TYPICAL_LOOPS), -1), 1)


def input_columns(cell_groups: tuple[str, ...], net_groups: tuple[str, ...]) -> tuple[int, ...]:
    fixed = sum(CELL_GROUPS[g][0] for g in cell_groups), sum(NET_GROUPS[g][0] for g in net_groups), _VIRTUAL_FEATURES
    return tuple(map(sum, zip(dynamic_features.COLUMNS, fixed, STEERS_COLUMNS, strict=True)))
