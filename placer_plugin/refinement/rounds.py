"""A round of annealing: which cells each tile has, its temperatures, and its dice.

A tile sees the cells outside it where they were when the round began. Tiles are therefore independent,
fit a core's cache, and give the same result on any number of threads.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.design import NONE, Design, Placement
from netlist_io.jit import body, f32, i64, u64
from placer_plugin.devices.cpu import Array, Device

_MOVES_PER_ROUND = 25  # for each cell
_MORE_ON_A_GPU = 1.5  # times the moves, as some are outbid there, and its tiles have more edge
_COLD = 0.2  # the last round's temperature, as a share of the first; that round cools to zero
NO_TILE = 2**62
_EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024).astype(np.float32)


@dataclass(frozen=True)
class Annealing:
    moves: int  # tries for each cell
    seed: int
    device: Device
    inflation: Floats | None = None  # a factor on each cell's area. No move makes a neighbourhood too full for that.
    bin_side: float = 6  # of such a neighbourhood, in mean cell sides
    warmth: float = 1.0  # a factor on the temperature
    progress: Callable[[float], None] = lambda share: None
    # Gives the design with the nets and weights that are to hold from that placement on. It is asked between rounds.
    reweigh: Callable[[Design, Placement], Design] | None = None


class Round(NamedTuple):
    windows: Integers  # (tiles, 4)
    order: Indices  # in which tiles are begun: the fullest first, so that no worker is left with a long one
    first: Indices  # (tiles + 1,) into `cells`
    cells: Array  # the design's index of each
    listed_at: Array  # for each of the design's cells, its place in `cells`, or NONE
    seeds: Integers  # (tiles,)
    temperatures: Floats  # one for each sweep over a tile's cells
    exponential: Floats  # quantiles of that distribution
    taken: Array  # (1,) counts the tiles that workers have begun


def cooling(how: Annealing, heat: float) -> list[Floats]:
    """For each round, the temperature of each of a cell's tries."""
    rounds = -(-how.moves // _MOVES_PER_ROUND)
    sweeps = int(how.moves // rounds * (_MORE_ON_A_GPU if how.device.is_gpu else 1))
    ends = pairwise([*heat * np.geomspace(1, _COLD, rounds), 0.0])
    return [np.linspace(hot, cold, sweeps + 1)[1:].astype(np.float32) for hot, cold in ends]


def plan_round(
    device: Device,
    cells: Array,
    code: Array,
    windows_of: Callable[[Integers], Integers],
    all_cells: int,
    temperatures: Floats,
    random: np.random.Generator,
) -> Round:
    """`code` names the tile of each of the `cells`, or is NO_TILE. They keep their order within it."""
    xp = device.xp
    order = xp.argsort(code, stable=True)
    code = code[order]
    first = np.append(0, device.fetch(xp.argwhere(code[1:] != code[:-1])) + 1)
    codes = device.fetch(code[device.put(first)])
    if codes[-1] == NO_TILE:
        codes = codes[:-1]
    else:
        first = np.append(first, len(code))
    listed = cells[order[: first[-1]]]
    index = device.zeros(all_cells, dtype=np.int32) + NONE
    index[listed] = xp.arange(len(listed), dtype=xp.int32, device=device.name)
    fullest = np.argsort(-np.diff(first), kind="stable")
    dice = random.integers(2**62, size=len(codes)), temperatures, _EXPONENTIAL
    return Round(windows_of(codes), fullest, first, listed, index, *dice, device.zeros(1, dtype=np.int64))


@body
def local_index(round_: Round, tile: int, cell: int) -> int:
    """The design's cell's number within the tile, or NONE."""
    index = round_.listed_at[cell]
    return index - round_.first[tile] if round_.first[tile] <= index < round_.first[tile + 1] else NONE


@body
def roll(round_: Round, state: int, temperature: float) -> tuple[int, int, float]:
    """The generator's next state, 32 random bits, and by how much the move may lengthen the wires."""
    state = state * u64(6364136223846793005) + u64(1442695040888963407)
    return state, i64(state >> u64(32)), f32(temperature * round_.exponential[state >> u64(54)])
