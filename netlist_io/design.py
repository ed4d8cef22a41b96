"""A design and a placement as flat arrays, in the input's own length unit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from netlist_io.arrays import AnyArray, Boxes, Floats, Indices, Integers, Mask, Names, Points
from netlist_io.layers import Layer
from netlist_io.metal import Metal
from netlist_io.slots import PinSlots

ORIENTATIONS = ("N", "S", "FN", "FS", "W", "E", "FW", "FE")
# Among the first four, exclusive or with one of these mirrors a cell left to right, or turns it upside down.
MIRRORED = ORIENTATIONS.index("FN")
FLIPPED = ORIENTATIONS.index("FS")
FIRST_SIDEWAYS = ORIENTATIONS.index("W")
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
NONE = -1  # where an index refers to nothing
TOLERANCE = 5e-7  # Lengths that differ by less are equal.
MAX_CELLS = 2**24
MAX_PINS = 2**26
MAX_LENGTH = 1e9  # Beyond this, a double cannot resolve the tolerance.
_HEAVIEST = 1e6  # times the median net. Beside a heavier one, single precision would lose the others.
GUIDE, HOLD, FENCE = range(3)  # A region's members should stay inside; must; or must, with all others kept out.
# in `Design.blockage_density`
HARD = 0.0
SOFT = -1.0


def turn(offsets: Points, orientation: Integers) -> Floats:
    """Offsets from cells' centres in orientation N, as they lie in the given ones."""
    offsets = offsets.copy()
    turned = np.flatnonzero(orientation)
    offsets[turned] = np.einsum("pij,pj->pi", _TURNS[orientation[turned]], offsets[turned])
    return offsets


def is_upside_down(orientation: Integers) -> Mask:
    """Among the first four, these are S and FS."""
    return orientation & 1 == 1


def composed(first: Indices, second: Indices) -> Indices:
    """The orientation that results from turning by `first`, and then by `second`."""
    table = (np.einsum("sij,fjk->fsik", _TURNS, _TURNS)[:, :, None] == _TURNS).all((3, 4)).argmax(2)
    return table[first, second].astype(np.uint8)


def _no_rows(*shape: int, dtype: Any = float) -> Callable[[], AnyArray]:
    return lambda: np.zeros((0, *shape), dtype)


@dataclass(frozen=True)
class Placement:
    xy: Points  # (cells, 2) lower-left corners; NaN where a cell has no place
    orientation: Integers  # (cells,) index into ORIENTATIONS
    bel: Integers | None = None  # (cells,) on an FPGA, the cell's position within its site

    @property
    def bels(self) -> Integers:
        return np.zeros(len(self.xy), int) if self.bel is None else self.bel


