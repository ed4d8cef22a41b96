"""A design as the loop needs it: float32, in hierarchy order, with bins and fillers.

Lengths are in units of a mean standard cell's side, from the core's corner, so that the loop's constants
mean the same on every design.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from netlist_io.design import Array
from netlist_io.geometry import ragged_range, starts
from netlist_io.sites import free_segments
from placer_plugin.features import Features

_BIN_SIDE = 1.25  # Finer bins cost time and gain nothing after legalization.
_MOST_BINS_PER_CELL = 8  # In a nearly empty core, bins grow instead of multiplying.
_FEWEST_BINS = 4  # each way
_FILLERS_PER_CELL = 0.5  # Beyond this many, fillers grow instead of multiplying.
_SMALLEST_FOOTPRINT = 2**0.5  # in bins; a smaller one would feel the grid
_NETS_PER_RUN = 2048  # Within a run, nets are sorted by degree, so that the kernels' branches are predictable.


@dataclass(frozen=True)
class Wiring:
    """The nets that a placement can change. Fixed pins hang on an anchor node, numbered -1, at the origin."""

    nets: Array  # the design's index of each
    start: Array
    pin_node: Array
    pin_offset: Array
    pin_is_driver: Array
    weight: Array


@dataclass(frozen=True)
class Problem:
    features: Features
    unit: float
    extent: Array
    wiring: Wiring
    capacity: Array  # (resources, rows, columns): the free share of each bin
    # The rest has an entry for each body: the movable cells, then the fillers.
    size: Array  # inflated
    resource: Array
    low: Array  # the bounds on its centre
    high: Array

    @property
    def cells(self) -> Array:
        """The design's index of each movable cell."""
        return self.features.hierarchy.cells

    @property
    def pitch(self) -> Array:
        return self.extent / self.capacity.shape[:0:-1]

    @property
    def footprint(self) -> Array:
        """(bodies, 4), as the density kernels take it."""
        covered = np.clip(self.size / self.pitch, _SMALLEST_FOOTPRINT, self.capacity.shape[:0:-1])
        return np.column_stack([covered, (self.size / self.pitch / covered).prod(1), self.resource])

    @cached_property
    def inertia(self) -> Array:
        """(cells and virtual nodes, 2): the weight of the nets that leave each node, and its area."""
        levels, area = self.features.hierarchy.levels, [self.size[: len(self.cells)].prod(1)]
        for level in levels:
            area.append(np.bincount(level.parent, area[-1]))
        degree = np.concatenate([*(level.links.T @ level.weight for level in levels), [1]])
        return np.column_stack([np.maximum(degree, 1), np.concatenate(area)])

    @cached_property
    def novelty(self) -> Array:
        """For each virtual node, from 0 if one child is all of it to 1 if none is over half.

        A macro stands nearly alone on many levels. If each took a full step, it would overshoot and swing.
        """
        area, largest_child = self.inertia[:, 1], np.zeros(len(self.inertia))
        np.maximum.at(largest_child, self.features.hierarchy.parent, area[:-1])
        return np.clip(2 * (1 - largest_child / area), 0, 1)[len(self.cells) :]

    def corners(self, centres: Array) -> Array:
        """From the movable cells' centres here to all cells' corners in the design."""
        design = self.features.design
        xy = design.given.xy.copy()
        size, bounds = design.size[self.cells], design.bounds(self.cells)
        corners = centres.astype(float) * self.unit + design.core[:2] - size / 2
        xy[self.cells] = np.clip(corners, bounds[:, :2], bounds[:, 2:] - size)  # Single precision may overstep.
        return xy

    def centres(self, corners: Array) -> Array:
        design = self.features.design
        return (corners[self.cells] + design.size[self.cells] / 2 - design.core[:2]) / self.unit


