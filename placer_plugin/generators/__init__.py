"""Synthetic designs."""

from placer_plugin.generators.asic import generate_asic, spec_like
from placer_plugin.generators.fpga import generate_fpga
from placer_plugin.generators.spec import AsicSpec, FpgaSpec

__all__ = ["AsicSpec", "FpgaSpec", "generate_asic", "generate_fpga", "spec_like"]
