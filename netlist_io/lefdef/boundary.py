"""Where an IO pin can go: on a routing track at the die's edge, clear of other pins, wires and macros."""

import math
from dataclasses import dataclass

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Integers, Names, Points
from netlist_io.design import NONE, PinSlots
from netlist_io.geometry import overlaps
from netlist_io.layers import Layer
from netlist_io.lefdef.areas import read_die, routing_blockages
from netlist_io.lefdef.contents import Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library
from netlist_io.lefdef.wires import Wires

_MOST_TRACKS = 2**22  # on one layer


@dataclass(frozen=True)
class PinShapes:
    """The rectangle of a pin on each slot."""

    half: Points  # (slots, 2) half its size
    layer: Names  # its name


@dataclass(frozen=True)
class _Kind:
    """Pins that can take each other's slots."""

    layers: tuple[Layer | None, Layer | None]  # on the horizontal edges, and on the vertical ones
    half: Floats | None  # half their width and depth, if the floorplan gives them


@dataclass(frozen=True)
class _Tracks:
    """The free ones of one layer on one edge, in order around the die."""

    xy: Points  # on the edge
    inwards: Floats
    number: Indices
    half: Points  # of a pin that has no shape of its own


class Boundary:
    def __init__(self, file: DefFile, library: Library, core: Boxes, ports: Ports, wires: Wires, solid: Boxes) -> None:
        """`solid` is the boxes of the fixed macros."""
        self._file = file
        self._library = library
        self._ports = ports
        self._wires = wires
        self._solid = solid
        die = read_die(file)
        self._corners = die if len(die) else core[[[0, 1], [2, 1], [2, 3], [0, 3]]]

    def find_slots(self, records: Indices) -> tuple[PinSlots, PinShapes, Integers]:
        """For the pins with those records, or NONE: their slots, the shapes on these, and a slot for each to start on.

        They get every other track, or every track if that is what it takes.
        """
        kinds, wanted = self._kinds(records)
        edges = self._free_tracks(kinds)
        for stride in (2, 1):
            slots, shapes = self._slots(kinds, wanted, edges, stride)
            first, crowded = _evenly(slots)
            if crowded == NONE:
                return slots, shapes, first
        layers = " and ".join(layer.name for layer in kinds[crowded].layers if layer)
        cause = f"the die's edge has too few free tracks on {layers} for {(wanted == crowded).sum()} unplaced pins"
        raise self._file.error(f"{cause}; enlarge the die, or place the pins", self._file.start_of_sections(("pins",)))

    def _kinds(self, records: Indices) -> tuple[list[_Kind], Indices]:
        """The kinds, with that of the pins that have no layer last; and each pin's."""
        file = self._file
        layers = self._library.routing_layers
        section = self._file.section("pins")
        shaped = np.flatnonzero(np.append(self._ports.layer, "")[records] != "")
        record = records[shaped]
        level = np.array([layer.name for layer in layers], object) == self._ports.layer[record, None]
        name = section.first[record] + 1
        file.refuse(~level.any(1), name, "pin {} is on no routing layer of the LEFs; correct its layer")
        several = np.bincount(section.option_record[section.options("port")], minlength=len(section)) > 1
        file.refuse(several[record], name, "pin {} has several ports and no place; place it, or leave it one port")
        rectangle = np.rint(self._ports.rectangle[record] * file.units)
        half = np.ceil(np.sort(rectangle[:, 2:] - rectangle[:, :2]) / 2)
        keys, kind = np.unique(np.column_stack([level.argmax(1), half]), axis=0, return_inverse=True)
        kinds = []
        for key in keys:
            layer = layers[int(key[0])]
            on_edges = (layer, None) if layer.vertical else (None, layer)
            kinds.append(_Kind(on_edges, key[1:] / file.units if key[1:].all() else None))
        wanted = np.full(len(records), len(kinds))
        wanted[shaped] = kind
        if len(shaped) < len(records):
            kinds.append(_Kind(_pin_layers(self._library), None))
        return kinds, wanted

    def _free_tracks(self, kinds: list[_Kind]) -> list[dict[str, _Tracks]]:
        """For each edge, those of each layer that a kind has there."""
        edges = []
        count = 0
        for start, end in zip(self._corners, np.roll(self._corners, -1, 0), strict=True):
            along = int(abs(end - start).argmax())
            tracks = {}
            for layer in self._library.routing_layers:
                if users := [kind for kind in kinds if kind.layers[along] is layer]:
                    tracks[layer.name] = self._on_edge(start, end, layer, users, count)
                    count += len(tracks[layer.name].xy)
            edges.append(tracks)
        return edges

    def _on_edge(self, start: Floats, end: Floats, layer: Layer, users: list[_Kind], first_number: int) -> _Tracks:
        file = self._file
        along = int(abs(end - start).argmax())
        tracks, pitch = tracks_of(file, layer, along, self._corners)
        plain = _half_size(file, self._library, layer, pitch)
        largest = np.max([plain if kind.half is None else kind.half for kind in users], 0)
        # A pin that is wider than a wire leaves its neighbours as much space as a wire does.
        tracks = tracks[:: 1 + math.ceil(max(2 * (largest[0] - plain[0]), 0) / max(pitch, 1 / file.units) - 1e-6)]
        half = largest[:: 1 - 2 * along]
        forward = end[along] > start[along]
        inwards = np.zeros(2)
        inwards[1 - along] = 1 if forward != along else -1  # The die lies to the left of its edges.
        xy = np.tile(start, (len(tracks), 1))
        xy[:, along] = tracks if forward else tracks[::-1]
        low, high = sorted([start[along], end[along]])
        clearance = 2 * half.max() + pitch
        xy = xy[(xy[:, along] > low + clearance) & (xy[:, along] < high - clearance)]
        centre = xy + inwards * half
        reach = half + pitch / 2
        blocked, _ = overlaps(np.hstack([centre - reach, centre + reach]), self._taken(layer, pitch), most=1)
        xy = np.delete(xy, blocked, 0)
        return _Tracks(xy, inwards, first_number + np.arange(len(xy)), plain)

    def _taken(self, layer: Layer, pitch: float) -> Floats:
        ports = self._ports
        wires = self._wires
        placed = ~np.isnan(ports.xy[:, 0])
        reach = np.maximum((ports.rectangle[placed, 2:] - ports.rectangle[placed, :2]).min(1, keepdims=True) / 2, pitch)
        pins = np.hstack([ports.xy[placed] - reach, ports.xy[placed] + reach])
        on_layer = wires.level == self._library.routing_layers.index(layer)
        return np.vstack([pins, self._solid, wires.boxes[on_layer], routing_blockages(self._file, layer.name)])

    def _slots(
        self, kinds: list[_Kind], wanted: Indices, edges: list[dict[str, _Tracks]], stride: int
    ) -> tuple[PinSlots, PinShapes]:
        parts = []
        for number, kind in enumerate(kinds):
            for edge, (start, end) in enumerate(zip(self._corners, np.roll(self._corners, -1, 0), strict=True)):
                along = int(abs(end - start).argmax())
                if layer := kind.layers[along]:
                    tracks = edges[edge][layer.name]
                    half = (tracks.half if kind.half is None else kind.half)[:: 1 - 2 * along]
                    used = tracks.number % stride == 0
                    xy = tracks.xy[used] + tracks.inwards * half
                    count = used.sum()
                    shape = np.tile(half, (count, 1)), np.full(count, layer.name, object)
                    parts.append((xy, np.full(count, number), tracks.number[used], *shape))
        xy, kind_of_slot, track, half, layer_names = map(np.concatenate, zip(*parts, strict=True))
        return PinSlots(xy, kind_of_slot, track, wanted), PinShapes(half, layer_names)


