"""A late change to a placed design, as a timing repair makes it."""

from dataclasses import replace

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Indices, Mask
from netlist_io.design import NONE
from netlist_io.geometry import starts


def repaired(design: Design, placement: Placement, share: float, seed: int) -> tuple[Design, Mask]:
    """The design with that placement, and which cells changed. It can be placed, but not written.

    A share of the wired standard cells grow by half where they stand. As many unplaced buffers, the size of the median
    cell, each take over a sink of some net.
    """
    random = np.random.default_rng(seed)
    degree = np.diff(design.net_start)
    wired = np.bincount(design.pin_cell, minlength=design.cells) > 0
    standard = np.flatnonzero(~design.fixed & ~design.macro & wired)
    count = max(round(share * len(standard)), 1)
    grown = random.choice(standard, count, replace=False)
    pitch = design.rows.pitch.max()
    size = design.size.copy()
    size[grown, 0] += np.ceil(size[grown, 0] / pitch / 2 - 1e-6) * pitch
    model = standard[np.argsort(design.size[standard, 0])[len(standard) // 2]]
    source = np.append(np.arange(design.cells), np.full(count, model))
    buffers = design.cells + np.arange(count)

    nets = random.choice(np.flatnonzero((degree > 1) & (degree < 30)), count, replace=False)
    last = design.net_start[nets + 1] - 1
    sinks = last - design.pin_drives[last]
    pin_net = np.concatenate([design.pin_net, nets, design.nets + np.arange(count)])
    pin_net[sinks] = pin_net[-count:]
    order = np.argsort(pin_net, kind="stable")
    rules = design.constraints.of(source)
    rules.region[buffers] = NONE

    def with_pins(old: Indices, inputs: object, outputs: object) -> Indices:
        added = [np.broadcast_to(each, (count, *old.shape[1:])) for each in (inputs, outputs)]
        return np.concatenate([old, *added]).astype(old.dtype)[order] if len(old) else old

    changed = replace(
        design,
        cell_names=np.append(design.cell_names, [f"repair{k}" for k in range(count)]),
        size=np.vstack([size, design.size[source[buffers]]]),
        fixed=design.fixed[source],
        blocking=design.blocking[source],
        given=Placement(np.vstack([placement.xy, np.full((count, 2), np.nan)]), placement.orientation[source]),
        net_start=starts(np.bincount(pin_net, minlength=design.nets + count)),
        net_weight=np.append(design.net_weight, np.ones(count)),
        pin_cell=with_pins(design.pin_cell, buffers, buffers),
        pin_offset=with_pins(design.pin_offset, 0.0, 0.0),
        pin_drives=with_pins(design.pin_drives, False, True),
        constraints=rules,
    )
    return changed, np.isin(np.arange(changed.cells), np.append(grown, buffers))
