"""Packing blocks against walls and each other, by annealing.

A block only ever goes where it is flush with another or with a wall, so alike ones form arrays. The cost is wire, plus
a toll on the area that blocks cover, less the length of their contacts. More contact is a shorter outline of the room
that is left, and so fewer notches and pockets.
"""

# ruff: noqa: NPY002  (Kernels draw from the generator that numba keeps for each thread.)

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices, Integers, Mask, Points
from netlist_io.design import FIRST_SIDEWAYS, TOLERANCE
from netlist_io.jit import kernel, routine
from placer_plugin.legalize.macro_nets import MacroNets, length_at, put

_UNLIKE_CONTACT = 0.6  # of that between neighbours in an array
_NEAR = 4 * TOLERANCE
_ABSENT = 1e18  # the place of a block that has none
_SWAPS, _TURNS, _SLIDES = np.cumsum([0.12, 0.02, 0.03])  # shares of the moves. The others are jumps, and mostly fail.


class Blocks(NamedTuple):
    size: Points  # upright, with the room that each needs around it
    kind: Indices  # Alike ones have the same.
    turns: Mask  # (blocks, orientations): those that it may have
    hindered_by: Mask  # (blocks, walls)


class Ground(NamedTuple):
    core: Boxes
    walls: Boxes  # and obstacles. They close the core.
    toll: Floats  # on a grid over the core: the sum of the tolls below and to the left of each point
    contact: float  # the wire that a unit of contact within an array is worth
    stride: float = 0.0  # Unless it is 0, blocks may also take steps of up to this, and so stand alone.


class Layout(NamedTuple):
    boxes: Boxes  # the blocks', and then the walls
    orientation: Integers


@routine
def _toll_below(ground: Ground, x: float, y: float) -> float:
    rows, columns = ground.toll.shape
    across = (x - ground.core[0]) / (ground.core[2] - ground.core[0]) * (columns - 1)
    up = (y - ground.core[1]) / (ground.core[3] - ground.core[1]) * (rows - 1)
    column, row = min(max(int(across), 0), columns - 2), min(max(int(up), 0), rows - 2)
    across, up = across - column, up - row
    lower = ground.toll[row, column] * (1 - across) + ground.toll[row, column + 1] * across
    upper = ground.toll[row + 1, column] * (1 - across) + ground.toll[row + 1, column + 1] * across
    return lower * (1 - up) + upper * up


@routine
def _ground_cost(blocks: Blocks, ground: Ground, boxes: Boxes, block: int) -> float:
    """Infinite if it overlaps anything."""
    count = len(blocks.kind)
    left, bottom, right, top = boxes[block, 0], boxes[block, 1], boxes[block, 2], boxes[block, 3]
    if min(left - ground.core[0], bottom - ground.core[1], ground.core[2] - right, ground.core[3] - top) < -_NEAR:
        return np.inf
    contact = 0.0
    for other in range(len(boxes)):
        wide = min(right, boxes[other, 2]) - max(left, boxes[other, 0])
        tall = min(top, boxes[other, 3]) - max(bottom, boxes[other, 1])
        if min(wide, tall) < -_NEAR or other == block:
            continue
        if other >= count and not blocks.hindered_by[block, other - count]:
            continue
        if min(wide, tall) > _NEAR:
            return np.inf
        if other >= count:
            contact += max(wide, tall)
        else:
            along = int(tall > wide)
            offset = abs(boxes[block, along] - boxes[other, along]) + abs(
                boxes[block, along + 2] - boxes[other, along + 2]
            )
            in_array = offset < _NEAR and blocks.kind[block] == blocks.kind[other]
            contact += max(wide, tall) * (1 if in_array else _UNLIKE_CONTACT)
    toll = _toll_below(ground, right, top) - _toll_below(ground, left, top)
    toll -= _toll_below(ground, right, bottom) - _toll_below(ground, left, bottom)
    return toll - ground.contact * contact


@routine
def _set(blocks: Blocks, boxes: Boxes, block: int, x: float, y: float, orientation: int) -> None:
    sideways = int(orientation >= FIRST_SIDEWAYS)
    boxes[block, 0] = x
    boxes[block, 1] = y
    boxes[block, 2] = x + blocks.size[block, sideways]
    boxes[block, 3] = y + blocks.size[block, 1 - sideways]


@routine
def _move_pins(nets: MacroNets, boxes: Boxes, block: int, orientation: int) -> None:
    put(nets, block, (boxes[block, 0] + boxes[block, 2]) / 2, (boxes[block, 1] + boxes[block, 3]) / 2, orientation)


@routine
def _wire_change(nets: MacroNets, boxes: Boxes, block: int, orientation: int) -> float:
    """Its pins follow its box."""
    before = length_at(nets, block)
    _move_pins(nets, boxes, block, orientation)
    return length_at(nets, block) - before


