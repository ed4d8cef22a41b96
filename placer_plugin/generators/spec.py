"""What a generated design should be like."""

from collections.abc import Mapping
from dataclasses import dataclass

from netlist_io.errors import InputError

MOST_CELLS = 15_000_000  # With its pads and macros, a design must stay under the limit of the readers.


@dataclass(frozen=True)
class AsicSpec:
    cells: int = 5000  # standard cells
    rent: float = 0.65  # Rent's exponent: a block of B cells has about B ** rent nets that leave it
    utilization: float = 0.7  # of the core, macros included
    aspect: float = 1.0  # the core's width over its height
    macros: int = 0
    macro_share: float = 0.4  # of the cell area, if there are macros
    macro_spread: float = 1.0  # the standard deviation of the logarithm of their areas
    fixed_macros: bool = False
    pads: int | None = None  # by default twice the square root of `cells`
    planted: bool = False  # Draw the nets on a legal placement, and keep it as the design's own.
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "cells": (1, MOST_CELLS),
            "rent": (0.1, 0.95),
            "utilization": (0.01, 0.97),
            "aspect": (0.01, 100),
            "macros": (0, 10_000),
            "macro_share": (0.01, 0.8),
            "macro_spread": (0, 3),
            "pads": (0, 1_000_000),
            "seed": (0, 2**63),
        }
        _check(self, limits)


@dataclass(frozen=True)
class FpgaSpec:
    like: str  # a folder with a device, and perhaps cells, regions and cascades
    cells: int | None = None  # by default the folder's, or as many as in the contest
    rent: float | None = None  # by default one of the contest's
    seed: int = 0

    def __post_init__(self) -> None:
        _check(self, {"cells": (100, MOST_CELLS), "rent": (0.1, 0.95), "seed": (0, 2**63)})


def _check(spec: object, limits: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in limits.items():
        value = getattr(spec, name)
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} is {value}; choose a value from {low} to {high}")
