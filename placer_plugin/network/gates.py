"""The network's outputs: bounded factors on the quantities of an electrostatic placer.

An untrained readout gives 1 for every gate, which is a sound placer already. No gradient passes through it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Points
from placer_plugin.devices.cpu import CPU, Array, Device
from placer_plugin.network.inputs import PROGRESS, SIZE, Inputs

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
    net_weight: Value  # (nets,)
    net_sharpness: Value
    virtual_step: Value  # (virtual nodes,)
    # The rest are scalars.
    growth: Value  # of the density weight
    smoothing: Value
    preconditioner_weight: Value  # the density force's share of the preconditioner
    rate: Value
    friction: Value  # one minus the momentum
    filler_step: Value
    coarse_step: Value  # on all virtual nodes


# How far a unit of weight moves each gate's logarithm: little where the result is touchy, far where it is
# not. One size of perturbation or learning step then suits all weights.
_REACH = Gates(
    cell_step=1.0,
    cell_push=2.0,
    net_weight=0.5,
    net_sharpness=1.0,
    virtual_step=1.5,
    growth=1.0,
    smoothing=1.2,
    preconditioner_weight=2.0,
    rate=0.5,
    friction=2.0,
    filler_step=2.0,
    coarse_step=2.0,
)
NODE_GATES = 2, 2, 1  # for cells, nets and virtual nodes
DESIGN_GATES = len(_REACH) - sum(NODE_GATES)


def _gate(value: Array, bound: float, device: Device = CPU) -> Array:
    """exp of a value that is squashed smoothly into +-bound."""
    return device.xp.exp(value / device.xp.sqrt(1 + value * value * bound**-2))


def starting_point(weights: dict[str, Floats], layout: Points, size: float) -> tuple[Points, float]:
    """Each cell's offset from the centre as a share of the core, and a gate on the first density weight."""
    spread, density_weight = _gate(_START_REACH * (weights["encoder.start"] @ [1, size / 2]), _START_BOUND)
    return layout * (_START_SPREAD * spread), float(density_weight)


class Readout:
    """Linear in each node's hidden state and own inputs, with weights that drift over the run."""

    def __init__(self, weights: dict[str, Floats], hidden: Sequence[Array], inputs: Inputs, device: Device) -> None:
        *of_nodes, of_design = np.split(np.array(_REACH)[:, None], np.cumsum(NODE_GATES))
        self._device = device
        self._context = inputs.context
        self._terms = [
            [
                (device.floats(reach * weights[f"readout.{name}.{kind}"]), values[kind].T)
                for name, values in (("hidden", hidden), ("direct", inputs.nodes))
            ]
            for kind, reach in enumerate(of_nodes)
        ]
        self._schedule = device.floats(of_design * weights["readout.schedule"])
        self._knots = device.floats(np.arange(KNOTS))

    def __call__(self) -> Gates[Array]:
        progress = self._context[PROGRESS]
        gates: list[Array] = []
        for terms in self._terms:
            value, direct = ((weight[0] + weight[1] * (2 * progress - 1)) @ columns for weight, columns in terms)
            value += direct
            value -= value.mean(1, keepdims=True)  # What all nodes have in common is left to the design-wide gates.
            gates += list(_gate(value, _NODE_BOUND, self._device))
        hats = (1 - abs(progress * (KNOTS - 1) - self._knots)).clip(min=0)
        constant, by_size = self._schedule[:, KNOTS:].T
        value = self._schedule[:, :KNOTS] @ hats + (constant + by_size * self._context[SIZE]) / 2
        return Gates(*gates, *_gate(value, _DESIGN_BOUND, self._device))
