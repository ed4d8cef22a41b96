"""How a GPU's team anneals one tile: in turns, in each of which many cells try a move at once.

First each of them prices its move. If that looks good, it bids for every net, site and bin that the move would
touch. Then those that won all their bids make their moves, which cannot meet. Who wins depends only on the dice.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from netlist_io.arrays import Indices, Integers
from netlist_io.jit import body, i64, u64
from placer_plugin.devices import team
from placer_plugin.refinement.nets import TileNets
from placer_plugin.refinement.rounds import Round, roll

# A ticket holds the turn, a random rank and the cell, from its top bits down. The highest wins.
_CELL_BITS = 24
_RANK_BITS = 16
_CELL_MASK = 2**_CELL_BITS - 1
_RANK_MASK = 2**_RANK_BITS - 1
_TURN_SHIFT = _CELL_BITS + _RANK_BITS


class Bids(NamedTuple):
    fewest_turns: int  # in a sweep. With fewer, more moves are lost to each other.
    # The best ticket so far for each:
    nets: Integers
    places: Integers
    bins: Integers
    # For each cell:
    plan: Indices  # what it bid for, or 0 if for nothing
    outbid: Indices  # the last turn in which it was


class Bidder(NamedTuple):
    bids: Bids
    ticket: int


def room_for_bids(fewest_turns: int, cells: int, nets: int, places: int, bins: int, empty: Callable[..., Any]) -> Bids:
    ticket = np.int64
    index = np.int32
    return Bids(
        fewest_turns,
        empty(ticket, nets),
        empty(ticket, places),
        empty(ticket, bins),
        empty(index, cells),
        empty(index, cells),
    )


@body
def fresh_bids(space: Bids, k: int) -> Bids:
    """Worker `k`'s part of the space, cleared."""
    bids = Bids(space.fewest_turns, space.nets[k], space.places[k], space.bins[k], space.plan[k], space.outbid[k])
    for tickets in (bids.nets, bids.places, bids.bins):
        for index in team.share(0, len(tickets)):
            tickets[index] = -1
    for cell in team.share(0, len(bids.outbid)):
        bids.outbid[cell] = -1
    team.wait()
    return bids


@body
def turns_in_sweep(bids: Bids, cells: int) -> int:
    return max(bids.fewest_turns, (cells + team.WORKER - 1) // team.WORKER)


@body
def movers(turn: int, turns: int, cells: int) -> range:
    """This member's cells in a turn. Neighbours have different turns."""
    return range(turn % turns + turns * team.member(), cells, turns * team.size())


@body
def draw(round_: Round, tile: int, turn: int, turns: int, cell: int) -> tuple[int, int, float]:
    """A cell's ticket, dice and allowance in a turn. They are a hash, so no cell waits for another's roll."""
    state = u64(round_.seeds[tile]) + u64(turn << _CELL_BITS | cell) * u64(0x9E3779B97F4A7C15)
    state = (state ^ state >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    state, dice, allowance = roll(round_, state ^ state >> u64(27), round_.temperatures[turn // turns])
    rank = i64(state >> u64(_RANK_BITS) & u64(_RANK_MASK))
    return turn << _TURN_SHIFT | rank << _CELL_BITS | cell, dice, allowance


@body
def bid(bidder: Bidder, tickets: Integers, index: int) -> None:
    """Of two bids for one thing, the later to arrive marks the lower as outbid."""
    rival = team.raise_to(tickets, index, bidder.ticket)
    turn = bidder.ticket >> _TURN_SHIFT
    if rival >> _TURN_SHIFT == turn and rival != bidder.ticket:
        bidder.bids.outbid[u64(min(rival, bidder.ticket) & _CELL_MASK)] = turn


@body
def bid_for_nets(bidder: Bidder, nets: TileNets, cell: int) -> None:
    for link in range(nets.link_start[u64(cell)], nets.link_start[u64(cell + 1)]):
        bid(bidder, bidder.bids.nets, nets.links[link, 0])


@body
def has_won(bids: Bids, turn: int, cell: int) -> bool:
    return bids.plan[cell] != 0 and bids.outbid[cell] != turn
