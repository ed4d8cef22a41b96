"""An FPGA's wires, as tracks. The contests' files do not describe them."""

import numpy as np

from netlist_io.fpga.fabric import Fabric
from netlist_io.metal import Metal, Tracks

_WIRES_PER_SITE = 209, 239  # horizontal and vertical, as DREAMPlaceFPGA takes them for UltraScale
_GCELL = 2.0, 2.0  # sites


def interconnect(fabric: Fabric) -> Metal:
    horizontal, vertical = _WIRES_PER_SITE
    tracks = (
        Tracks("horizontal", False, 0.5 / horizontal, 1 / horizontal, horizontal * fabric.height, 1.0),
        Tracks("vertical", True, 0.5 / vertical, 1 / vertical, vertical * fabric.width, 1.0),
    )
    return Metal(tracks, np.array([0, 0, fabric.width, fabric.height], float), _GCELL)