def build_problem(features: Features, density: float = 1.0) -> Problem:
    """`density` is the share of the free area that standard cells should fill; it is raised if they do not fit."""
    design, cells, rules = features.design, features.hierarchy.cells, features.design.constraints
    macro, resource = design.macro[cells], rules.resource[cells]
    size = np.maximum(design.size[cells], [design.rows.pitch.min(), design.rows.height.min()])
    unit = float(size[macro == macro.all()].prod(1).mean() ** 0.5)
    extent, size = (design.core[2:] - design.core[:2]) / unit, size / unit
    side = max(_BIN_SIDE, (extent.prod() / (_MOST_BINS_PER_CELL * len(cells) + 1024)) ** 0.5)
    bins = np.array([fft.next_fast_len(int(n), real=True) for n in np.clip(extent / side, _FEWEST_BINS, 4096)])
    segments = free_segments(design.rows, design.obstacles)
    boxes = (segments.boxes - np.tile(design.core[:2], 2)) / unit * np.tile(bins / extent, 2)
    capacity = np.stack([_coverage(boxes[segments.resource == r], bins) for r in range(resource.max() + 1)])

    # Inflation takes what spare area there is, and fillers take the rest.
    area, free = size.prod(1), capacity.sum((1, 2)) * (extent / bins).prod()
    extra = area * (rules.inflation[cells] / np.where(macro, 1, max(density, 1e-3)) - 1)
    spare = np.maximum(free - np.bincount(resource, area), 0)
    extra *= np.minimum(spare / np.maximum(np.bincount(resource, extra), 1e-9), 1)[resource]
    spare = np.maximum(spare - np.bincount(resource, extra), 0)
    fillers = np.ceil(spare / max(1.5 * side**2, spare.sum() / (_FILLERS_PER_CELL * len(cells) + 256))).astype(int)
    filler_size = np.repeat(np.sqrt(spare / np.maximum(fillers, 1)), fillers)[:, None] * [1, 1]

    bounds = np.tile([0, 0, *extent], (len(cells) + fillers.sum(), 1))
    bounds[: len(cells)] = (design.bounds(cells) - np.tile(design.core[:2], 2)) / unit
    half, middle = np.vstack([size, filler_size]) / 2, (bounds[:, :2] + bounds[:, 2:]) / 2
    return Problem(
        features=features,
        unit=unit,
        extent=extent,
        wiring=_wiring(features, unit),
        capacity=capacity,
        size=np.vstack([size * np.sqrt(1 + extra / area)[:, None], filler_size]),
        resource=np.concatenate([resource, np.repeat(np.arange(len(fillers)), fillers)]),
        low=np.minimum(bounds[:, :2] + half, middle),
        high=np.maximum(bounds[:, 2:] - half, middle),
    )


def _coverage(boxes: Array, bins: Array) -> Array:
    """(rows, columns): the area of the boxes in each bin. Their corners, spread bilinearly, sum to it."""
    grid = np.zeros(bins[::-1] + 2)
    for x_side, y_side, x_next, y_next in np.ndindex(2, 2, 2, 2):
        x, y = boxes[:, 2 * x_side], boxes[:, 2 * y_side + 1]
        column, row = x.astype(int) + x_next, y.astype(int) + y_next
        np.add.at(grid, (row, column), (-1) ** (x_side + y_side) * (1 - abs(x - column)) * (1 - abs(y - row)))
    return grid.cumsum(0).cumsum(1)[:-2, :-2].clip(0, 1)


def _wiring(features: Features, unit: float) -> Wiring:
    design = features.design
    node = np.full(design.cells, -1, np.int32)
    node[features.hierarchy.cells] = np.arange(len(features.hierarchy.cells))
    pin_node, degree = node[design.pin_cell], np.diff(design.net_start)
    nets = np.flatnonzero(degree)
    lowest, highest = (f.reduceat(pin_node, design.net_start[nets]) for f in (np.minimum, np.maximum))
    changing = (lowest < highest) & (design.net_weight[nets] > 0)
    nets = nets[changing][np.argsort(highest[changing], kind="stable")]
    nets = nets[np.lexsort((degree[nets], np.arange(len(nets)) // _NETS_PER_RUN))]
    net, k = ragged_range(degree[nets])
    pins = design.net_start[nets][net] + k
    pinned = design.placed(np.zeros((design.cells, 2)))
    anchor = np.where(design.fixed[:, None], design.centres(pinned) - design.core[:2], 0)
    offset = (design.turned_pin_offsets(pinned)[pins] + anchor[design.pin_cell[pins]]) / unit
    weight = design.relative_net_weight[nets]
    return Wiring(
        nets, starts(degree[nets]), pin_node[pins], offset.astype(np.float32), features.is_driver[pins], weight
    )
