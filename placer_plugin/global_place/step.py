"""One step of descent, as a list of kernel launches: the density field, the wires, and then the move.

Bodies are the cells and then the fillers. Nodes are the cells and then the virtual nodes.
"""

import numpy as np

from netlist_io.arrays import Indices, Points
from netlist_io.design import NONE
from netlist_io.geometry import grouped, starts
from placer_plugin.devices.cpu import Device, Launch
from placer_plugin.forces import density, descent, pairs, poisson, scalars, wirelength
from placer_plugin.global_place.problem import Problem
from placer_plugin.global_place.tree_pulls import TreePulls

_MOST_GRIDS = 8  # More private grids would cost more to add up than they save.
_NET_COST = 2  # in pins, for sharing nets out among threads
_COLUMNS_PER_GPU_THREAD = 4
_MOST_BINS_PER_GPU_THREAD = 32  # A cell that covers more is shared among a team.
_LEVELS_PER_TIER = 4
_LEAVES_PER_SUBTREE = 128


class StepArrays:
    """What a step reads and writes, as far as anything else needs it."""

    def __init__(self, problem: Problem, bodies: Points, device: Device) -> None:
        cells = len(problem.cells)
        nets = len(problem.wiring.nets)
        nodes = len(problem.preconditioner)
        self.device = device
        self.cells = cells
        self.scalars = device.zeros(scalars.COUNT)
        # Nesterov's two points. Forces are taken at the first, whose last row is the anchor of fixed pins.
        self.ahead = device.floats(np.vstack([bodies, [0, 0]]))
        self.settled = device.floats(bodies)
        self.low = device.floats(problem.low)
        self.high = device.floats(problem.high)
        self.mobile = device.zeros(cells) + 1
        # The problem:
        self.filler_area = device.floats(problem.size[cells:].prod(1))
        self.pin_offset = device.floats(problem.wiring.pin_offset)
        self.pin_weight = device.zeros(len(problem.wiring.pins))  # of its distance from its driver
        self.preconditioner = device.floats(problem.preconditioner)
        self.trees = TreePulls(problem.wiring, device) if problem.for_routing else None
        # What the network's gates set:
        self.net_weight = device.floats(problem.wiring.weight)
        self.sharpness = device.zeros(nets) + 1
        self.push_gate = device.zeros(cells) + 1
        self.step_gate = device.zeros(nodes) + 1
        # What a step finds:
        self.span = device.zeros(nets)
        self.push = device.zeros(cells, 2)
        self.gradient = device.zeros(nodes, 2)
        self.move = device.zeros(len(bodies), 2)

    def use_grid(self, problem: Problem, size: Points) -> None:
        self.footprint = self.device.floats(problem.footprint(size))
        self.scale = self.device.floats(1 / problem.pitch)
        self.density = self.device.zeros(*problem.capacity.shape)  # without fillers


