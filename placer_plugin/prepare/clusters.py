"""A small model of a design, for trying arrangements of its macros: the standard cells are merged into clusters."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from netlist_io.arrays import Indices, Mask, Points
from netlist_io.design import NONE, Design, Placement, Straps
from netlist_io.geometry import starts
from netlist_io.netlist import distinct


@dataclass(frozen=True)
class Clustered(Design):
    """Clusters are squares, and no macros however tall they are. Other cells keep their size, pins and order."""

    body: Indices = field(kw_only=True)  # for each cell of the whole design, its index here
    is_cluster: Mask = field(kw_only=True)

    @cached_property
    def macro(self) -> Mask:
        return ~self.fixed & ~self.is_cluster

    def gather(self, centres: Points) -> Placement:
        """From the centres of the whole design's cells."""
        mean = np.column_stack([np.bincount(self.body, along) / np.bincount(self.body) for along in centres.T])
        return self.placed(mean - self.size / 2)


def clustered(design: Design, centres: Points, count: int, apart: Mask, leader: Indices) -> Clustered:
    """About `count` clusters, of cells whose centres are close together. Those fixed or marked `apart` are in none.

    A cell that has a `leader` becomes a part of that pin.
    """
    rules = design.constraints
    follows = leader != NONE
    merged = ~design.fixed & ~apart & ~follows
    tile = np.zeros(design.cells, int)
    tile[merged] = _tiles(centres[merged], count)
    own = np.where(follows, design.pin_cell[leader], np.arange(design.cells))
    body = distinct(np.where(merged, distinct(tile, rules.region, rules.resource)[1], design.cells + own))[1]
    first = np.flatnonzero(~follows)[distinct(body[~follows])[0]]
    side = np.sqrt(np.bincount(body, design.size.prod(1) * rules.inflation))
    kept = rules.of(first)
    kept.inflation[:] = 1
    kept.group[:] = NONE
    changed: dict[str, Any] = _nets(design, body, merged, leader) | {
        "size": np.where(merged[first, None], side[:, None], design.size[first]),
        "given": Placement(design.given.xy[first], design.given.orientation[first]),
        "constraints": kept,
        "shape_cell": body[design.shape_cell],
        "loose_pins": body[design.loose_pins],
        "straps": Straps(),
    }
    changed |= {name: getattr(design, name)[first] for name in ("cell_names", "fixed", "blocking")}
    changed["cell_master"] = design.cell_master[first] if len(design.cell_master) else design.cell_master
    whole = {each.name: getattr(design, each.name) for each in fields(Design)}
    return Clustered(**whole | changed, body=body, is_cluster=merged[first])


def _tiles(centres: Points, count: int) -> Indices:
    """The square that each lies in, on a grid that is so fine that about `count` squares are in use."""
    if len(centres) <= count:
        return np.arange(len(centres))
    centres = centres - centres.min(0)
    side = (centres.max() + 1e-9) / count**0.5
    for _ in range(3):
        tile = distinct(*(centres // side).astype(int).T)[1]
        side *= max((tile.max() + 1) / count, 0.01) ** 0.5
    return tile


def _nets(design: Design, body: Indices, merged: Mask, leader: Indices) -> dict[str, Any]:
    """A net has one pin on each of its bodies. Nets with the same pins become one, which weighs as they all do."""
    stand_in = np.where(leader[design.pin_cell] == NONE, np.arange(len(design.pin_cell)), leader[design.pin_cell])
    pins = np.unique(design.pin_net.astype(np.int64) * design.cells + body[design.pin_cell], return_index=True)[1]
    net = design.pin_net[pins]
    cell = design.pin_cell[pins]
    degree = np.bincount(net, minlength=design.nets)
    marks = np.random.default_rng(0).integers(2**63, size=design.cells + len(stand_in), dtype=np.uint64)
    fingerprint = np.zeros(design.nets, np.uint64)
    np.add.at(fingerprint, net, marks[np.where(merged[cell], body[cell], design.cells + stand_in[pins])])
    cut = np.flatnonzero((degree > 1) & (design.net_weight > 0))
    _, example, alike = np.unique(fingerprint[cut], return_index=True, return_inverse=True)
    weight = np.zeros(design.nets)
    weight[cut[example]] = np.bincount(alike, design.net_weight[cut])
    pins = pins[weight[net] > 0]
    return {
        "net_start": starts(degree[weight > 0]),
        "net_weight": weight[weight > 0],
        "net_names": None,
        "pin_cell": body[design.pin_cell[pins]],
        "pin_offset": design.pin_offset[stand_in[pins]] * ~merged[design.pin_cell[pins], None],
        "pin_drives": design.pin_drives[pins],
        "pin_names": design.pin_names[:0],
    }
