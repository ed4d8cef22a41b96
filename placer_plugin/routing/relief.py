"""What routing asks of a placement: room for cells where tracks run short, and shorter wires along the scarce axis.

Each cell has a strain for each axis. It rises while the tracks around the cell are nearly full, and falls to zero while
they are not, so a design with room to spare is left alone.
"""

from dataclasses import replace

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Floats
from netlist_io.metal import Metal
from placer_plugin.routing.branches import FEWEST_PINS, branches, forks
from placer_plugin.routing.router import Routes, route
from placer_plugin.scoring import pin_points

_ROUNDS = 2  # of rip-up. Overflow that a short detour mends is not worth spreading for.
_FULL = 0.86  # demand over supply
_OVERFLOW_WEIGHT = 3  # A wire that has found no track counts so many times more.
_BLUR = 0.8  # gcells
_RISE, _FALL = 0.15, 0.1  # the most that a strain changes at once
_RATE = 0.5
_MOST_STRAIN = 1.5
_CROWDED_SHARE = 0.05  # of the cells, that have any strain
_LEAN = 0.5  # the power of the two axes' strains in a net's weights
_ASSUMED_GCELL_ROWS = 4
_ASSUMED_HOT_SHARE = 0.15


class Relief:
    """For one run."""

    def __init__(self, design: Design) -> None:
        # FPGAs, and designs with no tracks, are compared by their boxes.
        self.follows_trees = design.metal is not None and not design.constraints.shared_sites
        self._design = design
        self._standard = np.flatnonzero(~design.fixed & ~design.macro)
        self._strain = np.zeros((design.cells, 2))
        self.load = np.zeros(design.cells)  # demand over supply around each cell, on the fuller axis
        self._random = np.random.default_rng(0)

    @property
    def is_crowded(self) -> bool:
        return bool(np.count_nonzero(np.maximum(*self._strain.T)) > _CROWDED_SHARE * len(self._standard))

    @property
    def inflation(self) -> Floats:
        """A factor on each cell's area."""
        return np.exp(np.maximum(*self._strain.T))

    @property
    def axis_weight(self) -> Floats:
        """(nets, 2): factors on each net's width and height."""
        design = self._design
        lean = np.bincount(design.pin_net, np.subtract(*self._strain.T)[design.pin_cell], design.nets)
        return np.exp(np.outer(lean / np.diff(design.net_start).clip(1), [_LEAN, -_LEAN]))

    def update(self, placement: Placement) -> None:
        if not len(self._standard):
            return
        if self._design.metal is None:
            self._design = replace(self._design, metal=self._assumed_metal(placement))
        load = self._load(route(self._design, placement, _ROUNDS), placement)
        self.load[self._standard] = np.maximum(*load.T)
        change = (_RATE * np.log(np.maximum(load / _FULL, 1e-3))).clip(-_FALL, _RISE)
        self._strain[self._standard] = (self._strain[self._standard] + change).clip(0, _MOST_STRAIN)

    def _load(self, routes: Routes, placement: Placement) -> Floats:
        """(standard cells, 2): demand over supply around each."""
        from scipy import ndimage

        pressing = routes.demand + _OVERFLOW_WEIGHT * (routes.demand - routes.supply).clip(0)
        demand, supply = (ndimage.gaussian_filter(each, _BLUR, axes=(1, 2)) for each in (pressing, routes.supply))
        load = replace(routes, demand=demand, supply=supply).load
        at = routes.grid.locate(self._design.centres(placement)[self._standard]).T[::-1] - 0.5
        return np.column_stack([ndimage.map_coordinates(each, at, order=1, mode="nearest") for each in load])

    def _assumed_metal(self, placement: Placement) -> Metal:
        """For a design that says nothing of tracks: so many that only its hottest cells lack some."""
        design = self._design
        side = _ASSUMED_GCELL_ROWS * float(design.rows.height.min())
        pitch = side / (1 + design.nets)  # No edge can overflow.
        routes = route(replace(design, metal=Metal.even(design.core, (side, side), (pitch, pitch))), placement, 0)
        used = np.quantile(self._load(routes, placement), 1 - _ASSUMED_HOT_SHARE, 0)
        return Metal.even(design.core, (side, side), np.minimum(pitch * _FULL / np.maximum(used, 1e-9), side))

    def reweigh(self, design: Design, placement: Placement) -> Design:
        """With each large net cut into the forks of its tree. Only wirelength may be asked of it."""
        degree = np.diff(design.net_start)
        weight = design.relative_net_weight
        large = (degree >= FEWEST_PINS) & (weight > 0)
        root = design.net_start[:-1] + self._random.integers(degree.clip(1))  # Other roots give other forks.
        count = len(design.pin_cell)
        cut = forks(branches(pin_points(design, placement), design.net_start, root, large), count)
        pins = np.append(np.arange(count), cut)
        return replace(
            design,
            net_start=np.append(design.net_start, count + 3 * np.arange(1, len(cut) + 1)).astype(np.int32),
            net_weight=np.append(weight * ~large, weight[design.pin_net[cut[:, 0]]]),
            pin_cell=design.pin_cell[pins],
            pin_offset=design.pin_offset.take(pins, 0),
        )
