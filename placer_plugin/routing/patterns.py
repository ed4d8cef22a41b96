"""Routing two-pin connections by patterns, under costs that they negotiate (McMurchie and Ebeling's PathFinder).

A pattern has three straight runs, any of which may be empty: along one axis to a `middle` line, across on that line,
and on along the first axis. That gives an L or a Z, and a detour if the line lies outside the connection's box.
"""

from typing import NamedTuple

import numpy as np

from netlist_io.arrays import Floats, Indices, Integers
from netlist_io.jit import body, f32, i64, kernel, u64

_BEND = f32(1)  # what a via costs, in gcells of wire
_WARY = f32(3)  # tracks. Costs begin to rise so far short of the supply.
_MOST_LINES = 24  # that a connection tries on each axis


class Edges(NamedTuple):
    """From each gcell to the right, row by row; and then upwards, column by column. So each run is contiguous."""

    columns: int
    rows: int
    excess: Floats  # demand less supply
    history: Floats  # the toll that each has earned by overflowing
    cost: Floats  # of one more wire


class Connections(NamedTuple):
    ends: Integers  # (connections, 2, 2): the gcell of each end
    axis: Indices  # of the first run
    middle: Indices


@body
def _cost(edges: Edges, edge: int, penalty: float) -> float:
    over = edges.excess[edge] + f32(1)
    nearness = min(max(over / _WARY + f32(1), f32(0)), f32(1))
    return f32(1) + edges.history[edge] + penalty * (f32(0.3) * nearness * nearness + min(max(over, f32(0)), f32(1)))


@body
def _run(edges: Edges, axis: int, line: int, a: int, b: int) -> range:
    """The edges from `a` to `b` along an axis."""
    first = edges.columns * edges.rows + line * edges.rows if axis else line * edges.columns
    return range(u64(first + min(a, b)), u64(first + max(a, b)))


@body
def _runs(edges: Edges, wires: Connections, k: int, axis: int, middle: int) -> tuple[range, range, range]:
    start, start_line = i64(wires.ends[k, 0, axis]), i64(wires.ends[k, 0, 1 - axis])
    end, end_line = i64(wires.ends[k, 1, axis]), i64(wires.ends[k, 1, 1 - axis])
    return (
        _run(edges, axis, start_line, start, middle),
        _run(edges, 1 - axis, middle, start_line, end_line),
        _run(edges, axis, end_line, middle, end),
    )


@body
def _lay(edges: Edges, wires: Connections, k: int, count: float, penalty: float) -> None:
    """Add a connection's wire, or with a `count` of -1 rip it up."""
    for run in _runs(edges, wires, k, i64(wires.axis[k]), i64(wires.middle[k])):
        for edge in run:
            edges.excess[edge] += count
            edges.cost[edge] = _cost(edges, edge, penalty)


@body
def _price(edges: Edges, wires: Connections, k: int, axis: int, middle: int, bound: float) -> float:
    """It may stop counting at the `bound`."""
    price = f32(0)
    for run in _runs(edges, wires, k, axis, middle):
        if price < bound and len(run):
            price += _BEND
            for edge in run:
                price += edges.cost[edge]
    return price


@body
def _overflows(edges: Edges, wires: Connections, k: int) -> bool:
    for run in _runs(edges, wires, k, i64(wires.axis[k]), i64(wires.middle[k])):
        for edge in run:
            if edges.excess[edge] > 0:
                return True
    return False


@body
def _choose(edges: Edges, wires: Connections, k: int, reach: int) -> None:
    """Keep the cheapest pattern. Only with a `reach` beyond the box does it try more than the two Ls."""
    least = _price(edges, wires, k, i64(wires.axis[k]), i64(wires.middle[k]), f32(np.inf))
    for axis in range(2):
        if wires.ends[k, 0, 1 - axis] == wires.ends[k, 1, 1 - axis]:
            continue
        low = high = i64(wires.ends[k, 0, axis])
        if reach:
            other = i64(wires.ends[k, 1, axis])
            last = (edges.rows if axis else edges.columns) - 1
            low, high = max(min(low, other) - reach, 0), min(max(high, other) + reach, last)
        stride = (high - low) // _MOST_LINES + 1
        for middle in range(low + k % stride, high + 1, stride):
            price = _price(edges, wires, k, axis, middle, least)
            if price < least:
                least = price
                wires.axis[k] = axis
                wires.middle[k] = middle


@kernel
def negotiate(edges: Edges, wires: Connections, laid: bool, reach: int, penalty: float) -> None:
    """One round. Once the wires are `laid`, it reroutes only those that cross an overflowing edge."""
    penalty = f32(penalty)
    for edge in range(len(edges.cost)):
        edges.cost[edge] = _cost(edges, edge, penalty)
    for k in range(len(wires.axis)):
        if laid:
            if not _overflows(edges, wires, k):
                continue
            _lay(edges, wires, k, f32(-1), penalty)
        _choose(edges, wires, k, reach)
        _lay(edges, wires, k, f32(1), penalty)
