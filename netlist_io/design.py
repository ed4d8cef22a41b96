"""A design and a placement as flat arrays, in the input's own length unit."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

ORIENTATIONS = ("N", "S", "FN", "FS", "W", "E", "FW", "FE")
_FIRST_SIDEWAYS = ORIENTATIONS.index("W")
# For each orientation, the matrix that turns an offset from the cell's centre.
_TURNS = np.array(
    [
        [[1, 0], [0, 1]],
        [[-1, 0], [0, -1]],
        [[-1, 0], [0, 1]],
        [[1, 0], [0, -1]],
        [[0, -1], [1, 0]],
        [[0, 1], [-1, 0]],
        [[0, 1], [1, 0]],
        [[0, -1], [-1, 0]],
    ],
    float,
)
NONE = -1  # in `Constraints.region` and `Constraints.group`
TOLERANCE = 5e-7  # Lengths that differ by less are equal.


@dataclass(frozen=True)
class Placement:
    xy: Array  # (cells, 2) lower-left corners; NaN where a cell has no place
    orientation: Array  # (cells,) index into ORIENTATIONS


@dataclass(frozen=True)
class Rows:
    """Horizontal runs of sites. A row with several subrows has one entry for each."""

    x: Array
    y: Array
    height: Array
    pitch: Array
    sites: Array
    resource: Array  # the kind of cell that the sites take

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: Array) -> "Rows":
        return Rows(*(getattr(self, column.name)[index] for column in fields(self)))

    @property
    def boxes(self) -> Array:
        """(rows, 4): left, bottom, right, top."""
        return np.column_stack([self.x, self.y, self.x + self.pitch * self.sites, self.y + self.height])


@dataclass(frozen=True)
class Constraints:
    """What restricts each movable cell beyond its size."""

    resource: Array  # (cells,) the kind of site that the cell needs; an ASIC has only kind 0
    inflation: Array  # (cells,) factor on the area that the cell claims in global placement
    region: Array  # (cells,) index into `region_boxes`, or NONE
    region_boxes: Array  # (regions, 4)
    group: Array  # (cells,) cells with the same number move as one rigid body; or NONE
    group_offset: Array  # (cells, 2) the cell's corner relative to its group's corner

    @classmethod
    def none(cls, cells: int) -> "Constraints":
        return cls(
            resource=np.zeros(cells, np.int32),
            inflation=np.ones(cells),
            region=np.full(cells, NONE, np.int32),
            region_boxes=np.zeros((0, 4)),
            group=np.full(cells, NONE, np.int32),
            group_offset=np.zeros((cells, 2)),
        )


@dataclass(frozen=True)
class Design:
    """Cells, nets and rows. The pins of net `k` are `net_start[k]:net_start[k + 1]`."""

    name: str
    cell_names: Array  # (cells,) str objects
    size: Array  # (cells, 2) width and height in orientation N
    fixed: Array  # (cells,) bool
    blocking: Array  # (cells,) bool: false for a fixed cell that others may overlap
    given: Placement  # as the input has it; only its fixed cells affect a result
    net_start: Array  # (nets + 1,)
    net_weight: Array  # (nets,)
    pin_cell: Array  # (pins,)
    pin_offset: Array  # (pins, 2) from the cell's centre, in orientation N
    pin_drives: Array  # (pins,) bool: the input calls the pin an output
    rows: Rows
    constraints: Constraints
    # A fixed cell that appears in `shape_cell` blocks those boxes instead of its outline.
    shape_cell: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    shape_boxes: Array = field(default_factory=lambda: np.zeros((0, 4)))
    sources: tuple[Path, ...] = ()  # the files that it was read from

    @property
    def cells(self) -> int:
        return len(self.size)

    @property
    def nets(self) -> int:
        return len(self.net_start) - 1

    @cached_property
    def pin_net(self) -> Array:
        return np.repeat(np.arange(self.nets, dtype=np.int32), np.diff(self.net_start))

    @cached_property
    def relative_net_weight(self) -> Array:
        """The weights over their median, so that scaling them all changes nothing."""
        positive = self.net_weight[self.net_weight > 0]
        return self.net_weight / (np.median(positive) if len(positive) else 1)

    @cached_property
    def core(self) -> Array:
        """The box around all rows."""
        boxes = self.rows.boxes
        return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])

    @cached_property
    def macro(self) -> Array:
        """Movable cells too tall for any one row."""
        return ~self.fixed & (self.size[:, 1] > self.rows.height.max() + TOLERANCE)

    @cached_property
    def obstacles(self) -> Array:
        """(boxes, 4): the area that fixed cells keep movable ones out of."""
        solid = self.fixed & self.blocking
        shapes = self.shape_boxes[solid[self.shape_cell]]
        solid[self.shape_cell] = False
        return np.concatenate([self.boxes(self.given)[solid], shapes])

    def bounds(self, cells: Array) -> Array:
        """(cells, 4): the box that each of those cells must stay in: its region, or else the core."""
        return np.vstack([self.constraints.region_boxes, self.core])[self.constraints.region[cells]]

    def boxes(self, placement: Placement) -> Array:
        """(cells, 4): left, bottom, right, top."""
        sideways = placement.orientation[:, None] >= _FIRST_SIDEWAYS
        return np.hstack([placement.xy, placement.xy + np.where(sideways, self.size[:, ::-1], self.size)])

    def centres(self, placement: Placement) -> Array:
        boxes = self.boxes(placement)
        return boxes[:, :2] / 2 + boxes[:, 2:] / 2

    def turned_pin_offsets(self, placement: Placement) -> Array:
        offsets = self.pin_offset.copy()
        orientation = placement.orientation[self.pin_cell]
        turned = np.flatnonzero(orientation)
        offsets[turned] = np.einsum("pij,pj->pi", _TURNS[orientation[turned]], offsets[turned])
        return offsets

    def placed(self, xy: Array) -> Placement:
        """The movable cells upright with their corners at `xy`, and the fixed ones as given."""
        return Placement(
            np.where(self.fixed[:, None], self.given.xy, xy),
            np.where(self.fixed, self.given.orientation, 0).astype(np.uint8),
        )
