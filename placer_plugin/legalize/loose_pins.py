"""Giving each unplaced IO pin a slot on the die's edge, near the rest of its net."""

import numpy as np

from netlist_io.arrays import Floats, Indices
from netlist_io.design import NONE, Design, Placement
from placer_plugin.scoring import net_boxes


class LoosePins:
    def __init__(self, design: Design) -> None:
        from scipy.spatial import KDTree

        loose = np.isin(design.pin_cell, design.loose_pins)
        self._design = design
        self._trees = {
            kind: KDTree(design.slots.xy[design.slots.kind == kind]) for kind in np.unique(design.slots.wanted)
        }
        self._wired = np.searchsorted(design.loose_pins, design.pin_cell[loose])
        self._net = design.pin_net[loose]
        self._rest = design.without_pins(loose | ~np.isin(design.pin_net, self._net))
        self._has_logic = np.diff(self._rest.net_start)[self._net] > 0

    def assign(self, placement: Placement) -> Floats:
        """The pins' new places."""
        xy = placement.xy[self._design.loose_pins]
        boxes = net_boxes(self._rest, placement)[self._net]
        # Pins that are wired only to each other gather at the first of them.
        alone = ~self._has_logic
        boxes[alone] = np.tile(xy[self._wired[np.searchsorted(self._net, self._net[alone])]], 2)
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
        left, bottom, right, top = boxes.T
        sides = np.stack([np.column_stack(point) for point in ((left, y), (right, y), (x, bottom), (x, top))], 1)
        wishes = np.repeat(xy[:, None], 4, 1)
        wishes[self._wired] = sides
        chosen = self._seats(wishes, reserving=False)
        return self._design.slots.xy[self._seats(wishes, reserving=True) if chosen is None else chosen]

    def _seats(self, wishes: Floats, *, reserving: bool) -> Indices | None:
        """None if some pins leave no room for later ones. That cannot be if their `first` slots are reserved."""
        slots = self._design.slots
        chosen = np.full(len(wishes), NONE)

        def taken(*own: Indices) -> Indices:
            waiting = (chosen == NONE) & ~np.isin(np.arange(len(chosen)), np.concatenate(own))
            return np.append(chosen, slots.first[waiting]) if reserving else chosen

        for run in slots.runs:
            if not len(windows := slots.windows(run, taken(run.pins, run.twins))):
                return None
            middle = windows + len(run.pins) // 2
            cost = _distance(slots.xy[middle], wishes[run.pins])
            if len(twins := run.twins[run.twins != NONE]):
                cost += _distance(slots.xy[slots.across[middle]], wishes[twins])
            slots.seat(run, windows[cost.argmin()], chosen, wishes[run.pins].mean(1))
        for kind in np.unique(slots.wanted[chosen == NONE]):
            pins = np.flatnonzero((slots.wanted == kind) & (chosen == NONE))
            ring = slots.ring(kind, taken(pins))
            if len(ring) < len(pins):
                return None
            distance, nearest = self._trees[kind].query(wishes[pins], p=1)
            wish = np.flatnonzero(slots.kind == kind)[nearest[np.arange(len(pins)), distance.argmin(1)]]
            if kind in slots.confined:
                chosen[pins] = ring[spread_on_line(np.searchsorted(ring, wish), len(ring))]
            else:
                chosen[pins] = ring[spread_on_ring(np.searchsorted(ring, wish) % len(ring), len(ring))]
        return chosen


def _distance(xy: Floats, wishes: Floats) -> Floats:
    """From each point to the nearest of the pins' mean wishes, for all of those pins."""
    return abs(xy[:, None] - wishes.mean(0)).sum(2).min(1) * len(wishes)


def spread_on_ring(wish: Indices, slots: int) -> Indices:
    """Distinct slots with the least squared distance from the wishes, once the ring is cut in its widest gap."""
    ascending = np.sort(wish)
    gaps = np.diff(ascending, append=ascending[0] + slots)
    cut = ascending[gaps.argmax()] + (gaps.max() + 1) // 2
    return (spread_on_line((wish - cut) % slots, slots) + cut) % slots


def spread_on_line(wish: Indices, slots: int) -> Indices:
    from scipy.optimize import isotonic_regression

    order = np.argsort(wish, kind="stable")
    rank = np.arange(len(wish))
    slack = isotonic_regression(wish[order] - rank).x
    chosen = np.empty(len(wish), int)
    chosen[order] = np.floor(slack + 0.5).clip(0, slots - len(wish)).astype(int) + rank
    return chosen
