"""Where only wire counts: a search for the arrangement of the large macros, just before they are pinned.

The loop cannot get one past another, so their order around the logic is luck. Here they are annealed while the other
cells stay, and those press them outwards as a blurred heap.
"""

import numpy as np

from netlist_io.arrays import Floats, Indices, Points
from netlist_io.design import Design
from netlist_io.geometry import coverage
from placer_plugin.legalize import packing
from placer_plugin.legalize.macro_nets import macro_nets
from placer_plugin.legalize.walls import walls_of
from placer_plugin.scoring import net_boxes

_GRID = 48
_BLUR = 0.06  # of the core
_PRESSURE = 3.5  # over the wires' pull. It is above 1 as the heap has yet to spread.
_HEAT = 0.3  # times the wires' pull on a mean macro, and its side
_HEATS = 24
_MOVES = 200  # for each macro, at each heat
_MOST_WORK = 3e7  # pins and boxes visited, roughly


def rearranged(design: Design, xy: Points, legal: Points, macros: Indices) -> Points:
    """`legal` with better corners for those macros, which do not overlap but may be off the sites.

    `xy` is the corners as the loop has them.
    """
    core = design.core
    size = design.size[macros]
    nets = macro_nets(design, design.placed(xy), macros)
    toll = _pressure(design, xy, macros) * _PRESSURE * nets.pull.sum()
    walls, hindered_by = walls_of(design, macros, np.zeros((0, 4)))
    upright = np.tile(np.arange(8) == 0, (len(macros), 1))
    blocks = packing.Blocks(size, np.arange(len(macros)), upright, hindered_by)
    side = np.sqrt(size.prod(1)).mean()
    ground = packing.Ground(core, walls, packing.summed(toll, core), 0.0, side / 2)
    boxes = np.vstack([np.hstack([legal[macros], legal[macros] + size]), walls])
    heats = _HEAT * nets.pull.mean() * side * np.geomspace(1, 0.003, _HEATS)
    moves = min(_MOVES * len(macros), int(_MOST_WORK / _HEATS / (len(boxes) + len(nets.pin) / len(macros))))
    packing.anneal(
        blocks,
        ground,
        nets,
        packing.Layout(boxes, np.zeros(len(macros), np.int64)),
        heats,
        moves,
        np.random.default_rng(0),
    )

    def cost(corners: Points) -> float:
        moved = xy.copy()
        moved[macros] = corners
        spans = net_boxes(design, design.placed(moved)) @ np.array([-1, -1, 1, 1])
        covered = coverage(np.hstack([corners, corners + size]), core, np.array(toll.shape))
        return float(spans @ design.relative_net_weight + (covered * toll).mean() * np.prod(core[2:] - core[:2]))

    found = legal.copy()
    found[macros] = min(legal[macros], boxes[: len(macros), :2], key=cost)  # A tight packing may not be found again.
    return found


def _pressure(design: Design, xy: Points, macros: Indices) -> Floats:
    """On a grid: the other cells' density, blurred, and scaled to push on those macros with a force of 1 in all."""
    bins = np.array([_GRID, _GRID])
    boxes = design.boxes(design.placed(xy))
    others = ~design.fixed
    others[macros] = False
    middles = (np.arange(_GRID) + 0.5) / _GRID
    blur = np.exp(-0.5 * ((middles[:, None] - middles) / _BLUR) ** 2)
    blur /= blur.sum(1, keepdims=True)
    density = blur @ coverage(boxes[others], design.core, bins) @ blur.T
    pitch = (design.core[2:] - design.core[:2]) / _GRID
    push = (coverage(boxes[macros], design.core, bins) * np.hypot(*np.gradient(density, *pitch[::-1]))).sum()
    return density / max(push * pitch.prod(), 1e-9)
