"""The coordinates under way. All of it lives in arrays on the device that are allocated once."""

import numpy as np

from netlist_io.arrays import Floats, Indices, Mask, Points
from netlist_io.design import NONE
from placer_plugin.devices.cpu import Array, Device
from placer_plugin.forces import dynamic_features
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.step import StepArrays, density_field, moves, wires


class State(StepArrays):
    def __init__(self, problem: Problem, bodies: Points, device: Device, readings: tuple[Array, ...]) -> None:
        """`measure_features()` writes what the last step found into the first columns of `readings`."""
        super().__init__(problem, bodies, device)
        self.size = problem.size
        self.steered_net_weight = device.floats(problem.wiring.weight)  # before the network's gates
        self._readings = readings
        self._last_gradient = device.zeros(*self.gradient.shape)
        self._after_field = wires(self, problem) + moves(self, problem)

    def regrid(self, problem: Problem) -> None:
        """Take the density on that problem's bins from now on. This comes before the first step."""
        self._gridded = problem
        self.use_grid(problem, self.size)
        self.launches = density_field(self, problem) + self._after_field
        self.measure_features = self.device.bind(
            dynamic_features.measure_features,
            self.ahead,
            self.footprint,
            self.scale,
            self.density,
            self.push,
            self.gradient,
            self._last_gradient,
            self.preconditioner,
            self.span,
            *self._readings,
        )

    @property
    def centres(self) -> Points:
        return self.device.fetch(self.settled[: self.cells])

    def step(self) -> None:
        """Evaluate the forces once, and move along them under the present scalars and gates."""
        for launch in self.launches:
            launch()

    def weigh(self, problem: Problem, net_weight: Floats, pin_weight: Floats) -> None:
        """Nodes on heavier nets take shorter steps, or they would swing and slow all the others down."""
        wiring = problem.wiring
        self.steered_net_weight[:] = self.device.floats(net_weight)
        self.pin_weight[:] = self.device.floats(pin_weight)
        gain = np.repeat(np.maximum(net_weight - wiring.weight, 0), np.diff(wiring.start)) + pin_weight
        pulled = wiring.driver != NONE
        gain[wiring.driver[pulled]] += np.add.reduceat(pin_weight, wiring.start[:-1])[pulled]
        self.preconditioner[:, 0] = self.device.floats(problem.preconditioner[:, 0] + problem.stiffening(gain))

    def inflate(self, problem: Problem, inflation: Floats) -> None:
        self.size = problem.inflated(inflation)
        self.footprint[:] = self.device.floats(self._gridded.footprint(self.size))
        self.filler_area[:] = self.device.floats(self.size[self.cells :].prod(1))

    def move_anchors(self, pins: Indices, xy: Points) -> None:
        self.pin_offset[self.device.put(pins)] = self.device.floats(xy)

    def confine(self, low: Points, high: Points) -> None:
        """Give new bounds to the centres of the cells that are not pinned."""
        cells = np.flatnonzero(self.device.fetch(self.mobile))
        at = self.device.put(cells)
        self.low[at] = self.device.floats(low[cells])
        self.high[at] = self.device.floats(high[cells])

    def pin(self, chosen: Mask, centres: Points) -> None:
        """Hold the chosen cells at their `centres` from now on."""
        cells = self.device.put(np.flatnonzero(chosen))
        held = self.device.floats(centres[chosen])
        for array in (self.ahead, self.settled, self.low, self.high):
            array[cells] = held
        self.mobile[cells] = self.device.zeros(len(cells))


def with_fillers(problem: Problem, centres: Points, free: Floats, random: np.random.Generator) -> Points:
    """The centres of all bodies: the cells', and then fillers that are evenly spread over their field's `free` area."""
    parts = [centres]
    for capacity, count in zip(free, np.bincount(problem.field[len(problem.cells) :]), strict=False):
        room = capacity.cumsum()
        chosen = np.searchsorted(room, (np.arange(count) + random.random(count)) / max(count, 1) * room[-1])
        row, column = np.divmod(chosen, capacity.shape[1])
        parts.append((np.column_stack([column, row]) + random.random((count, 2))) * problem.pitch)
    return np.clip(np.vstack(parts), problem.low, problem.high)
