"""Annealing a placement that a user already has, without making it worse in any way."""

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Mask
from placer_plugin.pipeline.incremental import Incremental


def refined(run: Incremental, legal: Placement, still: Mask, design: Design) -> Placement:
    return run.restored(run.annealed(legal, still))


def followed(run: Incremental, legal: Placement, design: Design) -> Placement:
    return run.restored(run.annealed(legal, np.zeros(run.design.cells, bool), warmth=0.2))
