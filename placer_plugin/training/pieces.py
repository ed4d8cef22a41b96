"""Small designs cut from a large one, to train on at a fraction of its cost.

A piece is the standard cells that a placement has in a window of the core. All else that their nets reach becomes
fixed pads, within the window or on its edge.
"""

from dataclasses import dataclass, replace

import numpy as np

from netlist_io.design import HARD, NONE, TOLERANCE, Array, Design, Placement, Regions
from netlist_io.fpga.assembly import Cells, Nets, assemble
from netlist_io.fpga.primitives import IO, MACROS
from netlist_io.geometry import starts, uncovered
from netlist_io.sites import free_segments
from placer_plugin.relaxation import LARGEST_NET
from placer_plugin.scoring import net_boxes
from placer_plugin.training.trials import Example


@dataclass(frozen=True)
class _Cut:
    cells: Array  # the whole design's index of each; the pads follow them
    nets: Array
    pads: Array  # (pads, 2)
    pin_net: Array
    pin_cell: Array
    pins: Array  # the whole design's index of each; NONE for a pad's


def cut_pieces(whole: Example, layout: Placement, cells: int, count: int, random: np.random.Generator) -> list[Example]:
    """Each piece is a square around a random cell, with about so many `cells`."""
    design, pieces = whole.design, []
    boxes, standard = design.boxes(layout), ~design.fixed & ~design.macro
    if design.fpga:
        standard &= ~np.isin(design.fpga.resource, (*MACROS, IO))
    for centre in random.choice(design.centres(layout)[standard], count):
        reach = np.sort(abs(boxes[standard] - np.tile(centre, 2)).max(1))[:cells][-1]
        window = np.append(np.maximum(centre - reach, design.core[:2]), np.minimum(centre + reach, design.core[2:]))
        if design.fpga:
            window = window.round()
        inside = (
            standard & (boxes[:, :2] > window[:2] - TOLERANCE).all(1) & (boxes[:, 2:] < window[2:] + TOLERANCE).all(1)
        )
        cut = _cut(design, layout, inside, window)
        piece = _on_device(design, cut, window) if design.fpga else _on_rows(design, cut, window, boxes[design.macro])
        reference = whole.reference
        if reference is not None:
            reference = np.vstack([reference[cut.cells], cut.pads]) - (window[:2] if design.fpga else 0)
        pieces.append(replace(whole, design=piece, reference=reference))
    return pieces


def _cut(design: Design, layout: Placement, inside: Array, window: Array) -> _Cut:
    """The two corners of the box around a net's outside pins pull on it exactly as they all do."""
    cells, own = np.flatnonzero(inside), inside[design.pin_cell]
    nets, pin_net = np.unique(design.pin_net[own], return_inverse=True)
    rest = design.without_pins(own)
    leaving = np.flatnonzero(np.diff(rest.net_start)[nets])
    pads = net_boxes(rest, layout)[nets[leaving]].reshape(-1, 2).clip(window[:2], window[2:])
    pin_net = np.append(pin_net, leaving.repeat(2))
    pin_cell = np.append(np.searchsorted(cells, design.pin_cell[own]), len(cells) + np.arange(len(pads)))
    pins, order = np.append(np.flatnonzero(own), np.full(len(pads), NONE)), np.argsort(pin_net, kind="stable")
    return _Cut(cells, nets, pads, pin_net[order], pin_cell[order].astype(np.int32), pins[order])


def _on_rows(design: Design, cut: _Cut, window: Array, macros: Array) -> Design:
    """Macros and fixed cells become blockages."""
    origin = np.append(cut.cells, cut.cells[:1].repeat(len(cut.pads)))
    pad, real = np.arange(len(origin)) >= len(cut.cells), cut.pins != NONE
    rules, walls = design.constraints.of(origin), np.vstack([design.obstacles, macros])
    walls = walls[(walls[:, :2] < window[2:]).all(1) & (walls[:, 2:] > window[:2]).all(1)]
    unset = np.full(len(origin), NONE, np.int32)
    return Design(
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
        blockages=walls,
        blockage_density=np.full(len(walls), HARD),
    )


def _on_device(design: Design, cut: _Cut, window: Array) -> Design:
    """The window becomes a device of its own. Pads are input buffers that lie on no site."""
    source, (low, high) = design.device_source, window.reshape(2, 2).astype(int)
    sites = ((source.device.xy >= low) & (source.device.xy < high)).all(1)
    width, height = (high - low).tolist()
    device = replace(
        source.device, width=width, height=height, xy=source.device.xy[sites] - low, slots=source.device.slots[sites]
    )
    count = len(cut.cells) + len(cut.pads)
    place = np.full((count, 3), np.nan)
    place[len(cut.cells) :] = np.pad(cut.pads - low - 0.499, ((0, 0), (0, 1)))
    cell_type = np.append(source.cell_type[cut.cells], np.full(len(cut.pads), len(source.types)))
    names = np.resize(design.cell_names[cut.cells], count)
    cells = Cells(names, [*source.types, "IBUF"], cell_type, place, np.full(count, NONE, np.int32), Regions())
    pin_name = np.where(cut.pins == NONE, len(source.pin_names), source.pin_name[cut.pins])
    nets = Nets(cut.nets, cut.pin_net, cut.pin_cell, [*source.pin_names, "I"], pin_name)
    piece = assemble(design.name, device, cells, nets)
    weight = design.net_weight[cut.nets] * (np.diff(design.net_start)[cut.nets] <= LARGEST_NET)
    return replace(piece, net_weight=weight)
