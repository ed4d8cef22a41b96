"""A design as the loop needs it: float32, in hierarchy order, with bins and fillers.

Lengths are in units of a mean standard cell's side, from the core's corner, so that the loop's constants
mean the same on every design.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import fft

from netlist_io.arrays import Boxes, Floats, Indices, Integers, Mask, Points
from netlist_io.design import FENCE, GUIDE, NONE, Design
from netlist_io.geometry import coverage, ragged_range, starts
from netlist_io.netlist import distinct
from netlist_io.zones import free_zones
from placer_plugin.features import Features

_BIN_SIDE = 1.25  # Finer bins cost time and gain nothing after legalization.
_MOST_BINS_PER_CELL = 8  # In a nearly empty core, bins grow instead of multiplying.
_FEWEST_BINS = 4  # each way
_FILLERS_PER_CELL = 0.5  # Beyond this many, fillers grow instead of multiplying.
_SMALLEST_FILLER = 1e-4
_SMALLEST_FOOTPRINT = 2**0.5  # in bins; a smaller one would feel the grid
_DENSITY_BETWEEN_STRAPS = 0.7  # Any denser, and cells that must avoid straps find no gap nearby.
_NETS_PER_RUN = 2048  # Within a run, nets are sorted by degree, so that the kernels' branches are predictable.


@dataclass(frozen=True)
class Wiring:
    """The nets that a placement can change. Fixed pins hang on an anchor node, numbered -1, at the origin."""

    nets: Indices  # the design's index of each
    start: Indices
    pins: Indices  # the design's index of each
    pin_node: Indices
    pin_offset: Points
    pin_is_driver: Mask
    weight: Floats
    driver: Indices  # (nets,) among these pins, if single sinks may be pulled towards it; or else NONE


@dataclass(frozen=True)
class Problem:
    features: Features
    unit: float
    extent: Floats
    wiring: Wiring
    capacity: Floats  # (density fields, rows, columns): the free share of each bin
    bare_size: Points  # of each movable cell
    inflation: Floats  # the factor on its area that it asks for
    # The rest has an entry for each body: the movable cells, then the fillers.
    field: Indices
    low: Points  # the bounds on its centre
    high: Points
    for_routing: bool = False  # Steers may then pull pins along trees, and weigh the axes.

    @property
    def design(self) -> Design:
        return self.features.design

    @property
    def cells(self) -> Indices:
        """The design's index of each movable cell."""
        return self.features.hierarchy.cells

    @property
    def pitch(self) -> Floats:
        return self.extent / self.capacity.shape[:0:-1]

    @cached_property
    def size(self) -> Points:
        return self.inflated(self.inflation)

    @property
    def area(self) -> Floats:
        """Of each movable cell, with its first inflation."""
        return self.preconditioner[: len(self.cells), 1]

    def coarsened(self) -> Problem:
        """The same on bins of about twice the side."""
        capacity = self.capacity
        for axis in (1, 2):
            fine = capacity.shape[axis]
            coarse = fft.next_fast_len(fine // 2, real=True)
            edges = np.linspace(0, fine, coarse + 1)
            lines = np.moveaxis(capacity, axis, -1)
            last = edges.astype(int).clip(max=fine - 1)
            so_far = lines.cumsum(-1)[..., last] - lines[..., last] * (last + 1 - edges)
            capacity = np.moveaxis(np.diff(so_far) * (coarse / fine), -1, axis)
        return replace(self, capacity=capacity.clip(0, 1))

    def inflation_of(self, size: Points) -> Floats:
        """From the bodies' sizes, the area of each of the design's cells over its own."""
        inflation = np.ones(self.design.cells)
        inflation[self.cells] = size[: len(self.cells)].prod(1) / self.bare_size.prod(1)
        return inflation

    def inflated(self, inflation: Floats) -> Floats:
        """The size of each body if the cells ask for that much. Fillers take up the rest of the free area."""
        area = self.bare_size.prod(1)
        field, filler_field = np.split(self.field, [len(self.cells)])
        extra, spare = _share_out(area, inflation, field, self.capacity.sum((1, 2)) * self.pitch.prod())
        filler_area = np.maximum(spare[filler_field] / np.bincount(filler_field)[filler_field], _SMALLEST_FILLER)
        return np.vstack([self.bare_size * np.sqrt(1 + extra / area)[:, None], np.sqrt(filler_area)[:, None] * [1, 1]])

    def footprint(self, size: Points) -> Floats:
        """(bodies, 4), as the density kernels take it."""
        covered = np.clip(size / self.pitch, _SMALLEST_FOOTPRINT, self.capacity.shape[:0:-1])
        return np.column_stack([covered, (size / self.pitch / covered).prod(1), self.field])

    @cached_property
    def preconditioner(self) -> Floats:
        """(cells and virtual nodes, 2): the weight of the nets that leave each node, and its area."""
        levels = self.features.hierarchy.levels
        area = [self.size[: len(self.cells)].prod(1)]
        for level in levels:
            area.append(np.bincount(level.parent, area[-1]))
        degree = np.concatenate([*(level.links.T @ level.weight for level in levels), [1]])
        return np.column_stack([np.maximum(degree, 1), np.concatenate(area)])

    def stiffening(self, pin_weight: Floats) -> Floats:
        """For each node, about how much the weight of its nets grows if each of the wiring's pins gains that much."""
        movable = self.wiring.pin_node != NONE
        gain = [np.bincount(self.wiring.pin_node[movable], pin_weight[movable], len(self.cells))]
        degree = np.split(self.preconditioner[:, 0], self.features.hierarchy.level_start[1:])
        for k, level in enumerate(self.features.hierarchy.levels):
            leaving = np.minimum(degree[k + 1] / np.bincount(level.parent, degree[k]), 1)
            gain.append(np.bincount(level.parent, gain[-1]) * leaving)
        return np.concatenate(gain)

    @cached_property
    def novelty(self) -> Floats:
        """For each virtual node, from 0 if one child is all of it to 1 if none is over half.

        A macro stands nearly alone on many levels. If each took a full step, it would overshoot and swing.
        """
        area = self.preconditioner[:, 1]
        largest_child = np.zeros(len(self.preconditioner))
        np.maximum.at(largest_child, self.features.hierarchy.parent, area[:-1])
        return np.clip(2 * (1 - largest_child / area), 0, 1)[len(self.cells) :]

    def corners(self, centres: Points) -> Points:
        """From the movable cells' centres here to all cells' corners in the design."""
        design = self.design
        xy = design.given.xy.copy()
        half, lowest, highest = self._half_size_and_corner_bounds
        corners = centres.astype(float) * self.unit + design.core[:2] - half
        xy[self.cells] = np.clip(corners, lowest, highest)  # Single precision may overstep.
        return xy

    @cached_property
    def _half_size_and_corner_bounds(self) -> tuple[Boxes, Boxes, Boxes]:
        size = self.design.size[self.cells]
        bounds = self.design.bounds(self.cells)
        return size / 2, bounds[:, :2].copy(), bounds[:, 2:] - size

    def centres(self, corners: Points) -> Points:
        design = self.design
        return (corners[self.cells] + design.size[self.cells] / 2 - design.core[:2]) / self.unit


def build_problem(features: Features, density: float = 1.0, driver: Indices | None = None) -> Problem:
    """`density` is the share of the free area that standard cells should fill; it is raised if they do not fit.

    In a timed run, `driver` is the pin that drives each of the design's nets.
    """
    design = features.design
    cells = features.hierarchy.cells
    rules = features.design.constraints
    macro = design.macro[cells]
    core = design.core
    site = np.array([design.rows.pitch.min(), design.rows.height.min()])
    size = design.size[cells] if rules.shared_sites else np.maximum(design.size[cells], site)
    unit = float(size[macro == macro.all()].prod(1).mean() ** 0.5)
    extent = (core[2:] - core[:2]) / unit
    size = size / unit
    side = max(
        _BIN_SIDE,
        site.prod() ** 0.5 / unit if rules.shared_sites else 0,
        (extent.prod() / (_MOST_BINS_PER_CELL * len(cells) + 1024)) ** 0.5,
    )
    bins = np.array([fft.next_fast_len(int(n), real=True) for n in np.clip(extent / side, _FEWEST_BINS, 4096)])
    field, capacity = _fields(design, cells, bins)
    free = capacity.sum((1, 2)) * (extent / bins).prod()
    own_density = np.where(design.shuns_straps[cells], min(density, _DENSITY_BETWEEN_STRAPS), density)
    inflation = rules.inflation[cells] / np.where(macro, 1, np.maximum(own_density, 1e-3))
    spare = _share_out(size.prod(1), inflation, field, free)[1]
    fillers = np.ceil(spare / max(1.5 * side**2, spare.sum() / (_FILLERS_PER_CELL * len(cells) + 256))).astype(int)

    bounds = np.tile([0, 0, *extent], (len(cells) + fillers.sum(), 1))
    bounds[: len(cells)] = (design.bounds(cells) - np.tile(core[:2], 2)) / unit
    filler_size = np.repeat(np.sqrt(spare / np.maximum(fillers, 1)), fillers)[:, None] * [1, 1]
    low, high = centre_bounds(bounds, np.vstack([size, filler_size]))
    return Problem(
        features=features,
        unit=unit,
        extent=extent,
        wiring=_wiring(features, unit, driver),
        capacity=capacity,
        bare_size=size,
        inflation=inflation,
        field=np.concatenate([field, np.repeat(np.arange(len(fillers)), fillers)]),
        low=low,
        high=high,
    )


def centre_bounds(boxes: Boxes, size: Points) -> tuple[Boxes, Boxes]:
    """The lowest and highest centre that keeps a body inside its box."""
    middle = (boxes[:, :2] + boxes[:, 2:]) / 2
    return np.minimum(boxes[:, :2] + size / 2, middle), np.maximum(boxes[:, 2:] - size / 2, middle)


def _fields(design: Design, cells: Indices, bins: Integers) -> tuple[Indices, Floats]:
    """Each cell's density field, and the fields' capacities. Each resource has one in every fence, and one outside."""
    rules = design.constraints
    region = rules.region[cells]
    resource = rules.resource[cells]
    fence = np.where(np.append(rules.regions.kind, GUIDE)[region] == FENCE, region, NONE)
    first, field = distinct(resource, fence)
    zones = {r: free_zones(design, design.obstacles, design.rows[design.rows.resource == r]) for r in resource[first]}
    boxes = (zones[resource[k]].segments.boxes[zones[resource[k]].fence() == fence[k]] for k in first)
    return field, np.stack([coverage(free, design.core, bins).clip(0, 1) for free in boxes])


def _share_out(area: Floats, inflation: Floats, field: Indices, free: Floats) -> tuple[Floats, Floats]:
    """Inflation takes what spare area a field has. Returns each cell's extra area, and what is left for fillers."""
    spare = np.maximum(free - np.bincount(field, area), 0)
    extra = area * (inflation - 1)
    extra *= np.minimum(spare / np.maximum(np.bincount(field, extra), 1e-9), 1)[field]
    return extra, np.maximum(spare - np.bincount(field, extra), 0)


def _wiring(features: Features, unit: float, driver: Indices | None) -> Wiring:
    design = features.design
    node = np.full(design.cells, -1, np.int32)
    node[features.hierarchy.cells] = np.arange(len(features.hierarchy.cells))
    pin_node = node[design.pin_cell]
    degree = np.diff(design.net_start)
    nets = np.flatnonzero(degree)
    lowest, highest = (f.reduceat(pin_node, design.net_start[nets]) for f in (np.minimum, np.maximum))
    changing = (lowest < highest) & (design.net_weight[nets] > 0)
    nets = nets[changing][np.argsort(highest[changing], kind="stable")]
    nets = nets[np.lexsort((degree[nets], np.arange(len(nets)) // _NETS_PER_RUN))]
    net, k = ragged_range(degree[nets])
    pins = (design.net_start[nets][net] + k).astype(np.int32)
    offset = _pin_offsets(design).take(pins, 0) / unit
    start = starts(degree[nets])
    own_driver = np.full(len(nets), NONE)
    if driver is not None:
        pulled = (driver[nets] != NONE) & (degree[nets] > 2)  # The weight of a net of two pins is its pull.
        own_driver[pulled] = (start[:-1] + driver[nets] - design.net_start[nets])[pulled]
    return Wiring(
        nets=nets,
        start=start,
        pins=pins,
        pin_node=pin_node[pins],
        pin_offset=offset.astype(np.float32),
        pin_is_driver=features.is_driver[pins],
        weight=design.relative_net_weight[nets],
        driver=own_driver,
    )


def _pin_offsets(design: Design) -> Points:
    """From the centre of a movable cell, and for a fixed one from the core's corner."""
    rules = design.constraints
    upright = design.placed(np.zeros((design.cells, 2)))
    may_turn_over = rules.stances.max(1)[rules.footing] > 0
    may_flip = rules.symmetry | np.outer(may_turn_over, [False, True])
    # A standard cell that will be mirrored or turned over later has its pins, on average, in the middle.
    undecided = may_flip & ~(design.fixed | design.macro)[:, None]
    anchor = np.where(design.fixed[:, None], design.centres(upright) - design.core[:2], 0)
    return design.turned_pin_offsets(upright) * ~undecided.take(design.pin_cell, 0) + anchor.take(design.pin_cell, 0)
