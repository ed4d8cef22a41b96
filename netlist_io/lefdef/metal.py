"""The tracks of a DEF, and what its wires, blockages and masters take of them."""

import math

import numpy as np

from netlist_io.arrays import Boxes, Floats, Points
from netlist_io.layers import Layer
from netlist_io.lefdef import areas
from netlist_io.lefdef.boundary import tracks_of
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Box, Library, Master
from netlist_io.lefdef.wires import Wires
from netlist_io.metal import Metal, Shapes, Tracks

_SHARE = 0.75  # OpenROAD-flow-scripts leaves 0.75 or 0.8 on most layers of the open kits.
_SIGNAL_LAYERS = 6  # Those above are mostly for power and pads.
_TRACKS_PER_GCELL = 15  # as in OpenROAD


def read_metal(file: DefFile, library: Library, masters: list[Master], wires: Wires, core: Boxes) -> Metal | None:
    """There is none if the library is made up, or if its layers all run one way."""
    layers = library.routing_layers
    lowest = int(len(layers) > 2)  # The first layer is for the cells' own wiring.
    signal = range(lowest, min(lowest + _SIGNAL_LAYERS, len(layers)))
    if not library.paths or len({layers[k].vertical for k in signal}) < 2:
        return None
    corners = areas.read_die(file)
    corners = corners if len(corners) else core.reshape(2, 2)
    tracks = tuple(_tracks(file, layer, corners, k in signal) for k, layer in enumerate(layers))
    pitch = np.median([each.pitch for each in tracks[lowest : lowest + 3]]) * file.units
    gcell = _TRACKS_PER_GCELL * max(round(pitch) // 2 * 2, 1) / file.units
    blockages = [areas.routing_blockages(file, layer.name) for layer in layers]
    levels = np.repeat(np.arange(len(layers)), list(map(len, blockages)))
    fixed = Shapes(np.vstack([wires.boxes, *blockages]), np.append(wires.level, levels))
    level_of = {layer.name: k for k, layer in enumerate(layers)}
    rows = [
        (k, level_of[layer], *box, master.width, master.height)
        for k, master in enumerate(masters)
        for layer, box in _in_the_way(master)
        if layer in level_of and master.width
    ]
    table: Floats = np.reshape(rows, (-1, 8))
    master, level = table[:, :2].astype(np.int32).T
    of_masters = Shapes(table[:, 2:6] / np.tile(table[:, 6:], 2) - 0.5, level)
    return Metal(tracks, np.append(corners.min(0), corners.max(0)), (gcell, gcell), fixed, 0, of_masters, master)


def _tracks(file: DefFile, layer: Layer, corners: Points, used: bool) -> Tracks:
    at, usual = tracks_of(file, layer, int(not layer.vertical), corners)
    if len(at) < 2:
        return Tracks(layer.name, layer.vertical, at.sum(), usual or 1 / file.units, len(at), _SHARE, used)
    pitch = math.ceil(np.ptp(at) * file.units / (len(at) - 1) - 0.01) / file.units
    return Tracks(layer.name, layer.vertical, at[0], pitch, len(at), _SHARE, used)


def _in_the_way(master: Master) -> list[tuple[str, Box]]:
    """A standard cell's supply pins lie on the rails, which stay where they are."""
    pins = [pin for pin in master.pins.values() if not pin.supply or master.kind[0] != "CORE"]
    return [shape for pin in (*pins, master.obstructions) for shape in zip(pin.shape_layers, pin.shapes, strict=True)]
