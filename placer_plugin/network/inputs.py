"""What the placement network reads: the hypergraph, each node's features, and how far the run has come."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from netlist_io.design import Array
from placer_plugin.devices import Device
from placer_plugin.features import CELL_GROUPS, NET_GROUPS
from placer_plugin.forces import senses
from placer_plugin.looped.core import Hidden
from placer_plugin.network.dehnn import Hypergraph
from placer_plugin.network.problem import Problem

CONTEXT = 3
PROGRESS, OVERFLOW, SIZE = range(CONTEXT)
_VIRTUAL_FEATURES = 3
_TYPICAL_CELLS, _SIZE_RANGE = 20_000, 1.2  # Size is in e-folds from the typical, held to what training covers.


@dataclass(frozen=True)
class Inputs:
    graph: Hypergraph
    nodes: Hidden  # for cells, nets and virtual nodes: the live readings of `senses`, then the fixed features
    context: Tensor  # (CONTEXT,)
    layout: Tensor  # (cells, 2): the two smoothest eigenvectors, turned to face the fixed pins

    def clear(self) -> None:
        """Forget the readings of an earlier run."""
        for part, live in zip(self.nodes, senses.COLUMNS, strict=True):
            part[:, :live] = 0


def input_columns(cell_groups: tuple[str, ...], net_groups: tuple[str, ...]) -> tuple[int, ...]:
    fixed = sum(CELL_GROUPS[g][0] for g in cell_groups), sum(NET_GROUPS[g][0] for g in net_groups), _VIRTUAL_FEATURES
    return tuple(live + count for live, count in zip(senses.COLUMNS, fixed, strict=True))


def build_inputs(problem: Problem, cell_groups: tuple[str, ...], net_groups: tuple[str, ...], device: Device) -> Inputs:
    features, wiring, cells = problem.features, problem.wiring, len(problem.cells)
    pin_net, movable = np.repeat(np.arange(len(wiring.nets)), np.diff(wiring.start)), wiring.pin_node >= 0
    parent = features.hierarchy.parent - cells
    pins = wiring.pin_node[movable], pin_net[movable], wiring.pin_is_driver[movable]
    graph = Hypergraph.build(*pins, len(wiring.nets), parent[:cells], parent[cells:], device)
    fixed = features.of_cells(cell_groups)[problem.cells], features.of_nets(net_groups)[wiring.nets], _virtual(problem)
    # Features are centred on the design's own means, so that weights carry over between libraries.
    centred = (np.clip(part - part.sum(0) / max(len(part), 1), -3, 3).astype(np.float32) for part in fixed)
    nodes = (np.pad(part, ((0, 0), (live, 0))) for part, live in zip(centred, senses.COLUMNS, strict=True))
    layout = _facing_fixed_pins(problem, features.eigenvectors[problem.cells, :2], pin_net)
    context = np.array([0, 1, np.clip(np.log(cells / _TYPICAL_CELLS), -_SIZE_RANGE, _SIZE_RANGE)], np.float32)
    return Inputs(graph, *device.put((tuple(nodes), context, layout)))


def _virtual(problem: Problem) -> Array:
    """Each virtual node's height in the hierarchy, its area, and the nets that leave it for that area."""
    hierarchy, cells = problem.features.hierarchy, len(problem.cells)
    degree, area = np.log(problem.inertia[cells:]).T
    return np.column_stack([2 * hierarchy.height[cells:] / len(hierarchy.levels), area / 4, degree - area / 2])


def _facing_fixed_pins(problem: Problem, layout: Array, pin_net: Array) -> Array:
    """The rotation or reflection of `layout` that brings cells nearest to the fixed pins on their nets."""
    wiring = problem.wiring
    fixed = wiring.pin_node < 0
    pull = np.zeros((len(wiring.nets), 2))
    np.add.at(pull, pin_net[fixed], wiring.pin_offset[fixed] / problem.extent - 0.5)
    pulled = ~fixed & (abs(pull).sum(1) > 0)[pin_net]
    net = pin_net[pulled]
    left, _, right = np.linalg.svd(layout[wiring.pin_node[pulled]].T @ (pull[net] / np.diff(wiring.start)[net, None]))
    return np.einsum("ij,jk->ik", layout, left @ right).astype(np.float32)
