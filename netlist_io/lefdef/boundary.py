"""Where an IO pin can go: on a routing track at the die's edge, clear of other pins, wires and macros."""

import math
from dataclasses import dataclass, replace

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Names, Points
from netlist_io.design import NONE
from netlist_io.errors import InputError
from netlist_io.geometry import overlaps
from netlist_io.layers import Layer
from netlist_io.lefdef.areas import read_die, routing_blockages
from netlist_io.lefdef.contents import Ports
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library
from netlist_io.lefdef.pin_kinds import Kind, kinds_of, runs_of
from netlist_io.lefdef.pin_rules import PinRules
from netlist_io.lefdef.wires import Wires
from netlist_io.slots import PinSlots

_MOST_TRACKS = 2**22  # on one layer


@dataclass(frozen=True)
class PinShapes:
    """The rectangle of a pin on each slot."""

    half: Points  # (slots, 2) half its size
    layer: Names  # its name


@dataclass(frozen=True)
class _Tracks:
    """The free ones of one layer on one edge, in order around the die."""

    xy: Points  # on the edge
    inwards: Floats
    number: Indices
    rank: Indices  # among the layer's tracks, free or not
    pitch: float
    half: Points  # of a pin that has no shape of its own


class Boundary:
    def __init__(
        self, file: DefFile, library: Library, core: Boxes, ports: Ports, wires: Wires, solid: Boxes, rules: PinRules
    ) -> None:
        """`solid` is the boxes of the fixed macros."""
        self._file = file
        self._library = library
        self._ports = ports
        self._wires = wires
        self._solid = solid
        self._rules = rules
        self._corners = outline(file, core)

    def find_slots(self, loose: Indices, records: Indices, port_names: Names) -> tuple[PinSlots, PinShapes]:
        """For those of the design's ports, which have those records or NONE: their slots, and the shapes on these.

        They get every other track, or every track if that is what it takes.
        """
        kinds, wanted = kinds_of(self._file, self._library, self._ports, self._rules, loose, records, port_names)
        runs = runs_of(self._rules, loose, port_names)
        edges = self._free_tracks(kinds)
        for stride in (2, 1):
            slots, shapes = self._slots(kinds, edges, stride)
            slots = replace(
                slots, wanted=wanted, runs=runs, across=_across(slots, shapes, self._corners) if runs else slots.across
            )
            first, crowded = _first_seats(slots)
            if crowded == NONE:
                return replace(slots, first=first), shapes
        kind = kinds[wanted[crowded]]
        usable = [kind.layers[kind.interval.side % 2]] if kind.interval else kind.layers
        layers = " and ".join(layer.name for layer in usable if layer)
        layers = layers or "the layer asked for, which runs the other way,"
        where = f"{kind.interval}" if kind.interval else "the die's edge"
        cause = f"{where} has too few free tracks on {layers} for {(wanted == wanted[crowded]).sum()} unplaced pins"
        if origin := self._rules.origin.get(loose[crowded]):
            raise InputError(
                f"{cause}, such as {port_names[loose[crowded]]!r}; ask less of them, or enlarge the die", *origin
            )
        raise self._file.error(f"{cause}; enlarge the die, or place the pins", self._file.start_of_sections(("pins",)))

    def _free_tracks(self, kinds: list[Kind]) -> list[dict[str, _Tracks]]:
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

    def _on_edge(self, start: Floats, end: Floats, layer: Layer, users: list[Kind], first_number: int) -> _Tracks:
        file = self._file
        along = int(abs(end - start).argmax())
        tracks, pitch = tracks_of(file, layer, along, self._corners)
        plain = _half_size(file, self._library, layer, pitch)
        largest = np.max([plain if kind.half is None else np.array(kind.half) for kind in users], 0)
        # A pin that is wider than a wire leaves its neighbours as much space as a wire does.
        step = 1 + math.ceil(max(2 * (largest[0] - plain[0]), 0) / max(pitch, 1 / file.units) - 1e-6)
        tracks = tracks[::step]
        half = largest[:: 1 - 2 * along]
        forward = end[along] > start[along]
        inwards = np.zeros(2)
        inwards[1 - along] = 1 if forward != along else -1  # The die lies to the left of its edges.
        rank = np.arange(len(tracks))[:: 1 if forward else -1]
        xy = np.tile(start, (len(tracks), 1))
        xy[:, along] = tracks[rank]
        low, high = sorted([start[along], end[along]])
        clearance = max(2 * half.max() + pitch, self._rules.corner)
        free = (xy[:, along] > low + clearance) & (xy[:, along] < high - clearance)
        for interval in self._rules.excluded:
            free &= ~interval.holds(_side(inwards), xy)
        centre = xy + inwards * half
        reach = half + pitch / 2
        blocked, _ = overlaps(np.hstack([centre - reach, centre + reach]), self._taken(layer, pitch), most=1)
        free[blocked] = False
        return _Tracks(xy[free], inwards, first_number + np.arange(free.sum()), rank[free], step * pitch, plain)

    def _taken(self, layer: Layer, pitch: float) -> Floats:
        ports = self._ports
        wires = self._wires
        placed = ~np.isnan(ports.xy[:, 0])
        reach = np.maximum((ports.rectangle[placed, 2:] - ports.rectangle[placed, :2]).min(1, keepdims=True) / 2, pitch)
        pins = np.hstack([ports.xy[placed] - reach, ports.xy[placed] + reach])
        on_layer = wires.level == self._library.routing_layers.index(layer)
        return np.vstack([pins, self._solid, wires.boxes[on_layer], routing_blockages(self._file, layer.name)])

    def _slots(self, kinds: list[Kind], edges: list[dict[str, _Tracks]], stride: int) -> tuple[PinSlots, PinShapes]:
        parts = []
        for number, kind in enumerate(kinds):
            for edge, (start, end) in enumerate(zip(self._corners, np.roll(self._corners, -1, 0), strict=True)):
                along = int(abs(end - start).argmax())
                if layer := kind.layers[along]:
                    tracks = edges[edge][layer.name]
                    half = np.array(kind.half or tracks.half)[:: 1 - 2 * along]
                    used = tracks.rank % self._stride(tracks.pitch, stride) == 0
                    if kind.interval:
                        used &= kind.interval.holds(_side(tracks.inwards), tracks.xy)
                    xy = tracks.xy[used] + tracks.inwards * half
                    count = used.sum()
                    shape = np.tile(half, (count, 1)), np.full(count, layer.name, object)
                    parts.append((xy, np.full(count, number), tracks.number[used], np.full(count, edge), *shape))
        xy, kind_of_slot, track, on_edge, half, layer_names = map(np.concatenate, zip(*parts, strict=True))
        confined = frozenset(number for number, kind in enumerate(kinds) if kind.interval)
        return PinSlots(xy, kind_of_slot, track, on_edge, confined=confined), PinShapes(half, layer_names)

    def _stride(self, pitch: float, usual: int) -> int:
        if self._rules.distance is None:
            return usual
        return max(math.ceil(self._rules.distance / (1 if self._rules.distance_in_tracks else pitch) - 1e-6), 1)


