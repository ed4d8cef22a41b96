"""Trees restated in pins alone, so that code which knows only boxes and pulls can shorten them."""

import numpy as np

from netlist_io.arrays import Indices, Mask, Points
from netlist_io.design import NONE
from netlist_io.jit import i64, kernel
from placer_plugin.routing.steiner import Trees, edge_length, steiner_trees

FEWEST_PINS = 4  # With fewer, a net's tree is as long as half its box's perimeter.


@kernel
def _list_branches(trees: Trees, net_start: Indices, found: Indices) -> int:
    """A Steiner point counts as the nearest pin below it. Returns the count."""
    nearest = trees.pin.copy()
    distance = np.zeros(len(nearest), np.float32)
    count = 0
    for net in np.flatnonzero(trees.size):
        first = 2 * i64(net_start[net])
        nodes = trees.order[first : first + trees.size[net] - 1]
        for node in nodes:
            above = trees.parent[node]
            way = distance[node] + edge_length(trees, node, above)
            if nearest[node] != NONE and trees.pin[above] == NONE and (nearest[above] == NONE or way < distance[above]):
                nearest[above] = nearest[node]
                distance[above] = way
        for node in nodes:
            if nearest[node] != NONE and nearest[node] != nearest[trees.parent[node]]:
                found[count, 0] = nearest[node]
                found[count, 1] = nearest[trees.parent[node]]
                count += 1
    return count


def branches(pin_xy: Points, net_start: Indices, root: Indices, wanted: Mask) -> Indices:
    """(branches, 2): a pin and its parent, in a short spanning tree of each wanted net. Children come first."""
    found = np.empty((len(pin_xy), 2), np.int32)
    trees = steiner_trees(pin_xy, net_start, root, wanted)
    return found[: _list_branches(trees, net_start.astype(np.int32), found)]


@kernel
def _pair_up(branches: Indices, waiting: Indices, found: Indices) -> int:
    count = 0
    for pin, parent in branches:
        shared = pin if waiting[pin] != NONE else parent
        if waiting[shared] == NONE:
            waiting[parent] = pin
        else:
            found[count, 0], found[count, 1], found[count, 2] = waiting[shared], pin, parent
            waiting[shared] = NONE
            count += 1
    return count


def forks(branches: Indices, pins: int) -> Indices:
    """(forks, 3): the pins of two branches that meet, whose box measures a shortest tree on them.

    Each branch is in one fork. One that is left over makes a fork with itself.
    """
    waiting = np.full(pins, NONE, np.int32)  # for each pin, a child whose branch is in no fork yet
    found = np.empty((len(branches) // 2, 3), np.int32)
    count = _pair_up(branches, waiting, found)
    roots = np.flatnonzero(waiting != NONE)
    return np.vstack([found[:count], np.column_stack([waiting[roots], roots, roots])])
