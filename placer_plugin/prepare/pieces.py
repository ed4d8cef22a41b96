"""Small designs cut from a large one, to train on at a fraction of its cost.

A piece is the standard cells that a placement has in a window of the core. All else that their nets reach becomes
fixed pads, within the window or on its edge.
"""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io.arrays import Boxes, Indices, Mask, Points
from netlist_io.design import HARD, NONE, TOLERANCE, Design, Placement, Regions
from netlist_io.fpga import FpgaDesign
from netlist_io.fpga.assembly import Cells, Nets, assemble
from netlist_io.geometry import starts, uncovered
from netlist_io.metal import Metal
from netlist_io.sites import free_segments
from placer_plugin.prepare.relaxation import LARGEST_NET
from placer_plugin.scoring import net_boxes


@dataclass(frozen=True)
class _Cut:
    cells: Indices  # the whole design's index of each; the pads follow them
    nets: Indices
    pads: Points  # (pads, 2)
    pin_net: Indices
    pin_cell: Indices
    pins: Indices  # the whole design's index of each; NONE for a pad's


@dataclass(frozen=True)
class Piece:
    design: Design
    _cut: _Cut
    _origin: Points | float = 0  # of its coordinates, in the whole design's

    def corners(self, xy: Points) -> Points:
        """From those of the whole design."""
        return np.vstack([xy[self._cut.cells], self._cut.pads]) - self._origin


def _cut(design: Design, layout: Placement, logic: Mask, window: Boxes) -> _Cut:
    """The two corners of the box around a net's outside pins pull on it exactly as they all do."""
    boxes = design.boxes(layout)
    inside = logic & (boxes[:, :2] > window[:2] - TOLERANCE).all(1) & (boxes[:, 2:] < window[2:] + TOLERANCE).all(1)
    cells = np.flatnonzero(inside)
    own = inside[design.pin_cell]
    nets, pin_net = np.unique(design.pin_net[own], return_inverse=True)
    rest = design.without_pins(own)
    leaving = np.flatnonzero(np.diff(rest.net_start)[nets])
    pads = net_boxes(rest, layout)[nets[leaving]].reshape(-1, 2).clip(window[:2], window[2:])
    pin_net = np.append(pin_net, leaving.repeat(2))
    pin_cell = np.append(np.searchsorted(cells, design.pin_cell[own]), len(cells) + np.arange(len(pads)))
    pins = np.append(np.flatnonzero(own), np.full(len(pads), NONE))
    order = np.argsort(pin_net, kind="stable")
    return _Cut(cells, nets, pads, pin_net[order], pin_cell[order].astype(np.int32), pins[order])


def on_rows(design: Design, layout: Placement, logic: Mask, window: Boxes) -> Piece:
    """Macros and fixed cells become blockages."""
    cut = _cut(design, layout, logic, window)
    macros = design.boxes(layout)[design.macro]
    origin = np.append(cut.cells, cut.cells[:1].repeat(len(cut.pads)))
    pad = np.arange(len(origin)) >= len(cut.cells)
    real = cut.pins != NONE
    rules = design.constraints.of(origin)
    blockages = np.vstack([design.obstacles, macros])
    blockages = blockages[(blockages[:, :2] < window[2:]).all(1) & (blockages[:, 2:] > window[:2]).all(1)]
    unset = np.full(len(origin), NONE, np.int32)
    piece = Design(
        name=design.name,
        cell_names=design.cell_names[origin],
        size=design.size[origin] * ~pad[:, None],
        fixed=pad,
        blocking=~pad,
        given=Placement(np.vstack([np.full((len(cut.cells), 2), np.nan), cut.pads]), np.zeros(len(origin), np.uint8)),
        net_start=starts(np.bincount(cut.pin_net)),
        net_weight=design.net_weight[cut.nets],
        pin_cell=cut.pin_cell,
        pin_offset=design.pin_offset[cut.pins] * real[:, None],
        pin_drives=design.pin_drives[cut.pins] & real,
        rows=free_segments(design.rows, uncovered(design.core, window[None])),
        constraints=replace(rules, region=unset, group=unset, regions=Regions()),
        blockages=blockages,
        blockage_density=np.full(len(blockages), HARD),
        metal=design.metal and Metal(design.metal.tracks, window, design.metal.gcell, design.metal.fixed),
    )
    return Piece(piece, cut)


def on_fabric(design: FpgaDesign, layout: Placement, logic: Mask, window: Boxes) -> Piece:
    """The window becomes a device of its own. Pads are input buffers that lie on no site."""
    cut = _cut(design, layout, logic, window)
    packing = design.packing
    low, high = window.reshape(2, 2).astype(int)
    sites = ((packing.fabric.xy >= low) & (packing.fabric.xy < high)).all(1)
    width, height = (high - low).tolist()
    fabric = replace(
        packing.fabric, width=width, height=height, xy=packing.fabric.xy[sites] - low, slots=packing.fabric.slots[sites]
    )
    count = len(cut.cells) + len(cut.pads)
    place = np.full((count, 3), np.nan)
    place[len(cut.cells) :] = np.pad(cut.pads - low - 0.499, ((0, 0), (0, 1)))
    cell_type = np.append(packing.cell_type[cut.cells], np.full(len(cut.pads), len(packing.types)))
    names = np.resize(design.cell_names[cut.cells], count)
    cells = Cells(names, [*packing.types, "IBUF"], cell_type, place, np.full(count, NONE, np.int32), Regions())
    pin_name = np.where(cut.pins == NONE, len(packing.pin_names), packing.pin_name[cut.pins])
    nets = Nets(cut.nets, cut.pin_net, cut.pin_cell, [*packing.pin_names, "I"], pin_name)
    piece = assemble(design.name, fabric, cells, nets)
    weight = design.net_weight[cut.nets] * (np.diff(design.net_start)[cut.nets] <= LARGEST_NET)
    return Piece(replace(piece, net_weight=weight), cut, window[:2])
