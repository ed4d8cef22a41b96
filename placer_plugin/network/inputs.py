"""What the placement network reads: the hypergraph, each node's features, and how far the run has come."""

from dataclasses import dataclass

from netlist_io.arrays import Points
from placer_plugin.devices.cpu import Array
from placer_plugin.features import CELL_GROUPS, NET_GROUPS
from placer_plugin.forces import dynamic_features
from placer_plugin.network.graph import Hypergraph

CONTEXT = 3
PROGRESS, OVERFLOW, SIZE = range(CONTEXT)
_VIRTUAL_FEATURES = 3


@dataclass(frozen=True)
class Inputs:
    graph: Hypergraph
    # For cells, nets and virtual nodes: the live readings of `dynamic_features`, then the fixed features.
    nodes: tuple[Array, ...]
    context: Array  # (CONTEXT,)
    layout: Points  # (cells, 2): the two smoothest eigenvectors, turned to face the fixed pins

    def clear(self) -> None:
        """Forget the readings of an earlier run."""
        for part, live in zip(self.nodes, dynamic_features.COLUMNS, strict=True):
            part[:, :live] = 0


def input_columns(cell_groups: tuple[str, ...], net_groups: tuple[str, ...]) -> tuple[int, ...]:
    fixed = sum(CELL_GROUPS[g][0] for g in cell_groups), sum(NET_GROUPS[g][0] for g in net_groups), _VIRTUAL_FEATURES
    return tuple(live + count for live, count in zip(dynamic_features.COLUMNS, fixed, strict=True))
