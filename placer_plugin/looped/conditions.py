"""The scales of what the controller is told."""

import math

LONGEST_UNROLL = 256
_REFERENCE_NODES = 1e4


def size_condition(nodes: int) -> float:
    return math.log(nodes) / math.log(_REFERENCE_NODES)
