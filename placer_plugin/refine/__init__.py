"""Detailed placement: from a legal placement to a shorter one."""

from placer_plugin.refine.anneal import default_moves, refine

__all__ = ["default_moves", "refine"]
