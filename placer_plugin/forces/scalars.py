"""The loop's scalars, and how each step updates them. They share one array, so no kernel waits for the host."""

import math

from netlist_io.arrays import Floats, Indices
from netlist_io.jit import f32, kernel
from placer_plugin.devices import team
from placer_plugin.devices.atomics import amount
from placer_plugin.devices.simd import float4, lane, splat

COUNT = 15
# Updated in every step:
OVERFLOW, SMOOTHING, DENSITY_WEIGHT, PRECONDITIONER_WEIGHT, RATE, MOMENTUM, STEPS, DIVERGED = range(8)
# Set between loops:
OVERFLOW_SCALE, GROWTH, BASE_SMOOTHING, PRECONDITIONER_GATE, RATE_GATE, TOP_MOMENTUM, FILLER_GATE = range(8, COUNT)

_SMOOTHING_PER_OVERFLOW = f32(5.1)  # e-folds, as in ePlace: two decades from full overflow down to 0.1
# in smoothing lengths
_FIRST_RATE = f32(0.01)
_TOP_RATE = f32(1e3)
_TOP_DENSITY_WEIGHT = f32(1e6)
_ONE = f32(1)


@kernel
def set_weights(scalars: Floats, excess: Indices, bin_area: float) -> None:
    """Raise the density weight, and sharpen the wirelength model as the overflow falls. Empties `excess`."""
    overflow = f32(0)
    for row in team.share(0, len(excess)):
        overflow += amount(excess[row]) * bin_area * scalars[OVERFLOW_SCALE]
        excess[row] = 0
    overflow = lane(team.summed(splat(overflow)), 0)
    if not team.leads():
        return
    scalars[OVERFLOW] = min(overflow, _ONE)
    scalars[SMOOTHING] = scalars[BASE_SMOOTHING] * math.exp(_SMOOTHING_PER_OVERFLOW * scalars[OVERFLOW])
    scalars[DENSITY_WEIGHT] = min(scalars[DENSITY_WEIGHT] * scalars[GROWTH], _TOP_DENSITY_WEIGHT)
    scalars[PRECONDITIONER_WEIGHT] = scalars[DENSITY_WEIGHT] * scalars[SMOOTHING] * scalars[PRECONDITIONER_GATE]


@kernel
def set_rate(scalars: Floats, changes: Floats) -> None:
    """The step length is the inverse of the Lipschitz constant that the last step showed."""
    sums = splat(0)
    for block in team.share(0, len(changes)):
        sums = sums + float4(changes[block, 0], changes[block, 1], 0, 0)
    sums = team.summed(sums)
    if not team.leads():
        return
    travel, turn = lane(sums, 0), lane(sums, 1)
    if travel > 0 and turn > 0:
        scalars[RATE] = min(scalars[RATE_GATE] * math.sqrt(travel / turn), _TOP_RATE * scalars[SMOOTHING])
    else:
        scalars[RATE] = _FIRST_RATE * scalars[SMOOTHING]
    scalars[MOMENTUM] = min(scalars[STEPS] / (scalars[STEPS] + f32(3)), scalars[TOP_MOMENTUM])
    scalars[STEPS] += _ONE
    if not math.isfinite(turn + scalars[RATE] + scalars[MOMENTUM]):
        scalars[DIVERGED] = _ONE
