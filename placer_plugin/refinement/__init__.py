"""Detailed placement: from a legal placement to a shorter one."""

from placer_plugin.refinement.anneal import QUICK_MOVES, default_moves, refine
from placer_plugin.refinement.rounds import Annealing
from placer_plugin.refinement.slices import refine_slices

__all__ = ["QUICK_MOVES", "Annealing", "default_moves", "refine", "refine_slices"]
