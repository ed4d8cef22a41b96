"""The kernels of a DE-HNN pass. A hidden state's width is a multiple of `LANES`.

An `affine` map is a (width, width) matrix, and under it a row that is added.
"""

from numba import prange

from netlist_io.arrays import Floats, Indices
from netlist_io.jit import body, f32, i64, threaded_kernel, u64
from placer_plugin.devices import team
from placer_plugin.devices.simd import Float4, lane, larger, load, smaller, splat, store

LANES = 8
type _Lanes = tuple[Float4, Float4]


@body
def _plus(total: _Lanes, factor: float, array: Floats, at: int) -> _Lanes:
    return total[0] + load(array, at) * factor, total[1] + load(array, at + 4) * factor


@body
def _sum_of_rows(values: Floats, sources: Indices, own: range, column: int) -> _Lanes:
    total = splat(0), splat(0)
    for k in own:
        total = _plus(total, f32(1), values, i64(sources[u64(k)]) * values.shape[1] + column)
    return total


@body
def _hear(heard: Floats, node: int, summed: _Lanes, count: int, column: int, affine: Floats) -> None:
    """Add what the map makes of those columns of the mean."""
    width = heard.shape[1]
    share = f32(1) / f32(count)
    low, high = summed[0] * share, summed[1] * share
    for out in range(0, width, LANES):
        at = node * width + out
        total = _plus((load(heard, at), load(heard, at + 4)), f32(column == 0), affine, width * width + out)
        other = splat(0), splat(0)
        for k in range(4):
            total = _plus(total, lane(low, k), affine, (column + k) * width + out)
            other = _plus(other, lane(high, k), affine, (column + 4 + k) * width + out)
        store(heard, at, total[0] + other[0])
        store(heard, at + 4, total[1] + other[1])


@threaded_kernel
def listen(heard: Floats, values: Floats, start: Indices, sources: Indices, affine: Floats, most: int) -> None:
    """Add to each row of `heard` the mapped mean of its sources' `values`, if it has from one to `most` sources."""
    for index in prange(len(start) - 1):
        node = i64(index)
        first, end = i64(start[u64(node)]), i64(start[u64(node + 1)])
        for column in range(0, values.shape[1] if 0 < end - first <= most else 0, LANES):
            _hear(heard, node, _sum_of_rows(values, sources, range(first, end), column), end - first, column, affine)


@team.kernel
def listen_to_many(
    heard: Floats, values: Floats, start: Indices, sources: Indices, affine: Floats, nodes: Indices
) -> None:
    """The same for nodes that would keep one thread busy for too long."""
    for index in prange(len(nodes)):
        node = nodes[index]
        for column in range(0, values.shape[1], LANES):
            low, high = _sum_of_rows(values, sources, team.share(start[node], start[node + 1]), column)
            summed = team.summed(low), team.summed(high)
            if team.leads():
                _hear(heard, node, summed, start[node + 1] - start[node], column, affine)


@threaded_kernel
def update(hidden: Floats, heard: Floats, affine: Floats, inputs: Floats, weight: Floats) -> None:
    """hidden = clamp(heard + affine(hidden) + inputs @ weight), which keeps a NaN. `heard` is emptied."""
    for index in prange(len(hidden)):
        node = i64(index)
        width = hidden.shape[1]
        row = node * width
        for column in range(0, width, LANES):
            _hear(heard, node, (load(hidden, row + column), load(hidden, row + column + 4)), 1, column, affine)
        for out in range(0, width, LANES):
            total = load(heard, row + out), load(heard, row + out + 4)
            for k in range(inputs.shape[1]):
                total = _plus(total, inputs[u64(node), k], weight, k * width + out)
            store(hidden, row + out, smaller(1, larger(-1, total[0])))
            store(hidden, row + out + 4, smaller(1, larger(-1, total[1])))
            store(heard, row + out, splat(0))
            store(heard, row + out + 4, splat(0))
