"""Building what the network reads from a problem."""

from functools import partial

import numpy as np

from netlist_io.arrays import Floats, Indices
from netlist_io.threads import side_by_side
from placer_plugin.devices.cpu import Device
from placer_plugin.forces import dynamic_features
from placer_plugin.global_place.problem import Problem
from placer_plugin.network.frozen import Architecture
from placer_plugin.network.gates import STEERS_GATES
from placer_plugin.network.graph import Hypergraph
from placer_plugin.network.inputs import CONTEXT, OVERFLOW, SIZE, STEERS_COLUMNS, Advice, Inputs

_TYPICAL_CELLS = 20_000
_SIZE_RANGE = 1.2  # Size is in e-folds from the typical, held to what training covers.


def build_inputs(problem: Problem, architecture: Architecture, device: Device) -> Inputs:
    features = problem.features
    wiring = problem.wiring
    cells = len(problem.cells)
    pin_net = np.repeat(np.arange(len(wiring.nets)), np.diff(wiring.start))
    graph, nodes, layout = side_by_side(
        partial(_graph, problem, pin_net),
        partial(_nodes, problem, architecture),
        partial(_facing_fixed_pins, problem, features.eigenvectors[problem.cells, :2], pin_net),
    )
    context = np.zeros(CONTEXT)
    context[[OVERFLOW, SIZE]] = 1, np.clip(np.log(cells / _TYPICAL_CELLS), -_SIZE_RANGE, _SIZE_RANGE)
    advice = Advice(*(device.zeros(count) + 1 for count in (cells, len(wiring.nets), STEERS_GATES)))
    return Inputs(graph, device.put(nodes), device.floats(context), advice, layout)


def _graph(problem: Problem, pin_net: Indices) -> Hypergraph:
    wiring = problem.wiring
    movable = wiring.pin_node >= 0
    pins = wiring.pin_node[movable], pin_net[movable], wiring.pin_is_driver[movable]
    cluster, parent = np.split(problem.features.hierarchy.parent - len(problem.cells), [len(problem.cells)])
    return Hypergraph.build(*pins, len(wiring.nets), cluster, parent)


def _nodes(problem: Problem, architecture: Architecture) -> tuple[Floats, ...]:
    of_cells = problem.features.of_cells(architecture.cell_groups).take(problem.cells, 0)
    of_nets = problem.features.of_nets(architecture.net_groups).take(problem.wiring.nets, 0)
    # Features are centred on the design's own means, so that weights carry over between libraries.
    fixed = of_cells, of_nets, _virtual(problem)
    centred = (np.clip(part - part.sum(0) / max(len(part), 1), -3, 3).astype(np.float32) for part in fixed)
    live = zip(dynamic_features.COLUMNS, STEERS_COLUMNS, strict=True)
    return tuple(np.pad(part, ((0, 0), columns)) for part, columns in zip(centred, live, strict=True))


def _virtual(problem: Problem) -> Floats:
    """Each virtual node's height in the hierarchy, its area, and the nets that leave it for that area."""
    hierarchy = problem.features.hierarchy
    cells = len(problem.cells)
    degree, area = np.log(problem.preconditioner[cells:]).T
    return np.column_stack([2 * hierarchy.height[cells:] / len(hierarchy.levels), area / 4, degree - area / 2])


def _facing_fixed_pins(problem: Problem, layout: Floats, pin_net: Indices) -> Floats:
    """The rotation or reflection of `layout` that brings cells nearest to the fixed pins on their nets."""
    wiring = problem.wiring
    fixed = wiring.pin_node < 0
    pull = np.zeros((len(wiring.nets), 2))
    np.add.at(pull, pin_net[fixed], wiring.pin_offset[fixed] / problem.extent - 0.5)
    pulled = ~fixed & (abs(pull).sum(1) > 0)[pin_net]
    net = pin_net[pulled]
    left, _, right = np.linalg.svd(layout[wiring.pin_node[pulled]].T @ (pull[net] / np.diff(wiring.start)[net, None]))
    return np.einsum("ij,jk->ik", layout, left @ right).astype(np.float32)
