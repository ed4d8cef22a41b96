"""An FPGA's wires, as tracks. The contests' files do not describe them."""

import numpy as np

from netlist_io.fpga.fabric import Fabric
from netlist_io.metal import Metal

_WIRES_PER_SITE = 209, 239  # horizontal and vertical, as DREAMPlaceFPGA takes them for UltraScale
_GCELL = 2.0, 2.0  # sites


def interconnect(fabric: Fabric) -> Metal:
    return Metal.even(np.array([0.0, 0, fabric.width, fabric.height]), _GCELL, [1 / n for n in _WIRES_PER_SITE])
