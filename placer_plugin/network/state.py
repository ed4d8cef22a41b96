"""The coordinates under way, and the cheap step that moves them.

All of it lives in tensors that are allocated once. The kernels work on views of them.
"""

import numpy as np
import torch

from netlist_io.design import Array
from netlist_io.geometry import grouped, starts
from placer_plugin.devices import Device
from placer_plugin.devices.cpu import Launch
from placer_plugin.forces import density, descent, dials, poisson, senses, wirelength
from placer_plugin.looped.core import Hidden
from placer_plugin.network.problem import Problem
from placer_plugin.network.restart import room_left

_MOST_LAYERS = 8  # More private grids would cost more to add up than they save.
_NET_COST = 2  # in pins, for sharing nets out among threads
_COLUMNS_PER_GPU_THREAD = 4


class State:
    def __init__(
        self,
        problem: Problem,
        centres: Array,
        random: np.random.Generator,
        device: Device,
        readings: Hidden,
        *,
        spread_out: bool = False,
    ) -> None:
        """`sense()` writes what the last step found into the first columns of `readings`, the network's inputs."""
        floats, zeros, wiring = device.floats, device.zeros, problem.wiring
        self.device, self.cells, self.size = device, len(problem.cells), problem.size
        cells, nets, nodes = self.cells, len(wiring.nets), len(problem.inertia)
        room = room_left(problem, centres) if spread_out else problem.capacity
        start = np.clip(np.vstack([centres, _filler_centres(problem, room, random)]), problem.low, problem.high)
        self.ahead = floats(np.vstack([start, [0, 0]]))  # Forces are taken here. The last row is the anchor.
        self.settled, self.low, self.high = floats(start), floats(problem.low), floats(problem.high)
        self.dials, self.mobile = zeros(dials.COUNT), zeros(cells) + 1
        self.net_weight, self.sharpness, self.span = floats(wiring.weight), zeros(nets) + 1, zeros(nets)
        self.push_gate, self.step_gate = zeros(cells) + 1, zeros(nodes) + 1
        self.push, self.gradient, self.move = zeros(cells, 2), zeros(nodes, 2), zeros(len(start), 2)
        self.density = zeros(*problem.capacity.shape)  # without fillers
        self.footprint, self.scale = floats(problem.footprint(problem.size)), floats(1 / problem.pitch)
        self.pin_offset, self.inertia = floats(wiring.pin_offset), floats(problem.inertia)
        self._filler_area = floats(problem.size[cells:].prod(1))

        #: The launches of one step, in order.
        self.launches = self._field(problem) + self._wires(problem) + self._descent(problem)
        found = self.density, self.push, self.gradient, zeros(nodes, 2), self.inertia, self.span
        self.sense = device.bind(senses.sense, self.ahead, self.footprint, self.scale, *found, *readings)

    def _field(self, problem: Problem) -> list[Launch]:
        device, (resources, rows, columns), bodies = self.device, problem.capacity.shape, len(problem.size)
        if device.is_gpu:
            tally, grids, shares, runs = torch.int64, 1, bodies, -(-columns // _COLUMNS_PER_GPU_THREAD)
        else:
            tally, grids, runs = torch.float32, min(device.threads, _MOST_LAYERS), 1
            shares = grids
        padded = resources, rows + density.PAD_ROWS, columns + density.PAD_COLUMNS
        layers, slopes = device.zeros(grids, *padded, dtype=tally), device.zeros(2, *padded).unbind()
        charge, gates = torch.zeros_like(self.density), (self.push_gate, self._filler_area, self.dials)
        excess, unused = device.zeros(2, rows, dtype=tally).unbind()
        shapes = self.ahead, self.footprint
        return [
            device.bind(density.deposit, *shapes, 0, self.cells, shares, self.scale, layers),
            device.bind(density.collect, layers, device.floats(1 - problem.capacity), runs, self.density, excess),
            device.bind(density.deposit, *shapes, self.cells, bodies, shares, self.scale, layers),
            device.bind(density.collect, layers, self.density, runs, charge, unused),
            poisson.solver(device, charge, problem.pitch),
            device.bind(density.differentiate, charge, self.scale, runs, *slopes),
            device.bind(dials.set_weights, self.dials, excess),
            device.bind(descent.repel, *shapes, self.scale, *slopes, *gates, self.push, self.move),
        ]

    def _wires(self, problem: Problem) -> list[Launch]:
        device, wiring, nets = self.device, problem.wiring, np.arange(len(problem.wiring.start))
        pin_node, pin_gradient = wiring.pin_node % (len(problem.size) + 1), torch.zeros_like(self.pin_offset)
        wires = (
            *(self.ahead, device.put(pin_node.astype(np.uint32)), self.pin_offset),
            *(self.net_weight, self.sharpness, self.dials[dials.SMOOTHING :], pin_gradient, self.span),
        )
        work, most_pins = wiring.start + _NET_COST * nets, device.longest_sum
        shares = nets if device.is_gpu else np.searchsorted(work, np.linspace(0, work[-1], device.threads + 1))
        division = wiring.start.astype(np.uint32), shares.astype(np.uint32), most_pins
        launches = [device.bind(wirelength.wire_gradient, *wires, *division)]
        if np.diff(wiring.start).max(initial=0) > most_pins:
            pieces = wirelength.pieces_of_large_nets(wiring.start, most_pins)
            large = wirelength.wire_gradient_in_pieces, *wires, pieces, device.zeros(len(pieces), 3, 4)
            launches += [device.bind(*large, phase) for phase in wirelength.PHASES]
        by_node, pin_start = grouped(pin_node, len(problem.size) + 1)
        pins = pin_start.astype(np.uint32), by_node.astype(np.uint32), pin_gradient
        return [*launches, device.bind(descent.gather, *pins, self.push, self.mobile, self.gradient)]

    def _descent(self, problem: Problem) -> list[Launch]:
        device, hierarchy, bind = self.device, problem.features.hierarchy, self.device.bind
        levels = hierarchy.level_start.astype(np.int64)
        upward = [levels[k : k + 2] for k in range(len(levels) - 1)] if device.is_gpu else [levels]
        virtual = upward[1:] if device.is_gpu else [levels[1:]]
        children = device.put(starts(np.bincount(hierarchy.parent)).astype(np.uint32))
        tree = device.put(hierarchy.parent.astype(np.uint32)), self.inertia, self.step_gate
        step, changes = torch.zeros_like(self.gradient), device.zeros(-(-self.cells // descent.BLOCK), 2)
        moving = self.move.view(-1), self.low.view(-1), self.high.view(-1)
        return [
            *(bind(descent.pool, part, children, self.gradient) for part in virtual),
            *(bind(descent.spread, part, *tree, self.dials, self.gradient, step) for part in reversed(upward)),
            bind(descent.compare, self.ahead, step, self.mobile, self.ahead[: self.cells].clone(), self.move, changes),
            bind(dials.set_rate, self.dials, changes),
            bind(descent.advance, *moving, self.dials, self.settled.view(-1), self.ahead.view(-1)),
        ]

    @property
    def centres(self) -> Array:
        return self.settled[: self.cells].cpu().numpy()

    def step(self) -> None:
        """Evaluate the forces once, and move along them under the present dials and gates."""
        for launch in self.launches:
            launch()

    def inflate(self, problem: Problem, inflation: Array) -> None:
        self.size = problem.inflated(inflation)
        self.footprint[:] = self.device.floats(problem.footprint(self.size))
        self._filler_area[:] = self.device.floats(self.size[self.cells :].prod(1))

    def confine(self, cells: Array, low: Array, high: Array) -> None:
        """Give those cells new bounds on their centres."""
        at = self.device.put(cells)
        self.low[at], self.high[at] = self.device.floats(low), self.device.floats(high)

    def pin(self, chosen: Array, centres: Array) -> None:
        """Hold the chosen cells at their `centres` from now on."""
        cells, held = self.device.put(np.flatnonzero(chosen)), self.device.floats(centres[chosen])
        for tensor in (self.ahead, self.settled, self.low, self.high):
            tensor[cells] = held
        self.mobile.index_fill_(0, cells, 0)


def _filler_centres(problem: Problem, free: Array, random: np.random.Generator) -> Array:
    """Fillers start evenly spread over their field's `free` area."""
    centres = [np.zeros((0, 2))]
    for capacity, count in zip(free, np.bincount(problem.field[len(problem.cells) :]), strict=False):
        room = capacity.cumsum()
        chosen = np.searchsorted(room, (np.arange(count) + random.random(count)) / max(count, 1) * room[-1])
        row, column = np.divmod(chosen, capacity.shape[1])
        centres.append((np.column_stack([column, row]) + random.random((count, 2))) * problem.pitch)
    return np.vstack(centres)