def _evenly(slots: PinSlots) -> tuple[Indices, int]:
    """A slot for each pin, and the first kind that has too few of them, or NONE."""
    chosen = np.full(len(slots.wanted), NONE)
    for kind in np.unique(slots.wanted):
        pins = np.flatnonzero(slots.wanted == kind)
        ring = slots.ring(kind, chosen)
        if len(ring) < len(pins):
            return chosen, kind
        chosen[pins] = ring[np.arange(len(pins)) * len(ring) // len(pins)]
    return chosen, NONE


def _pin_layers(library: Library) -> tuple[Layer, Layer]:
    """For horizontal edges the lowest vertical layer above the cells' own; for the others the next horizontal one."""
    layers = library.routing_layers
    vertical = next((layer for layer in layers[1:] if layer.vertical), layers[-1])
    position = layers.index(vertical)
    return vertical, next((layer for layer in layers[position:] + layers[position::-1] if not layer.vertical), vertical)


def tracks_of(file: DefFile, layer: Layer, axis: int, corners: Points) -> tuple[Floats, float]:
    """The tracks that cross the axis, from the DEF or else from the LEF, and the usual distance between them."""
    found = []
    for first in file.statements("tracks"):
        words = file.text(np.arange(first, file.semicolon(np.array([first]))[0])).tolist()
        if len(words) > 7 and words[1].upper() == "XY"[axis] and layer.name in words[7:]:
            start, count, step = file.numbers(first + np.array([2, 4, 6]), "a number of TRACKS")
            found.append((start + step * np.arange(min(count, _MOST_TRACKS))) / file.units)
    if not found:
        step = layer.pitch[axis] or 2 * layer.width or 1
        start = corners[:, axis].min() + (layer.offset[axis] if layer.offset else step / 2)
        found.append(start + step * np.arange(np.minimum(np.ptp(corners[:, axis]) / step, _MOST_TRACKS)))
    tracks = np.unique(np.rint(np.concatenate(found) * file.units)) / file.units
    return tracks, float(np.median(np.diff(tracks))) if len(tracks) > 1 else layer.pitch[axis]


def _half_size(file: DefFile, library: Library, layer: Layer, pitch: float) -> Points:
    """Half a pin's width and depth. It has the least area allowed, and reaches a track that runs across."""
    grid = max(library.grid, 1 / file.units)
    width = layer.width or pitch / 2
    size = width, max(layer.area / max(width, grid), 2 * pitch)
    return np.array([max(math.ceil(length / 2 / grid - 1e-6), 1) * grid for length in size])
