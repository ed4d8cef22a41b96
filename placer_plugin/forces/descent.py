"""From forces to new positions: preconditioning on the hierarchy, and Nesterov's update.

Bodies are the cells and then the fillers. Nodes are the cells and then the virtual nodes, level by level.
"""

from numba import prange

from netlist_io.arrays import Floats, Indices, Mask, Points
from netlist_io.jit import body, f32, i64, threaded_kernel, u32
from placer_plugin.devices import team
from placer_plugin.devices.simd import float4, lane
from placer_plugin.forces.density import field_on_node
from placer_plugin.forces.scalars import DENSITY_WEIGHT, FILLER_GATE, MOMENTUM, PRECONDITIONER_WEIGHT, RATE
from placer_plugin.forces.wirelength import look_ahead

BLOCK = 256  # cells whose sums are taken together, so that totals do not depend on the thread count
_ONE = f32(1)


@threaded_kernel
def repel(
    xy: Points,
    footprint: Floats,
    scale: Floats,
    slope_x: Floats,
    slope_y: Floats,
    push_gate: Floats,
    filler_area: Floats,
    scalars: Floats,
    push: Floats,
    move: Floats,
    is_large: Mask,
) -> None:
    """The density part of each small cell's gradient, as `push`. Fillers have no hierarchy and get their `move`."""
    cells = len(push)
    for index in prange(cells):
        cell = u32(index)
        if not is_large[cell]:
            push_x, push_y = field_on_node(xy, footprint, cell, scale, slope_x, slope_y, 0, 1)
            weight = scalars[DENSITY_WEIGHT] * push_gate[cell]
            push[cell, 0], push[cell, 1] = weight * push_x, weight * push_y
    for index in prange(len(filler_area)):
        filler = u32(cells + i64(index))
        push_x, push_y = field_on_node(xy, footprint, filler, scale, slope_x, slope_y, 0, 1)
        rate = (
            scalars[FILLER_GATE]
            * scalars[DENSITY_WEIGHT]
            / filler_area[index]
            / (_ONE + scalars[PRECONDITIONER_WEIGHT])
        )
        move[filler, 0], move[filler, 1] = rate * push_x, rate * push_y


@team.kernel
def repel_large(
    xy: Points,
    footprint: Floats,
    scale: Floats,
    slope_x: Floats,
    slope_y: Floats,
    push_gate: Floats,
    scalars: Floats,
    push: Floats,
    cells: Indices,
) -> None:
    """The same for cells that would keep one thread busy for too long."""
    for index in prange(len(cells)):
        cell = cells[index]
        x, y = field_on_node(xy, footprint, cell, scale, slope_x, slope_y, team.member(), team.size())
        whole = team.summed(float4(x, y, 0, 0)) * (scalars[DENSITY_WEIGHT] * push_gate[cell])
        if team.leads():
            push[cell, 0], push[cell, 1] = lane(whole, 0), lane(whole, 1)


@threaded_kernel
def gather(
    pin_start: Indices, pins: Indices, pin_gradient: Floats, push: Floats, mobile: Floats, gradient: Floats
) -> None:
    """Each cell's gradient: its pins' and its push. In one loop with `repel`, both would wait on memory for longer."""
    for index in prange(len(push)):
        cell = u32(index)
        x = y = f32(0)
        for k in range(pin_start[cell], pin_start[cell + u32(1)]):
            look_ahead(pin_gradient, pins, k)
            x, y = x + pin_gradient[pins[k], 0], y + pin_gradient[pins[k], 1]
        gradient[cell, 0], gradient[cell, 1] = mobile[cell] * (x + push[cell, 0]), mobile[cell] * (y + push[cell, 1])


@body
def _sum_children(node: int, first: int, last: int, gradient: Floats) -> None:
    x = y = f32(0)
    for child in range(first, last):
        x, y = x + gradient[child, 0], y + gradient[child, 1]
    gradient[node, 0] = x
    gradient[node, 1] = y


@team.kernel
def pool(subtrees: Indices, child_start: Indices, gradient: Floats) -> None:
    """Each virtual node sums its children's gradients. `subtrees[level, k]` is subtree k's first node on a level."""
    for tree in prange(subtrees.shape[1] - 1):
        for level in range(len(subtrees)):
            for node in team.share(subtrees[level, tree], subtrees[level, i64(tree) + 1]):
                _sum_children(u32(node), child_start[u32(node)], child_start[u32(node + 1)], gradient)
            team.wait()


@body
def _hand_down(
    node: int,
    parent: Indices,
    preconditioner: Floats,
    gate: Floats,
    preconditioner_weight: float,
    gradient: Floats,
    step: Floats,
) -> None:
    rate = gate[node] / (preconditioner[node, 0] + preconditioner_weight * preconditioner[node, 1])
    step[node, 0] = step[parent[node], 0] + rate * gradient[node, 0]
    step[node, 1] = step[parent[node], 1] + rate * gradient[node, 1]


@team.kernel
def spread(
    subtrees: Indices,
    parent: Indices,
    preconditioner: Floats,
    gate: Floats,
    scalars: Floats,
    gradient: Floats,
    step: Floats,
) -> None:
    """Each node adds its own step to its parent's. `preconditioner` holds the nets that leave a node, and its area."""
    for tree in prange(subtrees.shape[1] - 1):
        for level in range(len(subtrees) - 1, -1, -1):
            for node in team.share(subtrees[level, tree], subtrees[level, i64(tree) + 1]):
                _hand_down(u32(node), parent, preconditioner, gate, scalars[PRECONDITIONER_WEIGHT], gradient, step)
            team.wait()


@team.kernel
def compare(xy: Points, step: Floats, mobile: Floats, last_xy: Points, move: Floats, sums: Floats) -> None:
    """Take the cells' `step` as their `move`, and sum by block the squared changes in position and in move."""
    for block in prange(len(sums)):
        travel = turn = f32(0)
        for index in team.share(i64(block) * BLOCK, min((i64(block) + 1) * BLOCK, len(mobile))):
            cell = u32(index)
            for axis in range(2):
                new = mobile[cell] * step[cell, axis]
                shift = xy[cell, axis] - last_xy[cell, axis]
                change = new - move[cell, axis]
                travel = travel + shift * shift
                turn = turn + change * change
                last_xy[cell, axis] = xy[cell, axis]
                move[cell, axis] = new
        both = team.summed(float4(travel, turn, 0, 0))
        if team.leads():
            sums[block, 0], sums[block, 1] = lane(both, 0), lane(both, 1)


@body
def _within(value: float, low: float, high: float) -> float:
    """The nearest value inside the bounds. A NaN becomes `low`, so a position is finite whatever went before."""
    value = value if value > low else low
    return value if value < high else high


@threaded_kernel
def advance(move: Floats, low: Points, high: Points, scalars: Floats, settled: Floats, ahead: Floats) -> None:
    """Nesterov's update, on flat arrays: step from the look-ahead point, then look ahead again."""
    rate = scalars[RATE]
    momentum = scalars[MOMENTUM]
    for k in prange(len(move)):
        stepped = _within(ahead[k] - rate * move[k], low[k], high[k])
        ahead[k] = _within(stepped + momentum * (stepped - settled[k]), low[k], high[k])
        settled[k] = stepped
