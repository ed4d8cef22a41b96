"""Between the steers and the network: what they tell it, and the gates that it gives them."""

import numpy as np

from netlist_io.arrays import Floats
from placer_plugin.devices.cpu import Device
from placer_plugin.network.graph import CELL, NET
from placer_plugin.network.inputs import LOAD, SLACK, WEIGHT, Inputs

_NEAR_CRITICAL = 0.1  # of the critical delay


class Counsel:
    """Arrays are on the host, for the problem's cells and nets. Readings are 0 where there is nothing to tell."""

    def __init__(self, inputs: Inputs, device: Device) -> None:
        self._inputs = inputs
        self._device = device

    @property
    def cell_strain(self) -> Floats:
        return self._device.fetch(self._inputs.advice.cell_strain)

    @property
    def net_urgency(self) -> Floats:
        return self._device.fetch(self._inputs.advice.net_urgency)

    @property
    def design_gates(self) -> list[float]:
        """Timing's budget, softness and pull, and the odds of trees."""
        return self._device.fetch(self._inputs.advice.design).tolist()

    def tell_load(self, load: Floats) -> None:
        """Routing demand over supply."""
        self._inputs.nodes[CELL][:, LOAD] = self._device.floats(np.minimum(load, 2))

    def tell_timing(self, slack: Floats, critical_delay: float, weight: Floats) -> None:
        """`slack` is over WNS. The `weight` that timing adds to a net is its delay per micron on late paths."""
        near = _NEAR_CRITICAL * critical_delay + 1e-9
        self._inputs.nodes[NET][:, SLACK] = self._device.floats(2 * near / (near + slack.clip(0)))
        self._inputs.nodes[NET][:, WEIGHT] = self._device.floats(np.minimum(np.log1p(2 * weight), 3))