@routine
def _any_turn(blocks: Blocks, block: int) -> int:
    while True:
        orientation = np.random.randint(8)
        if blocks.turns[block, orientation]:
            return orientation


@routine
def _slide(blocks: Blocks, ground: Ground, boxes: Boxes, block: int, axis: int) -> None:
    """One way or the other, until it touches something."""
    count = len(blocks.kind)
    way = 2 * np.random.randint(2) - 1
    room = ground.core[axis + 2] - ground.core[axis]
    for other in range(len(boxes)):
        beside = min(boxes[block, 3 - axis], boxes[other, 3 - axis]) - max(
            boxes[block, 1 - axis], boxes[other, 1 - axis]
        )
        gap = way * (boxes[other, axis + 1 - way] - boxes[block, axis + 1 + way])
        if beside > _NEAR and gap > -_NEAR and (other < count or blocks.hindered_by[block, other - count]):
            room = min(room, gap)
    boxes[block, axis] += way * room
    boxes[block, axis + 2] += way * room


@routine
def _jump(blocks: Blocks, ground: Ground, boxes: Boxes, block: int, orientation: int) -> None:
    """To a side of some block or wall, a whole number of its own lengths from that side's end."""
    count = len(blocks.kind)
    anchor = np.random.randint(count) if np.random.random() < 0.7 else np.random.randint(count, len(boxes))
    _set(blocks, boxes, block, 0.0, 0.0, orientation)
    along = np.random.randint(2)
    length, depth = boxes[block, along + 2], boxes[block, 3 - along]
    across = boxes[anchor, 3 - along] if np.random.randint(2) else boxes[anchor, 1 - along] - depth
    steps = np.random.randint(max(int((boxes[anchor, along + 2] - boxes[anchor, along]) / length + 1e-9), 1))
    at = (
        boxes[anchor, along] + steps * length
        if np.random.randint(2)
        else boxes[anchor, along + 2] - (steps + 1) * length
    )
    if count <= anchor < count + 4 and np.random.randint(2):  # From the core's sides, that grid reaches inwards.
        inwards = depth * np.random.randint(max(int((ground.core[3 - along] - ground.core[1 - along]) / depth), 1))
        across += inwards if anchor < count + 2 else -inwards
    _set(blocks, boxes, block, across if along else at, at if along else across, orientation)
    if np.random.random() < 0.2:
        _slide(blocks, ground, boxes, block, along)


@kernel
def _build(
    blocks: Blocks, ground: Ground, nets: MacroNets, layout: Layout, order: Indices, wire: float, seed: int
) -> bool:
    np.random.seed(seed)
    boxes = layout.boxes
    for block in order:
        best, best_x, best_y = np.inf, 0.0, 0.0
        enough = 40 * min(len(boxes), 200) + 2000
        for attempt in range(10 * enough):
            if attempt >= enough and best < np.inf:
                break
            orientation = _any_turn(blocks, block)
            _jump(blocks, ground, boxes, block, orientation)
            cost = _ground_cost(blocks, ground, boxes, block)
            if cost < np.inf:
                _move_pins(nets, boxes, block, orientation)
                cost += wire * length_at(nets, block)
                if cost < best:
                    best, best_x, best_y = cost, boxes[block, 0], boxes[block, 1]
                    layout.orientation[block] = orientation
        if best == np.inf:
            return False
        _set(blocks, boxes, block, best_x, best_y, layout.orientation[block])
        _move_pins(nets, boxes, block, layout.orientation[block])
    return True


@routine
def _try_move(
    blocks: Blocks, ground: Ground, nets: MacroNets, layout: Layout, block: int, move: float, limit: float
) -> None:
    """It is kept if the cost rises by less than `limit`."""
    boxes = layout.boxes
    x, y, old = boxes[block, 0], boxes[block, 1], layout.orientation[block]
    orientation = old
    if move < _TURNS:
        orientation = _any_turn(blocks, block)
        _set(blocks, boxes, block, x, y, orientation)
    elif move < _SLIDES:
        _slide(blocks, ground, boxes, block, np.random.randint(2))
    elif ground.stride and move < 0.7:
        reach = ground.stride * np.random.random() ** 2
        _set(blocks, boxes, block, x + reach * np.random.uniform(-1, 1), y + reach * np.random.uniform(-1, 1), old)
    else:
        orientation = _any_turn(blocks, block)
        _jump(blocks, ground, boxes, block, orientation)
    change = _ground_cost(blocks, ground, boxes, block)
    new_x, new_y = boxes[block, 0], boxes[block, 1]
    _set(blocks, boxes, block, x, y, old)
    if change == np.inf:
        return
    change -= _ground_cost(blocks, ground, boxes, block)
    _set(blocks, boxes, block, new_x, new_y, orientation)
    if change + _wire_change(nets, boxes, block, orientation) < limit:
        layout.orientation[block] = orientation
    else:
        _set(blocks, boxes, block, x, y, old)
        _move_pins(nets, boxes, block, old)