def outline(file: DefFile, core: Boxes) -> Points:
    """The die's corners, anticlockwise."""
    die = read_die(file)
    return die if len(die) else core[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def _side(inwards: Floats) -> int:
    """Among `SIDES`."""
    return [(0, 1), (-1, 0), (0, -1), (1, 0)].index(tuple(inwards))


def nearest_sides(corners: Points, xy: Points) -> Indices:
    """Among `SIDES`, that of the edge that each point is nearest to."""
    ends = np.roll(corners, -1, 0)
    low, high = np.minimum(corners, ends), np.maximum(corners, ends)
    edge = np.nan_to_num(abs(xy[:, None].clip(low, high) - xy[:, None]).sum(2)).argmin(1)
    way = ends - corners
    return np.where(abs(way[:, 0]) > abs(way[:, 1]), 2 * (way[:, 0] < 0), 1 + 2 * (way[:, 1] < 0))[edge]


def _across(slots: PinSlots, shapes: PinShapes, corners: Points) -> Indices:
    """For each slot, one like it on the same track of another edge."""
    across = np.full(len(slots.xy), NONE)
    along = abs(np.roll(corners, -1, 0) - corners).argmax(1)[slots.edge]
    keys = zip(shapes.layer, along, *shapes.half.T, slots.xy[np.arange(len(along)), along].round(6), strict=True)
    alike: dict[tuple[object, ...], list[int]] = {}
    for slot, key in enumerate(keys):
        alike.setdefault(key, []).append(slot)
    for members in alike.values():
        for slot in members:
            across[slot] = next((other for other in members if slots.edge[other] != slots.edge[slot]), NONE)
    return across


def _first_seats(slots: PinSlots) -> tuple[Indices, int]:
    """A slot for each pin; and the first pin that finds none, or NONE. Each keeps off the tracks that others need."""
    chosen = np.full(len(slots.wanted), NONE)

    def need(kind: int) -> Floats:
        """For each slot, how badly pins of other kinds that have no slot yet are confined to its track."""
        waiting = np.bincount(slots.wanted[chosen == NONE], minlength=slots.wanted.max() + 1)
        share = waiting[slots.kind] / np.bincount(slots.kind)[slots.kind]
        return np.bincount(slots.track, share * np.isin(slots.kind, list(slots.confined - {kind})))[slots.track].astype(
            float
        )

    for run in slots.runs:
        if not len(windows := slots.windows(run, chosen)):
            return chosen, run.pins[0]
        total = np.append(0, need(slots.wanted[run.pins[0]]).cumsum())
        slots.seat(run, windows[(total[windows + len(run.pins)] - total[windows]).round(9).argmin()], chosen)
    for kind in np.unique(slots.wanted[chosen == NONE]):
        pins = np.flatnonzero((slots.wanted == kind) & (chosen == NONE))
        ring = slots.ring(kind, chosen)
        if len(ring) < len(pins):
            return chosen, pins[0]
        needed = need(kind)[ring]
        last = np.sort(needed)[len(pins) - 1]
        better, equal = ring[needed < last], ring[needed == last]
        rest = len(pins) - len(better)
        chosen[pins] = np.append(better, equal[np.arange(rest) * len(equal) // rest])
    return chosen, NONE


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