@dataclass(frozen=True)
class Rows:
    """Horizontal runs of sites. A row with several subrows has one entry for each."""

    x: Floats
    y: Floats
    height: Floats
    pitch: Floats
    sites: Integers
    resource: Integers  # the kind of cell that the sites take
    kind: Integers  # the column of `Constraints.stances` that says how cells stand on the row

    @classmethod
    def uniform(cls, x: Floats, y: Floats, height: Floats, pitch: Floats, sites: Integers) -> Rows:
        """Rows that all take any cell, upright."""
        return cls(x, y, height, pitch, sites, np.zeros(len(x), np.int32), np.zeros(len(x), np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: Indices | Mask | slice) -> Rows:
        return Rows(*(getattr(self, column.name)[index] for column in fields(self)))

    @property
    def boxes(self) -> Boxes:
        """(rows, 4): left, bottom, right, top."""
        return np.column_stack([self.x, self.y, self.x + self.pitch * self.sites, self.y + self.height])


@dataclass(frozen=True)
class Regions:
    """Each region is a union of boxes."""

    names: Names = field(default_factory=_no_rows(dtype=object))
    kind: Integers = field(default_factory=_no_rows(dtype=int))  # GUIDE, HOLD or FENCE
    boxes: Boxes = field(default_factory=_no_rows(4))
    owner: Indices = field(default_factory=_no_rows(dtype=int))  # (boxes,) the region of each

    def __len__(self) -> int:
        return len(self.kind)

    def boxes_of(self, region: int | np.integer) -> Boxes:
        return self.boxes[self.owner == region]

    @property
    def outlines(self) -> Boxes:
        """(regions, 4): the box around each."""
        low, high = np.full((len(self), 2), np.inf), np.full((len(self), 2), -np.inf)
        np.minimum.at(low, self.owner, self.boxes[:, :2])
        np.maximum.at(high, self.owner, self.boxes[:, 2:])
        return np.hstack([low, high])


@dataclass(frozen=True)
class Straps:
    """Low wires that stay. A standard cell may not lie under one that is in the way of its pins."""

    boxes: Boxes = field(default_factory=_no_rows(4))
    layers: Integers = field(default_factory=_no_rows(dtype=np.uint8))  # the `Constraints.pin_layers` that each bars

    def __len__(self) -> int:
        return len(self.layers)

    def __getitem__(self, index: Indices | Mask) -> Straps:
        return Straps(self.boxes[index], self.layers[index])


@dataclass(frozen=True)
class Constraints:
    """What restricts each movable cell beyond its size."""

    resource: Integers  # (cells,) the kind of site that the cell needs
    inflation: Floats  # (cells,) factor on the cell's area in global placement
    region: Indices  # (cells,) index into `regions`, or NONE
    group: Indices  # (cells,) cells with the same number move as one rigid body; or NONE
    group_offset: Points  # (cells, 2) the cell's corner relative to its group's corner
    footing: Indices  # (cells,) index into `stances`
    symmetry: Mask  # (cells, 2) bool: it may be mirrored left to right; turned upside down where it stands
    block: Mask  # (cells,) bool: a macro that may lie where the core has no rows
    halo: Floats  # (cells, 4) the clear space that it needs to its left, below, to its right and above
    rotatable: Mask  # (cells,) bool: a block that may lie on its side
    spare: Mask  # (cells,) bool: no wire pulls on it, and it keeps its given place if that is legal
    fills_gap: Mask  # (cells,) bool: a decap, which goes into the gaps that the other cells leave
    pin_layers: Integers  # (cells,) a bit for each routing layer, from the lowest, on which it has a wired pin
    # The rest is for the whole design.
    regions: Regions = field(default_factory=Regions)
    # (footings, kinds of row): the orientation of a cell whose corner is on such a row, or NONE if it may not be
    stances: Integers = field(default_factory=lambda: np.zeros((1, 1), np.int8))
    one_site_gaps: bool = True  # whether a single free site may lie between two cells
    strict_stances: bool = False  # whether a cell that stands otherwise than `stances` says is illegal
    shared_sites: bool = False  # whether a site holds several cells

    @classmethod
    def none(cls, cells: int) -> Constraints:
        return cls(
            resource=np.zeros(cells, np.int32),
            inflation=np.ones(cells),
            region=np.full(cells, NONE, np.int32),
            group=np.full(cells, NONE, np.int32),
            group_offset=np.zeros((cells, 2)),
            footing=np.zeros(cells, np.int32),
            symmetry=np.zeros((cells, 2), bool),
            block=np.zeros(cells, bool),
            halo=np.zeros((cells, 4)),
            rotatable=np.zeros(cells, bool),
            spare=np.zeros(cells, bool),
            fills_gap=np.zeros(cells, bool),
            pin_layers=np.zeros(cells, np.uint8),
        )

    def of(self, cells: Indices) -> Constraints:
        """The constraints of a design made of those cells."""
        names = [column.name for column in fields(self)]
        return replace(self, **{name: getattr(self, name)[cells] for name in names[: names.index("regions")]})


@dataclass(frozen=True)
class CellLibrary:
    """Where a design's masters come from."""

    kind: str = ""  # "lef", "fpga", or "abstract" if their sizes are made up; empty if cells have no masters
    masters: tuple[str, ...] = ()  # all that it has, used or not

    @property
    def is_real(self) -> bool:
        """Only a design on such a library will be routed."""
        return self.kind in ("lef", "fpga")


@dataclass(frozen=True)
class Design:
    """Cells, nets and rows. The pins of net `k` are `net_start[k]:net_start[k + 1]`.

    A reader returns a subclass if a writer or a back end needs more of its files than this.
    """

    name: str
    cell_names: Names  # (cells,) str objects
    size: Points  # (cells, 2) width and height in orientation N
    fixed: Mask  # (cells,) bool
    blocking: Mask  # (cells,) bool: false for a fixed cell that others may overlap
    given: Placement  # as the input has it; only its fixed cells affect a result
    net_start: Indices  # (nets + 1,)
    net_weight: Floats  # (nets,)
    pin_cell: Indices  # (pins,)
    pin_offset: Points  # (pins, 2) from the cell's centre, in orientation N
    pin_drives: Mask  # (pins,) bool: the input calls the pin an output
    rows: Rows
    constraints: Constraints
    # A fixed cell that appears in `shape_cell` blocks those boxes instead of its outline.
    shape_cell: Indices = field(default_factory=_no_rows(dtype=np.int32))
    shape_boxes: Boxes = field(default_factory=_no_rows(4))
    blockages: Boxes = field(default_factory=_no_rows(4))
    blockage_density: Floats = field(
        default_factory=_no_rows()
    )  # the share of each that cells may cover; HARD; or SOFT, to avoid if possible
    straps: Straps = field(default_factory=Straps)
    # IO pins that the input leaves unplaced. They count as fixed cells, and each gets one of the `slots`.
    loose_pins: Indices = field(default_factory=_no_rows(dtype=np.int32))
    slots: PinSlots = field(default_factory=PinSlots)
    made_floorplan: bool = False  # The input had none.
    wire_cost: tuple[float, float] = (1.0, 1.0)  # of a unit of length along x, and along y
    net_names: Names | None = None  # (nets,) str objects
    net_aliases: dict[str, int] = field(default_factory=dict)  # other names that nets have
    # These are empty if the input does not have them.
    net_level: Integers = field(default_factory=_no_rows(dtype=np.int8))  # (nets,) 0 or 1 for a constant, or else NONE
    pin_names: Names = field(default_factory=_no_rows(dtype=object))  # (pins,) its master's pin, or the IO pin
    master_names: Names = field(default_factory=_no_rows(dtype=object))
    cell_master: Indices = field(default_factory=_no_rows(dtype=np.int32))  # (cells,) NONE for an IO pin
    library: CellLibrary = CellLibrary()
    layers: tuple[Layer, ...] = ()  # for routing, from the bottom up
    metal: Metal | None = None  # if the input says what a router has to work with
    sources: tuple[Path, ...] = ()  # the files that it was read from

    @property
    def cells(self) -> int:
        return len(self.size)

    @property
    def nets(self) -> int:
        return len(self.net_start) - 1

    @cached_property
    def pin_net(self) -> Indices:
        return np.repeat(np.arange(self.nets, dtype=np.int32), np.diff(self.net_start))

    @cached_property
    def relative_net_weight(self) -> Floats:
        """The weights over their median, so that scaling them all changes nothing."""
        positive = self.net_weight[self.net_weight > 0]
        median = np.median(positive) if len(positive) else 1
        return np.minimum(self.net_weight, _HEAVIEST * median) / median

    @cached_property
    def core(self) -> Boxes:
        """The box around all rows."""
        boxes = self.rows.boxes
        return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])

    @cached_property
    def macro(self) -> Mask:
        """Movable cells too tall for any one row of their resource."""
        tallest = np.zeros(max(self.rows.resource.max(), self.constraints.resource.max(initial=0)) + 1)
        np.maximum.at(tallest, self.rows.resource, self.rows.height)
        tallest[tallest == 0] = tallest.max()
        return ~self.fixed & (self.size[:, 1] > tallest[self.constraints.resource] + TOLERANCE)

    @cached_property
    def obstacles(self) -> Boxes:
        """(boxes, 4): the area that fixed cells and hard blockages keep movable ones out of."""
        solid = self.fixed & self.blocking
        shapes = self.shape_boxes[solid[self.shape_cell]]
        solid[self.shape_cell] = False
        return np.concatenate([self.boxes(self.given)[solid], shapes, self.blockages[self.blockage_density == HARD]])

    @cached_property
    def shuns_straps(self) -> Mask:
        """Movable cells that some strap is in the way of."""
        return ~self.fixed & (self.constraints.pin_layers & np.bitwise_or.reduce(self.straps.layers) > 0)

    def bounds(self, cells: Indices) -> Boxes:
        """(cells, 4): the box that each of those cells is kept in: the one around its region, or else the core."""
        outlines = np.vstack([self.constraints.regions.outlines, self.core])
        return np.clip(outlines, np.tile(self.core[:2], 2), np.tile(self.core[2:], 2))[self.constraints.region[cells]]

    def boxes(self, placement: Placement) -> Boxes:
        """(cells, 4): left, bottom, right, top."""
        sideways = placement.orientation[:, None] >= FIRST_SIDEWAYS
        return np.hstack([placement.xy, placement.xy + np.where(sideways, self.size[:, ::-1], self.size)])

    def centres(self, placement: Placement) -> Points:
        boxes = self.boxes(placement)
        return boxes[:, :2] / 2 + boxes[:, 2:] / 2

    def halo_boxes(self, placement: Placement, cells: Indices, halo: Floats) -> Boxes:
        """Those cells with their halos, which turn with them."""
        centre = self.centres(placement)[cells]
        half = self.size[cells] / 2
        low, high = (turn(corner, placement.orientation[cells]) for corner in (-half - halo[:, :2], half + halo[:, 2:]))
        return np.hstack([centre + np.minimum(low, high), centre + np.maximum(low, high)])

    def turned_pin_offsets(self, placement: Placement) -> Points:
        return turn(self.pin_offset, placement.orientation[self.pin_cell])

    def placed(self, xy: Points, orientation: Integers | int = 0) -> Placement:
        """The movable cells with their corners at `xy`, and the fixed ones as given."""
        return Placement(
            np.where(self.fixed[:, None], self.given.xy, xy),
            np.where(self.fixed, self.given.orientation, orientation).astype(np.uint8),
        )

    def with_fixed(self, cells: Mask, placement: Placement) -> Self:
        """The same design, with the marked cells fixed where the placement has them, and their halos blocked."""
        xy = np.where(cells[:, None], placement.xy, self.given.xy)
        orientation = np.where(cells, placement.orientation, self.given.orientation)
        halo = self.constraints.halo
        haloed = np.flatnonzero(cells & self.constraints.halo.any(1))
        return replace(
            self.with_blockages(self.halo_boxes(placement, haloed, halo[haloed])),
            fixed=self.fixed | cells,
            given=replace(self.given, xy=xy, orientation=orientation),
            constraints=replace(self.constraints, halo=halo * ~cells[:, None]),
        )

    def with_blockages(self, boxes: Boxes, density: Floats | float = HARD) -> Self:
        """The same design, with those blockages added."""
        return replace(
            self,
            blockages=np.vstack([self.blockages, boxes]),
            blockage_density=np.append(self.blockage_density, np.broadcast_to(density, len(boxes))),
        )

    def with_loose_pins_at(self, xy: Points) -> Self:
        given = self.given.xy.copy()
        given[self.loose_pins] = xy
        return replace(self, given=Placement(given, self.given.orientation))

    def without_pins(self, dropped: Mask) -> Self:
        """The same cells and nets, less the pins that the mask marks."""
        kept = ~dropped
        return replace(
            self,
            net_start=np.concatenate([[0], np.cumsum(kept)]).astype(np.int32)[self.net_start],
            pin_cell=self.pin_cell[kept],
            pin_offset=self.pin_offset[kept],
            pin_drives=self.pin_drives[kept],
            pin_names=self.pin_names[kept] if len(self.pin_names) else self.pin_names,
        )
