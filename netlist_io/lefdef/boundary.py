"""Where an IO pin can go: on a routing track at the die's edge, clear of other pins, wires and macros."""

import math
from dataclasses import dataclass

import numpy as np

from netlist_io.design import Array
from netlist_io.geometry import overlaps
from netlist_io.lefdef.areas import read_die, routing_blockages
from netlist_io.lefdef.contents import wire_boxes
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Layer, Library

_MOST_TRACKS = 2**22  # on one layer


@dataclass(frozen=True)
class Slots:
    """In order around the die."""

    xy: Array  # the centre of the pin's rectangle
    half: Array  # (slots, 2) half its size
    layer: Array  # its name


def find_slots(file: DefFile, library: Library, core: Array, placed_pins: Array, solid: Array, needed: int) -> Slots:
    """Every other track, or every track if that is what it takes."""
    corners = read_die(file) if len(file.statements("diearea")) else core[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    layers, edges = _pin_layers(library), []
    for start, end in zip(corners, np.roll(corners, -1, 0), strict=True):
        along = int(abs(end - start).argmax())
        layer = layers[along]
        tracks, pitch = _tracks(file, layer, along, corners)
        half = _half_size(file, library, layer, pitch)[:: 1 - 2 * along]
        low, high = sorted([start[along], end[along]])
        forward = end[along] > start[along]
        xy = np.tile(start, (len(tracks), 1))
        xy[:, along] = tracks if forward else tracks[::-1]
        xy[:, 1 - along] += half[1 - along] * (1 if forward != along else -1)  # The die lies to the left of its edges.
        clearance = 2 * half.max() + pitch
        xy = xy[(xy[:, along] > low + clearance) & (xy[:, along] < high - clearance)]
        taken = np.vstack([np.tile(placed_pins, 2) + np.array([-1, -1, 1, 1]) * pitch, solid])
        taken = np.vstack([taken, wire_boxes(file, layer.name), routing_blockages(file, layer.name)])
        xy = np.delete(xy, overlaps(np.hstack([xy - half - pitch / 2, xy + half + pitch / 2]), taken, most=1)[0], 0)
        edges.append((xy, np.tile(half, (len(xy), 1)), np.full(len(xy), layer.name, object)))
    slots = [np.concatenate(part) for part in zip(*edges, strict=True)]
    if len(slots[0]) < needed:
        cause = f"the die's edge has {len(slots[0])} free tracks for {needed} unplaced pins"
        raise file.error(f"{cause}; enlarge the die, or place the pins", file.start_of_sections(("pins",)))
    return Slots(*(part[:: 2 if len(part) >= 2 * needed else 1] for part in slots))


def _pin_layers(library: Library) -> tuple[Layer, Layer]:
    """For horizontal edges the lowest vertical layer above the cells' own; for the others the next horizontal one."""
    layers = library.routing_layers
    vertical = next((layer for layer in layers[1:] if layer.vertical), layers[-1])
    position = layers.index(vertical)
    return vertical, next((layer for layer in layers[position:] + layers[position::-1] if not layer.vertical), vertical)


def _tracks(file: DefFile, layer: Layer, axis: int, corners: Array) -> tuple[Array, float]:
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
        found.append(start + step * np.arange(min(np.ptp(corners[:, axis]) / step, _MOST_TRACKS)))
    tracks = np.unique(np.rint(np.concatenate(found) * file.units)) / file.units
    return tracks, float(np.median(np.diff(tracks))) if len(tracks) > 1 else layer.pitch[axis]


def _half_size(file: DefFile, library: Library, layer: Layer, pitch: float) -> Array:
    """Half a pin's width and depth. It has the least area allowed, and reaches a track that runs across."""
    grid, width = max(library.grid, 1 / file.units), layer.width or pitch / 2
    size = width, max(layer.area / max(width, grid), 2 * pitch)
    return np.array([max(math.ceil(length / 2 / grid - 1e-6), 1) * grid for length in size])
