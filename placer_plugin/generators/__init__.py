"""Synthetic designs, for training, examples and scaling tests."""

from placer_plugin.generators.asic import generate_asic
from placer_plugin.generators.spec import AsicSpec

__all__ = ["AsicSpec", "generate_asic"]
