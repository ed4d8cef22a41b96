"""What routing adds to the wires' gradient: pulls along the edges of large nets' trees, and a price on each axis."""

from numba import prange

from netlist_io.arrays import Floats, Indices, Points
from netlist_io.jit import f32, threaded_kernel, u32


@threaded_kernel
def pull_along_trees(
    xy: Points,
    pin_node: Indices,
    pin_offset: Points,
    smoothing: Floats,
    pin_gradient: Floats,
    neighbour_start: Indices,
    neighbours: Indices,
    tree_weight: Floats,
    axis_weight: Floats,
) -> None:
    """Add the gradient of each pin's smoothed distance from its neighbours, and then weigh its two components."""
    for index in prange(len(pin_node)):
        pin = u32(index)
        x = xy[pin_node[pin], 0] + pin_offset[pin, 0]
        y = xy[pin_node[pin], 1] + pin_offset[pin, 1]
        pull_x = pull_y = f32(0)
        for k in range(neighbour_start[pin], neighbour_start[pin + u32(1)]):
            other = u32(neighbours[u32(k)])
            apart_x = x - xy[pin_node[other], 0] - pin_offset[other, 0]
            apart_y = y - xy[pin_node[other], 1] - pin_offset[other, 1]
            pull_x += apart_x / (abs(apart_x) + smoothing[0])
            pull_y += apart_y / (abs(apart_y) + smoothing[0])
        pin_gradient[pin, 0] = (pin_gradient[pin, 0] + tree_weight[pin] * pull_x) * axis_weight[pin, 0]
        pin_gradient[pin, 1] = (pin_gradient[pin, 1] + tree_weight[pin] * pull_y) * axis_weight[pin, 1]
