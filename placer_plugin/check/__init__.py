"""Scoring a placement: wirelength and legality. Needs no torch."""

from placer_plugin.check.legality import violations
from placer_plugin.check.wirelength import hpwl, net_lengths

__all__ = ["hpwl", "net_lengths", "violations"]
