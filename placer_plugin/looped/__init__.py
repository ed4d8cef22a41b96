"""A looped graph network with a Loop-Freeze-Steer controller. Nothing here knows about placement."""

from placer_plugin.looped.controller import Controller
from placer_plugin.looped.core import Hidden, LoopedNetwork

__all__ = ["Controller", "Hidden", "LoopedNetwork"]
