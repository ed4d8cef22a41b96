"""Blocks in arrays: along the edges of the core, or in a large one around the logic."""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Mask, Points
from netlist_io.design import (
    FIRST_SIDEWAYS,
    FLIPPED,
    MIRRORED,
    NONE,
    TOLERANCE,
    Design,
    Placement,
    composed,
)
from netlist_io.geometry import areas, coverage
from placer_plugin.legalize import packing
from placer_plugin.legalize.macro_nets import macro_nets
from placer_plugin.legalize.walls import walls_of
from placer_plugin.prepare.pockets import ways_in

_GRID = 96  # bins of the toll, each way
_CONTACT = 0.3  # in units of the wires' pull on a mean block
_HEAT = 0.5  # in those units, times a block's side
_BLUR = 0.3  # of the logic's outline, in blocks' sides
_PIN_TOLL = 1.0  # on each length of an IO pin's way inwards that a block covers
_PIN_LANE = 0.4  # of the core: the length of that way
_MOST_STRETCH = 1.12
_HEATS = 24
_MOVES = 200  # for each block, at each heat
_MOST_WORK = 1e9  # pairs of boxes that one annealing compares


class Style(NamedTuple):
    """In units of the wires' pull on a mean block."""

    outwards: float  # the push towards the walls, at the depth of an even ring of blocks
    cover: float  # times a block's side: the cost of lying wholly on logic


AT_EDGES = Style(3, 0)
AROUND_LOGIC = Style(0, 3)


class Arrays:
    """`size` is theirs, upright, with the room that they need."""

    def __init__(self, design: Design, blocks: Indices, size: Points, style: Style, outside: Boxes, seed: int) -> None:
        """`outside` is the parts of the core that are not on the die."""
        rules = design.constraints
        self.style = style
        self._design = design
        self._cells = blocks
        self._random = np.random.default_rng(seed)
        self._layout: packing.Layout | None = None
        self._walls, hindered_by = walls_of(design, blocks, outside)
        turns = _turns(rules.symmetry[blocks], rules.rotatable[blocks])
        alike = np.column_stack([size.round(6), turns, rules.region[blocks], design.cell_master[blocks]])
        self._blocks = packing.Blocks(
            size, np.unique(alike, axis=0, return_inverse=True)[1].ravel(), turns, hindered_by
        )

    def arrange(self, placement: Placement, warmth: float) -> Placement | None:
        """With the blocks arranged for the other cells' places, or None if they do not fit."""
        nets = macro_nets(self._design, placement, self._cells)
        pull = max(nets.pull.mean(), 1)
        ground = packing.Ground(self._design.core, self._walls, self._toll(placement, pull), _CONTACT * pull)
        if self._layout is None:
            for blocks in (_stretched(self._blocks, self._design.core), self._blocks):
                if layout := packing.packed(blocks, ground, nets, self._random):
                    self._blocks, self._layout = blocks, layout
                    break
            else:
                return None
        count = len(self._cells)
        side = np.sqrt(self._blocks.size.prod(1)).mean()
        heats = _HEAT * pull * side * np.geomspace(warmth, 0.01, _HEATS)
        moves = int(min(_MOVES * count, _MOST_WORK / _HEATS / len(self._layout.boxes)))
        packing.anneal(self._blocks, ground, nets, self._layout, heats, moves, self._random)
        xy, orientation = placement.xy.copy(), placement.orientation.copy()
        orientation[self._cells] = self._layout.orientation
        size = self._design.size[self._cells]
        size = np.where(self._layout.orientation[:, None] >= FIRST_SIDEWAYS, size[:, ::-1], size)
        xy[self._cells] = (self.boxes[:, :2] + self.boxes[:, 2:] - size) / 2
        return Placement(xy, orientation)

    @property
    def boxes(self) -> Boxes:
        """The room that each block has."""
        assert self._layout
        return self._layout.boxes[: len(self._cells)].copy()

    def _toll(self, placement: Placement, pull: float) -> Floats:
        """It grows with the distance from walls and large obstacles, and is high in front of IO pins."""
        from scipy import ndimage

        design = self._design
        bins = np.array([_GRID, _GRID])
        extent = design.core[2:] - design.core[:2]
        pitch = extent / _GRID
        area = self._blocks.size.prod(1)
        solid = self._walls[self._blocks.hindered_by.all(0) & (areas(self._walls) > area.min() / 2)]
        free = np.pad(coverage(solid, design.core, bins) < 0.5, 1)
        depth = ndimage.distance_transform_edt(free, pitch[::-1])[1:-1, 1:-1]
        ring = area.sum() / (2 * extent.sum()) + np.sqrt(area).mean() / 2
        toll = self.style.outwards * pull / area.mean() * depth**2 / (2 * ring)
        logic = ~design.fixed & ~design.macro
        side = np.sqrt(area).mean()
        cells = ndimage.gaussian_filter(
            coverage(design.boxes(placement)[logic], design.core, bins), _BLUR * side / pitch[::-1]
        )
        toll += self.style.cover * pull * side / area.mean() * cells / max(cells.max(), TOLERANCE)
        ways = ways_in(
            placement.xy[design.pin_cell[design.cell_master[design.pin_cell] == NONE]], design.core, pitch, _PIN_LANE
        )
        toll += _PIN_TOLL * coverage(ways, design.core, bins, 1 / (ways[:, 2:] - ways[:, :2]).min(1))
        return packing.summed(toll, design.core)


def _turns(symmetry: Mask, rotatable: Mask) -> Mask:
    """(blocks, orientations): all that those mirrorings and a quarter turn lead to."""
    turns = np.zeros((len(symmetry), 8), bool)
    turns[:, 0] = True
    for _ in range(3):
        for allowed, change in ((symmetry[:, 0], MIRRORED), (symmetry[:, 1], FLIPPED), (rotatable, FIRST_SIDEWAYS)):
            turns[:, composed(np.arange(8), np.full(8, change))] |= turns & allowed[:, None]
    return turns


def _stretched(blocks: packing.Blocks, core: Boxes) -> packing.Blocks:
    """Where it costs little room, a whole number of alike blocks spans the core. Its corners' arrays then line up."""
    extent = core[2:] - core[:2]
    across = np.maximum((extent + TOLERANCE) // blocks.size, 1)
    numerous = np.bincount(blocks.kind)[blocks.kind, None] >= across
    stretch = extent / across / blocks.size
    return blocks._replace(
        size=blocks.size * np.where(numerous & (stretch > 1) & (stretch < _MOST_STRETCH), stretch, 1)
    )
