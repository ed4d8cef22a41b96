"""Scoring a placement: wirelength and legality. Needs no torch."""

from placer_plugin.scoring.legality import violations
from placer_plugin.scoring.wirelength import hpwl, net_lengths

__all__ = ["hpwl", "net_lengths", "violations"]
