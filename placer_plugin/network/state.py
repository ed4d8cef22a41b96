"""The coordinates under way, and the cheap step that moves them.

All of it lives in tensors that are allocated once. The kernels work on views of them.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from netlist_io.design import Array
from netlist_io.geometry import starts
from placer_plugin.forces import density, descent, dials, senses
from placer_plugin.forces.wirelength import wire_gradient
from placer_plugin.network.problem import Problem
from placer_plugin.network.restart import room_left

_MOST_LAYERS = 8  # More private grids would cost more to add up than they save.
_NET_COST = 2  # in pins, for sharing nets out among threads


def _floats(values: Any) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32, order="C"))


def _indices(values: Any) -> Tensor:
    return torch.from_numpy(np.array(values, np.uint32, order="C"))


def _zeros(*shape: int) -> Tensor:
    return torch.zeros(shape, dtype=torch.float32, device="cpu")


def _views(*arguments: Tensor | int) -> tuple[Any, ...]:
    return tuple(a.numpy() if isinstance(a, Tensor) else a for a in arguments)


class State:
    def __init__(
        self, problem: Problem, centres: Array, random: np.random.Generator, threads: int, *, spread_out: bool = False
    ) -> None:
        wiring, hierarchy = problem.wiring, problem.features.hierarchy
        self.cells = cells = len(problem.cells)
        bodies, nets, nodes = len(problem.size), len(wiring.nets), hierarchy.level_start[-1] + 1
        room = room_left(problem, centres) if spread_out else problem.capacity
        start = np.clip(np.vstack([centres, _filler_centres(problem, room, random)]), problem.low, problem.high)
        self.ahead = _floats(np.vstack([start, [0, 0]]))  # Forces are taken here. The last row is the anchor.
        self.settled, self.low, self.high = _floats(start), _floats(problem.low), _floats(problem.high)
        self.dials, self.mobile = _zeros(dials.COUNT), _zeros(cells) + 1
        self.net_weight, self.sharpness, self.span = _floats(wiring.weight), _zeros(nets) + 1, _zeros(nets)
        self.push_gate, self.step_gate = _zeros(cells) + 1, _zeros(nodes) + 1
        self.push, self.gradient = _zeros(cells, 2), _zeros(nodes, 2)
        self.move, self.changes = _zeros(bodies, 2), _zeros(-(-cells // descent.BLOCK), 2)

        resources, rows, columns = problem.capacity.shape
        padded = resources, rows + density.PAD_ROWS, columns + density.PAD_COLUMNS
        layers, slope_x, slope_y = _zeros(min(threads, _MOST_LAYERS), *padded), _zeros(*padded), _zeros(*padded)
        self.density, self.excess = _zeros(resources, rows, columns), _zeros(rows)  # without fillers
        charge = _zeros(resources, rows, columns)
        self.footprint, self.scale = _floats(problem.footprint(problem.size)), _floats(1 / problem.pitch)
        self.size, self._filler_area = problem.size, _floats(problem.size[cells:].prod(1))
        shapes = self.ahead, self.footprint
        self._deposit_cells = _views(*shapes, 0, cells, self.scale, layers)
        self._collect_cells = _views(layers, _floats(1 - problem.capacity), self.density, self.excess)
        self._deposit_fillers = _views(*shapes, cells, bodies, self.scale, layers)
        self._collect_fillers = _views(layers, self.density, charge, _zeros(rows))
        self._solve = _views(charge, _floats(density.poisson_weights(np.array([columns, rows]), problem.pitch)))
        self._differentiate = _views(self.scale, slope_x, slope_y)

        pin_node, pin_gradient = wiring.pin_node % (bodies + 1), _zeros(len(wiring.pin_node), 2)
        work = wiring.start + _NET_COST * np.arange(nets + 1)
        shares = np.searchsorted(work, np.linspace(0, work[-1], threads + 1))
        self.pin_offset = _floats(wiring.pin_offset)
        netlist = _indices(shares), _indices(wiring.start), _indices(pin_node), self.pin_offset
        smoothing = self.dials[dials.SMOOTHING :]
        self._wires = _views(self.ahead, *netlist, self.net_weight, self.sharpness, smoothing, pin_gradient, self.span)
        pin_start = starts(np.bincount(pin_node, minlength=cells)[:cells])
        self._gather = _views(
            *(*shapes, self.scale, slope_x, slope_y),
            *(_indices(pin_start), _indices(np.argsort(pin_node, kind="stable")), pin_gradient),
            *(self.push_gate, self.mobile, self._filler_area, self.dials),
            *(self.push, self.gradient, self.move),
        )

        level_start, step = torch.from_numpy(hierarchy.level_start.astype(np.int64)), _zeros(nodes, 2)
        self.inertia = _floats(problem.inertia)
        self._pool = _views(level_start, _indices(starts(np.bincount(hierarchy.parent))), self.gradient)
        tree = level_start, _indices(hierarchy.parent), self.inertia
        self._spread = _views(*tree, self.step_gate, self.dials, self.gradient, step)
        self._compare = _views(self.ahead, step, self.mobile, _floats(start[:cells]), self.move, self.changes)
        moving = self.move.view(-1), self.low.view(-1), self.high.view(-1)
        self._advance = _views(*moving, self.dials, self.settled.view(-1), self.ahead.view(-1))
        self._set_weights, self._set_rate = _views(self.dials, self.excess), _views(self.dials, self.changes)
        self._sense = _views(
            *shapes, self.scale, self.density, self.push, self.gradient, _zeros(nodes, 2), self.inertia
        )

    @property
    def centres(self) -> Array:
        return self.settled[: self.cells].numpy()

    def step(self) -> None:
        """Evaluate the forces once, and move along them under the present dials and gates."""
        density.deposit(*self._deposit_cells)
        density.collect(*self._collect_cells)
        density.deposit(*self._deposit_fillers)
        density.collect(*self._collect_fillers)
        density.differentiate(density.solve_potential(*self._solve), *self._differentiate)
        dials.set_weights(*self._set_weights)
        wire_gradient(*self._wires)
        descent.gather(*self._gather)
        descent.pool(*self._pool)
        descent.spread(*self._spread)
        descent.compare(*self._compare)
        dials.set_rate(*self._set_rate)
        descent.advance(*self._advance)

    def sense(self, cells: Tensor, nets: Tensor, virtual: Tensor) -> None:
        """Write what the last step found into the first columns of the network's inputs."""
        senses.sense(*self._sense, *_views(self.span, cells, nets, virtual))

    def inflate(self, problem: Problem, inflation: Array) -> None:
        self.size = problem.inflated(inflation)
        self.footprint[:] = _floats(problem.footprint(self.size))
        self._filler_area[:] = _floats(self.size[self.cells :].prod(1))

    def confine(self, cells: Array, low: Array, high: Array) -> None:
        """Give those cells new bounds on their centres."""
        self.low[torch.from_numpy(cells)], self.high[torch.from_numpy(cells)] = _floats(low), _floats(high)

    def pin(self, chosen: Array, centres: Array) -> None:
        """Hold the chosen cells at their `centres` from now on."""
        cells = torch.from_numpy(np.flatnonzero(chosen))
        for tensor in (self.ahead, self.settled, self.low, self.high):
            tensor[cells] = _floats(centres[chosen])
        self.mobile[cells] = 0


def _filler_centres(problem: Problem, free: Array, random: np.random.Generator) -> Array:
    """Fillers start evenly spread over their field's `free` area."""
    centres = [np.zeros((0, 2))]
    for capacity, count in zip(free, np.bincount(problem.field[len(problem.cells) :]), strict=False):
        room = capacity.cumsum()
        chosen = np.searchsorted(room, (np.arange(count) + random.random(count)) / max(count, 1) * room[-1])
        row, column = np.divmod(chosen, capacity.shape[1])
        centres.append((np.column_stack([column, row]) + random.random((count, 2))) * problem.pitch)
    return np.vstack(centres)