def density_field(now: StepArrays, problem: Problem) -> list[Launch]:
    """The cells' charge gives the overflow. With the fillers' it gives the field, which pushes each body."""
    device = now.device
    fields, rows, columns = problem.capacity.shape
    bodies = len(problem.size)
    if device.is_gpu:  # All threads share one grid, in fixed point.
        sum_type: type = np.int64
        private_grids = 1
        shares = bodies
        runs = -(-columns // _COLUMNS_PER_GPU_THREAD)
    else:
        sum_type = np.float32
        private_grids = shares = min(device.threads, _MOST_GRIDS)
        runs = 1
    padded = fields, rows + density.PAD_ROWS, columns + density.PAD_COLUMNS
    grids = device.zeros(private_grids, *padded, dtype=sum_type)
    slope_x, slope_y = device.zeros(2, *padded)
    charge = device.xp.zeros_like(now.density)
    blocked = device.floats(1 - problem.capacity)
    excess, unused = device.zeros(2, rows, dtype=sum_type)
    field = now.ahead, now.footprint, now.scale, slope_x, slope_y
    footprint = device.fetch(now.footprint[: now.cells])
    is_large = np.zeros(bodies, bool)
    is_large[: now.cells] = footprint[:, density.WIDTH] * footprint[:, density.HEIGHT] > _MOST_BINS_PER_GPU_THREAD
    large, is_large = device.put((np.flatnonzero(is_large), is_large & device.is_gpu))
    deposit_large, repel_large = [], []
    if device.is_gpu and len(large):
        deposit_large = [device.bind(density.deposit_large, now.ahead, now.footprint, large, now.scale, grids)]
        repel_large = [device.bind(descent.repel_large, *field, now.push_gate, now.scalars, now.push, large)]
    charges = now.ahead, now.footprint, is_large
    return [
        device.bind(density.deposit, *charges, 0, now.cells, shares, now.scale, grids),
        *deposit_large,
        device.bind(density.collect, grids, blocked, runs, now.density, excess),
        device.bind(density.deposit, *charges, now.cells, bodies, shares, now.scale, grids),
        device.bind(density.collect, grids, now.density, runs, charge, unused),
        poisson.solver(device, charge, problem.pitch),
        device.bind(density.differentiate, charge, now.scale, runs, slope_x, slope_y),
        device.bind(scalars.set_weights, now.scalars, excess, np.float32(problem.pitch.prod())),
        device.bind(descent.repel, *field, now.push_gate, now.filler_area, now.scalars, now.push, now.move, is_large),
        *repel_large,
    ]


def wires(now: StepArrays, problem: Problem) -> list[Launch]:
    """The gradient at each pin, and then each cell's sum of those and its push."""
    device = now.device
    wiring = problem.wiring
    anchor = len(problem.size)
    pin_node = wiring.pin_node % (anchor + 1)
    pin_gradient = device.xp.zeros_like(now.pin_offset)
    pins = now.ahead, device.put(pin_node.astype(np.uint32)), now.pin_offset
    nets = *pins, now.net_weight, now.sharpness, now.scalars[scalars.SMOOTHING :], pin_gradient, now.span

    shares = np.arange(len(wiring.start))
    if not device.is_gpu:
        work = wiring.start + _NET_COST * shares
        shares = np.searchsorted(work, np.linspace(0, work[-1], device.threads + 1))
    division = wiring.start.astype(np.uint32), shares.astype(np.uint32), device.longest_sum
    launches = [device.bind(wirelength.wire_gradient, *nets, *division)]
    if np.diff(wiring.start).max(initial=0) > device.longest_sum:
        pieces = wirelength.pieces_of_large_nets(wiring.start, device.longest_sum)
        partial_sums = device.zeros(len(pieces), 3, 4)
        for phase in wirelength.PHASES:
            launches.append(device.bind(wirelength.wire_gradient_in_pieces, *nets, pieces, partial_sums, phase))
    if now.trees:
        launches.append(now.trees.launch(*pins, now.scalars[scalars.SMOOTHING :], pin_gradient))
    if len(pulled := np.flatnonzero(wiring.driver != NONE)):
        drivers = (each.astype(np.uint32) for each in (wiring.start, pulled, wiring.driver[pulled]))
        forces = now.scalars[scalars.SMOOTHING :], pin_gradient, now.pin_weight
        launches.append(device.bind(pairs.pull_pairs, *pins, *forces, *drivers))

    by_node, pin_start = grouped(pin_node, anchor + 1)
    of_cells = pin_start.astype(np.uint32), by_node.astype(np.uint32)
    return [*launches, device.bind(descent.gather, *of_cells, pin_gradient, now.push, now.mobile, now.gradient)]


def _tiers(level_start: Indices, child_start: Indices) -> list[Indices]:
    """The hierarchy in bands of a few levels, from the cells up to the top node, each cut into `descent`'s subtrees."""
    ends = np.append(level_start, level_start[-1] + 1)
    tiers: list[Indices] = []
    for low in range(0, len(level_start) - 1, _LEVELS_PER_TIER):
        high = min(low + _LEVELS_PER_TIER, len(level_start) - 1)
        levels = [np.arange(ends[high], ends[high + 1] + 1)]
        for _ in range(low, high):
            levels.insert(0, child_start[levels[0]])
        cuts = np.union1d(np.unique(levels[0] // _LEAVES_PER_SUBTREE, return_index=True)[1], len(levels[0]) - 1)
        tiers.append(np.array(levels, np.uint32).take(cuts, 1))
    return tiers


def moves(now: StepArrays, problem: Problem) -> list[Launch]:
    """Gradients are summed up the hierarchy and steps handed down it. Then the rate is chosen, and all move."""
    device = now.device
    hierarchy = problem.features.hierarchy
    child_start = starts(np.bincount(hierarchy.parent)).astype(np.uint32)
    tiers = _tiers(hierarchy.level_start, child_start)
    child_start = device.put(child_start)
    tree = device.put(hierarchy.parent.astype(np.uint32)), now.preconditioner, now.step_gate
    step = device.xp.zeros_like(now.gradient)
    last_xy = now.ahead[: now.cells] + 0
    changes = device.zeros(-(-now.cells // descent.BLOCK), 2)
    move, low, high, settled, ahead = (
        each.reshape(-1) for each in (now.move, now.low, now.high, now.settled, now.ahead)
    )
    return [
        *(device.bind(descent.pool, tier[1:], child_start, now.gradient) for tier in [*tiers[:-1], tiers[-1][:-1]]),
        *(device.bind(descent.spread, tier[:-1], *tree, now.scalars, now.gradient, step) for tier in reversed(tiers)),
        device.bind(descent.compare, now.ahead, step, now.mobile, last_xy, now.move, changes),
        device.bind(scalars.set_rate, now.scalars, changes),
        device.bind(descent.advance, move, low, high, now.scalars, settled, ahead),
    ]
