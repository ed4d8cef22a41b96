"""How many global placements a run makes, of which it keeps the best.

Where much of the area is movable macros, starts differ by several percent of wire, and elsewhere by a few tenths.
Each takes a time in proportion to the cells, so a large design gets few.
"""

from typing import NamedTuple

import numpy as np

from netlist_io import Design

_MACRO_SHARE = 0.1  # of the movable area


class _Budget(NamedTuple):
    cells: int  # in all starts together
    fewest: int
    most: int


_ONE = _Budget(0, 1, 1)
_WITH_MACROS = {"default": _Budget(150_000, 1, 2), "high": _Budget(280_000, 2, 16)}
_WITHOUT = {"high": _Budget(180_000, 2, 6)}


def starts_for(design: Design, effort: str) -> int:
    area = design.size.prod(1) * ~design.fixed
    has_macros = not design.constraints.shared_sites and area[design.macro].sum() > _MACRO_SHARE * area.sum()
    cells, fewest, most = (_WITH_MACROS if has_macros else _WITHOUT).get(effort, _ONE)
    return int(np.clip(cells // max((~design.fixed).sum(), 1), fewest, most))
