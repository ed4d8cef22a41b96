"""Detailed placement: from a legal placement to a shorter one."""

from placer_plugin.refine.anneal import refine

__all__ = ["refine"]
