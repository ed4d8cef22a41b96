"""The loop's scalars, and how each step updates them. They share one array, so no kernel waits for the host."""

import math

from netlist_io.design import Array
from netlist_io.jit import f32, kernel
from placer_plugin.tally import amount

COUNT = 15
# Updated in every step:
OVERFLOW, SMOOTHING, DENSITY_WEIGHT, STIFFNESS, RATE, MOMENTUM, STEPS, DIVERGED = range(8)
# Set between loops:
OVERFLOW_SCALE, GROWTH, BASE_SMOOTHING, STIFFNESS_GATE, RATE_GATE, TOP_MOMENTUM, FILLER_GATE = range(8, COUNT)

_SMOOTHING_PER_OVERFLOW = f32(5.1)  # e-folds, as in ePlace: two decades from full overflow down to 0.1
_FIRST_RATE, _TOP_RATE = f32(0.01), f32(1e3)  # in smoothing lengths
_TOP_DENSITY_WEIGHT = f32(1e6)
_ONE = f32(1)


@kernel
def set_weights(dials: Array, excess: Array) -> None:
    """Raise the density weight, and sharpen the wirelength model as the overflow falls. Empties `excess`."""
    overflow = f32(0)
    for row in range(len(excess)):
        overflow += amount(excess[row]) * dials[OVERFLOW_SCALE]
        excess[row] = 0
    dials[OVERFLOW] = min(overflow, _ONE)
    dials[SMOOTHING] = dials[BASE_SMOOTHING] * math.exp(_SMOOTHING_PER_OVERFLOW * dials[OVERFLOW])
    dials[DENSITY_WEIGHT] = min(dials[DENSITY_WEIGHT] * dials[GROWTH], _TOP_DENSITY_WEIGHT)
    dials[STIFFNESS] = dials[DENSITY_WEIGHT] * dials[SMOOTHING] * dials[STIFFNESS_GATE]


@kernel
def set_rate(dials: Array, changes: Array) -> None:
    """The step length is the inverse of the Lipschitz constant that the last step showed."""
    travel = turn = f32(0)
    for block in range(len(changes)):
        travel, turn = travel + changes[block, 0], turn + changes[block, 1]
    if travel > 0 and turn > 0:
        dials[RATE] = min(dials[RATE_GATE] * math.sqrt(travel / turn), _TOP_RATE * dials[SMOOTHING])
    else:
        dials[RATE] = _FIRST_RATE * dials[SMOOTHING]
    dials[MOMENTUM] = min(dials[STEPS] / (dials[STEPS] + f32(3)), dials[TOP_MOMENTUM])
    dials[STEPS] += _ONE
    if not math.isfinite(turn + dials[RATE] + dials[MOMENTUM]):
        dials[DIVERGED] = _ONE
