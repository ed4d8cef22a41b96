"""Cells without signal pins that a result has, and its design has not."""

from dataclasses import dataclass

import numpy as np

from netlist_io import columns, names
from netlist_io.arrays import Integers, Names, Points
from netlist_io.design import NONE


@dataclass(frozen=True)
class Added:
    names: Names
    masters: Names  # their names
    xy: Points
    orientation: Integers

    @classmethod
    def none(cls) -> Added:
        return cls(np.zeros(0, object), np.zeros(0, object), np.zeros((0, 2)), np.zeros(0, np.uint8))


def new_names(prefix: str, count: int, taken: Names) -> Names:
    index = names.index_of(taken)
    while (names.look_up(made := prefix + columns.numbers(np.arange(count)), index) != NONE).any():
        prefix += "_"
    return made
