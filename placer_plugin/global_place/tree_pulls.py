"""What a run for a router adds to each step: pulls along the nets' trees, and a weight on each axis."""

import numpy as np

from netlist_io.arrays import Floats, Indices
from netlist_io.geometry import grouped
from placer_plugin.devices.cpu import Array, Device, Launch
from placer_plugin.forces.trees import pull_along_trees
from placer_plugin.global_place.problem import Wiring


class TreePulls:
    """It changes no gradient until it is told to."""

    def __init__(self, wiring: Wiring, device: Device) -> None:
        pins = len(wiring.pins)
        self._device = device
        self._degree = np.diff(wiring.start)
        self._neighbour_start = device.zeros(pins + 1, dtype=np.int32)
        self._neighbours = device.zeros(2 * pins, dtype=np.int32)
        self._tree_weight = device.zeros(pins)
        self._axis_weight = device.zeros(pins, 2) + 1

    def launch(self, *pins: Array) -> Launch:
        """Takes the arguments of `pull_along_trees` up to `pin_gradient`."""
        own = self._neighbour_start, self._neighbours, self._tree_weight, self._axis_weight
        return self._device.bind(pull_along_trees, *pins, *own)

    def join(self, branches: Indices) -> None:
        """From now on those pairs of pins pull on each other."""
        order, start = grouped(branches.ravel(), len(self._tree_weight))
        self._neighbour_start[:] = self._device.put(start)
        self._neighbours[: len(order)] = self._device.put(branches.ravel()[order ^ 1])

    def weigh(self, net_weight: Floats) -> None:
        self._tree_weight[:] = self._device.floats(np.repeat(net_weight, self._degree))

    def weigh_axes(self, axis_weight: Floats) -> None:
        self._axis_weight[:] = self._device.floats(np.repeat(axis_weight, self._degree, 0))