@routine
def _take_place(blocks: Blocks, boxes: Boxes, block: int, orientation: int, place: tuple[float, ...]) -> None:
    """At any corner of another's box."""
    _set(blocks, boxes, block, 0.0, 0.0, orientation)
    x = place[0] if np.random.randint(2) else place[2] - boxes[block, 2]
    y = place[1] if np.random.randint(2) else place[3] - boxes[block, 3]
    _set(blocks, boxes, block, x, y, orientation)


@routine
def _cost_of_pair(blocks: Blocks, ground: Ground, boxes: Boxes, a: int, b: int) -> float:
    """Their contact with each other counts once."""
    cost = _ground_cost(blocks, ground, boxes, b)
    left, right = boxes[b, 0], boxes[b, 2]
    boxes[b, 0] = boxes[b, 2] = _ABSENT
    cost += _ground_cost(blocks, ground, boxes, a)
    boxes[b, 0], boxes[b, 2] = left, right
    return cost


@routine
def _try_swap(blocks: Blocks, ground: Ground, nets: MacroNets, layout: Layout, a: int, b: int, limit: float) -> None:
    boxes = layout.boxes
    place_a, place_b = (
        (boxes[a, 0], boxes[a, 1], boxes[a, 2], boxes[a, 3]),
        (boxes[b, 0], boxes[b, 1], boxes[b, 2], boxes[b, 3]),
    )
    old_a, old_b = layout.orientation[a], layout.orientation[b]
    alike = blocks.kind[a] == blocks.kind[b]
    new_a, new_b = (old_b, old_a) if alike else (_any_turn(blocks, a), _any_turn(blocks, b))
    change = 0.0 if alike else -_cost_of_pair(blocks, ground, boxes, a, b)
    _take_place(blocks, boxes, a, new_a, place_b)
    _take_place(blocks, boxes, b, new_b, place_a)
    change += 0.0 if alike else _cost_of_pair(blocks, ground, boxes, a, b)
    fits = change < np.inf
    if fits and change + _wire_change(nets, boxes, a, new_a) + _wire_change(nets, boxes, b, new_b) < limit:
        layout.orientation[a], layout.orientation[b] = new_a, new_b
        return
    _set(blocks, boxes, a, place_a[0], place_a[1], old_a)
    _set(blocks, boxes, b, place_b[0], place_b[1], old_b)
    if fits:
        _move_pins(nets, boxes, a, old_a)
        _move_pins(nets, boxes, b, old_b)


@kernel
def _anneal(
    blocks: Blocks, ground: Ground, nets: MacroNets, layout: Layout, heats: Floats, moves: int, seed: int
) -> None:
    np.random.seed(seed)
    count = len(blocks.kind)
    for block in range(count):
        _move_pins(nets, layout.boxes, block, layout.orientation[block])
    for heat in heats:
        for _ in range(moves):
            block, other = np.random.randint(count), np.random.randint(count)
            limit = -heat * np.log(1 - np.random.random())
            move = np.random.random()
            if move >= _SWAPS:
                _try_move(blocks, ground, nets, layout, block, move, limit)
            elif other != block:
                _try_swap(blocks, ground, nets, layout, block, other, limit)


def summed(toll: Floats, core: Boxes) -> Floats:
    """`Ground.toll`, from the toll on a unit of area in each bin."""
    return np.pad(toll.cumsum(0).cumsum(1) * np.prod(core[2:] - core[:2]) / toll.size, ((1, 0), (1, 0)))


def packed(blocks: Blocks, ground: Ground, nets: MacroNets, random: np.random.Generator) -> Layout | None:
    """Each block, the largest first, takes its best place. If they do not fit so, wire counts for less."""
    count = len(blocks.kind)
    for wire in (1, 0.2, 0.0, 0.0, 0.0):
        layout = Layout(np.vstack([np.full((count, 4), _ABSENT), ground.walls]), np.zeros(count, np.int64))
        order = np.lexsort((random.random(count), blocks.kind, -blocks.size.prod(1), -blocks.hindered_by.sum(1)))
        if _build(blocks, ground, nets, layout, order, float(wire), random.integers(2**31)):
            return layout
    return None


def anneal(
    blocks: Blocks,
    ground: Ground,
    nets: MacroNets,
    layout: Layout,
    heats: Floats,
    moves: int,
    random: np.random.Generator,
) -> None:
    """In place, with so many `moves` at each heat."""
    _anneal(blocks, ground, nets, layout, heats, moves, random.integers(2**31))
