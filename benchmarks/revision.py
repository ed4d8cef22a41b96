"""How far `place --like` moves the cells of a design when 2% of them change, and what that costs in wirelength.

python benchmarks/revision.py DESIGN.aux...
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import print_header, print_row

import placer_plugin
from netlist_io import Design
from netlist_io.design import Array

CHANGED = 0.02


def revised(design: Design, random: np.random.Generator) -> tuple[Design, Array]:
    """Some standard cells get a new name and another one's size, and a pin of each joins the net of a neighbour's."""
    standard = np.flatnonzero(~design.fixed & ~design.macro)
    changed = random.choice(standard, round(CHANGED * len(standard)), replace=False)
    names, size, pin_cell = design.cell_names.copy(), design.size.copy(), design.pin_cell.copy()
    names[changed], size[changed] = "new_" + names[changed], size[random.permutation(changed)]
    pin_of = np.zeros(design.cells, int)
    pin_of[pin_cell] = np.arange(len(pin_cell))
    pin_cell[pin_of[pin_cell[design.net_start[design.pin_net[pin_of[changed]]]]]] = changed
    return replace(design, cell_names=names, size=size, pin_cell=pin_cell), changed


def main(paths: list[str]) -> None:
    against = "HPWL over a fresh run's", "steps over a fresh run's", "a fresh run's median move"
    print_header("design", "median move", *against)
    for path in paths:
        first = placer_plugin.place(path)
        design, changed = revised(first.design, np.random.default_rng(0))
        with tempfile.TemporaryDirectory() as folder:
            first.write(Path(folder, "first.pl"))
            like, fresh = placer_plugin.place(design, like=Path(folder, "first.pl")), placer_plugin.place(design)
        rest = np.setdiff1d(np.flatnonzero(~design.fixed), changed)
        shifts = (
            (each.placement.xy - first.placement.xy)[rest] / (design.core[2:] - design.core[:2])
            for each in (like, fresh)
        )
        near, far = (np.median(np.hypot(*shift.T)) for shift in shifts)
        hpwl, steps = (like.report[key] / fresh.report[key] for key in ("hpwl", "steps"))
        print_row(design.name, f"{near:.2%}", f"{hpwl:.3f}", f"{steps:.2f}", f"{far:.1%}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
