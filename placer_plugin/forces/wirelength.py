"""The gradient of weighted-average wirelength."""

import numpy as np
from numba import prange

from netlist_io.design import Array
from netlist_io.jit import body, f32, threaded_kernel, u32
from placer_plugin.quad import Quad, lane, larger, point, splat, total


@body
def _decay(z: Quad) -> Quad:
    """exp(z) for z <= 0, as (1 + z / 32) ** 32. It is off by under 0.01, and any smooth decay would serve."""
    power = larger(z * (1 / 32) + 1, 1 / 8)  # The floor keeps the result clear of slow subnormal numbers.
    for _ in range(5):
        power = power * power
    return power


@body
def net_gradient(
    xy: Array,
    first: int,
    last: int,
    pin_node: Array,
    pin_offset: Array,
    weight: float,
    sharpness: float,
    pin_gradient: Array,
) -> float:
    """Write the gradient at each of one net's pins, and return its half-perimeter.

    Each side of the box is the average of the pins, weighted by exp(sharpness * position).
    """
    box = splat(-np.inf)
    for pin in range(first, last):
        box = larger(box, point(xy, pin_node[pin]) + point(pin_offset, pin))
    mass = moment = splat(0)
    for pin in range(first, last):
        depth = (point(xy, pin_node[pin]) + point(pin_offset, pin) - box) * sharpness
        share = _decay(depth)
        mass, moment = mass + share, moment + share * depth
    inverse = 1 / mass
    base, scale = 1 - moment * inverse, inverse * weight
    for pin in range(first, last):
        depth = (point(xy, pin_node[pin]) + point(pin_offset, pin) - box) * sharpness
        pull = _decay(depth) * scale * (base + depth)
        pin_gradient[pin, 0], pin_gradient[pin, 1] = lane(pull, 0) - lane(pull, 2), lane(pull, 1) - lane(pull, 3)
    return total(box)


@threaded_kernel
def wire_gradient(
    xy: Array,
    shares: Array,
    net_start: Array,
    pin_node: Array,
    pin_offset: Array,
    weight: Array,
    sharpness: Array,
    smoothing: Array,
    pin_gradient: Array,
    span: Array,
) -> None:
    """All nets, in `shares` of about equal work. A net's smoothing length is `smoothing[0] / sharpness[net]`."""
    for share in prange(len(shares) - 1):
        inverse = f32(1) / smoothing[0]
        for net in range(shares[share], shares[share + 1]):
            first, last = net_start[net], net_start[net + u32(1)]
            span[net] = net_gradient(
                xy, first, last, pin_node, pin_offset, weight[net], sharpness[net] * inverse, pin_gradient
            )
