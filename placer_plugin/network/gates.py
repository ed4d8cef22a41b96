"""The network's outputs: bounded factors on the quantities of an electrostatic placer.

An untrained readout gives 1 for every gate, which is a sound placer already. No gradient passes through it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Points
from placer_plugin.devices.cpu import CPU, Array, Device
from placer_plugin.network.inputs import DEPTH, PROGRESS, SIZE, STEERED, Inputs

KNOTS = 5  # of the piecewise-linear schedules over a run's progress
# on the logarithm of a gate
_NODE_BOUND = 1.5
_DESIGN_BOUND = 2.5
_START_BOUND = 3.0
_START_SPREAD = 0.01  # of the core
_START_REACH = 3  # Starting values matter by the decade, so their weights count several times over.


class Gates[Value](NamedTuple):
    cell_step: Value  # (cells,)
    cell_push: Value  # on the cell's density force
    cell_strain: Value  # a power on the growth that routing asks of it
    net_weight: Value  # (nets,)
    net_sharpness: Value
    net_urgency: Value  # on its share of what timing adds to the weights
    virtual_step: Value  # (virtual nodes,)
    # The rest are scalars.
    growth: Value  # of the density weight
    smoothing: Value
    preconditioner_weight: Value  # the density force's share of the preconditioner
    rate: Value
    friction: Value  # one minus the momentum
    filler_step: Value
    coarse_step: Value  # on all virtual nodes
    # The steers take these.
    timing_budget: Value  # the weight that timing adds in all
    timing_softness: Value
    timing_pull: Value  # on the pulls between pins, as against the weights of nets
    tree_odds: Value  # of a large net's tree against its box


# How far a unit of weight moves each gate's logarithm: little where the result is touchy, far where it is
# not. One size of perturbation or learning step then suits all weights.
_REACH = Gates(
    cell_step=1.0,
    cell_push=2.0,
    cell_strain=1.0,
    net_weight=0.5,
    net_sharpness=1.0,
    net_urgency=1.5,
    virtual_step=1.5,
    growth=1.0,
    smoothing=1.2,
    preconditioner_weight=2.0,
    rate=0.5,
    friction=2.0,
    filler_step=2.0,
    coarse_step=2.0,
    timing_budget=1.0,
    timing_softness=2.0,
    timing_pull=2.0,
    tree_odds=2.0,
)
STEERS_GATES = 4
NODE_GATES = 3, 3, 1  # for cells, nets and virtual nodes
DESIGN_GATES = len(_REACH) - sum(NODE_GATES)


def _gate(value: Array, bound: float, device: Device = CPU) -> Array:
    """exp of a value that is squashed smoothly into +-bound."""
    return device.xp.exp(value / device.xp.sqrt(1 + value * value * bound**-2))


def starting_point(weights: dict[str, Floats], layout: Points, size: float) -> tuple[Points, float]:
    """Each cell's offset from the centre as a share of the core, and a gate on the first density weight."""
    spread, density_weight = _gate(_START_REACH * (weights["encoder.start"] @ [1, size / 2]), _START_BOUND)
    return layout * (_START_SPREAD * spread), float(density_weight)


class Readout:
    """Linear in each node's hidden state and own inputs, with weights that drift over the run.

    The design's gates follow a schedule, and the hidden state of the top virtual node. A steered run adds weights of
    its own. What all nodes have in common is taken from their gates, as it is the design's.
    """

    def __init__(self, weights: dict[str, Floats], hidden: Sequence[Array], inputs: Inputs, device: Device) -> None:
        *of_nodes, of_design = np.split(np.array(_REACH)[:, None], np.cumsum(NODE_GATES))
        steered, depth, size = device.fetch(inputs.context)[[STEERED, DEPTH, SIZE]]

        def direct(name: str) -> Floats:
            return weights[f"readout.{name}"] + steered * weights[f"readout.steered.{name}"]

        self._device = device
        self._inputs = inputs
        self._top = hidden[-1][-1]
        self._terms = [
            [
                (device.floats(reach * weights[f"readout.hidden.{kind}"]), hidden[kind].T),
                (device.floats(reach * direct(f"direct.{kind}")), inputs.nodes[kind].T),
            ]
            for kind, reach in enumerate(of_nodes)
        ]
        schedule = direct("schedule") + depth * weights["readout.by_depth"]
        # Steered runs are trained on designs below the typical size, and their trend does not hold beyond it.
        schedule[:, -1] -= steered * (size > 0) * weights["readout.steered.schedule"][:, -1]
        self._schedule = device.floats(of_design * schedule)
        self._pool = device.floats(of_design * weights["readout.pool"])
        self._knots = device.floats(np.arange(KNOTS, dtype=float))

    def __call__(self) -> Gates[Array]:
        context = self._inputs.context
        progress = context[PROGRESS]
        of_nodes: list[Array] = []
        for terms in self._terms:
            value, direct = ((weight[0] + weight[1] * (2 * progress - 1)) @ columns for weight, columns in terms)
            value += direct
            value -= value.sum(1, keepdims=True) / max(value.shape[1], 1)
            of_nodes += list(_gate(value, _NODE_BOUND, self._device))
        hats = (1 - abs(progress * (KNOTS - 1) - self._knots)).clip(min=0)
        constant, by_size = self._schedule[:, KNOTS:].T
        value = self._schedule[:, :KNOTS] @ hats + (constant + by_size * context[SIZE]) / 2 + self._pool @ self._top
        of_design = _gate(value, _DESIGN_BOUND, self._device)
        gates = Gates(*of_nodes, *of_design)
        advice = self._inputs.advice
        advice.cell_strain[:], advice.net_urgency[:] = gates.cell_strain, gates.net_urgency
        advice.design[:] = of_design[-STEERS_GATES:]
        return gates
