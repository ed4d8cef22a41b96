"""Place designs with every launch run in numba's CUDA simulator, and checked against the CPU's kernel.

Numba must be imported with NUMBA_ENABLE_CUDASIM=1, so this is a script. Each argument is the JSON of a design
and its options. It prints the name of each kernel.
"""

import json
import sys
import threading
import warnings
from copy import deepcopy
from unittest import mock

import numpy as np
import torch
from numba.core.extending import _Intrinsic

from placer_plugin.devices import atomics, cuda, simd, team
from placer_plugin.refinement.rounds import Round
from tests.gpu.shaped import Shaped, place_on

_CHECKED_LAUNCHES = 2  # of each bound kernel, some way into a run; the simulator is slow
_UNIT = 2**24
_TEAM = 2
_ATOMIC = threading.Lock()
_BARRIER = threading.Barrier(_TEAM)  # The simulator runs one block at a time.
_OFFERED = {}


def _flat(array):
    return array[...].__dict__["_item"]._ary.reshape(-1) if not isinstance(array, np.ndarray) else array.reshape(-1)


def _load(array, index):
    assert index % 4 == 0  # A GPU would fault.
    return _flat(array)[index : index + 4].copy()


def _store(array, index, value):
    assert index % 4 == 0
    _flat(array)[index : index + 4] = value


def _accumulate(array, index, value):
    with _ATOMIC:
        _flat(array)[index : index + np.size(value)] += np.int64(value * _UNIT)


def _update(combine):
    def update(array, index, value=1):
        with _ATOMIC:
            before = _flat(array)[index]
            _flat(array)[index] = combine(before, value)
        return before

    return update


def _member():
    return threading.current_thread().threadIdx.x


def _wait():
    _BARRIER.wait(60)


def _from_partner(value, distance):
    _OFFERED[_member()] = value
    _wait()
    value = _OFFERED[_member() ^ distance]
    _wait()
    return value


# The simulator runs Python, so it needs the intrinsics in their slow and obvious form.
_IN_PYTHON = {
    simd.float4: lambda *lanes: np.float32(lanes),
    simd.splat: lambda value: np.full(4, value, np.float32),
    simd.lane: lambda value, index: value[index],
    simd.total: lambda value: (value[0] + value[2]) + (value[1] + value[3]),
    simd.load: _load,
    simd.load_unaligned: lambda array, index: _flat(array)[index : index + 4].copy(),
    simd.store: _store,
    simd.point: lambda array, row: np.float32([array[row, 0], array[row, 1], -array[row, 0], -array[row, 1]]),
    simd.prefetch: lambda array, row: array[row],
    simd.where_at_least: lambda a, b, then, otherwise: np.where(a >= b, then, otherwise),
    simd.larger: np.maximum,
    simd.smaller: np.minimum,
    atomics.accumulate: _accumulate,
    atomics.amount: lambda element: np.float32(element) / _UNIT,
    atomics.count_up: _update(np.add),
    team.member: _member,
    team.size: lambda: _TEAM,
    team.wait: _wait,
    team._from_partner: _from_partner,
    team.add: _update(np.add),
    team.raise_to: _update(max),
}


def _assert_alike(simulated, expected, name):
    if isinstance(expected, Round):  # Its count of tiles depends on the workers.
        return
    if isinstance(expected, tuple):
        for parts in zip(simulated, expected, strict=True):
            _assert_alike(*parts, name)
    elif np.asarray(expected).dtype == np.float32:
        np.testing.assert_allclose(simulated, expected, 1e-4, 1e-5 * np.abs(expected).max(initial=0), err_msg=name)
    else:
        np.testing.assert_array_equal(simulated, expected, err_msg=name)


class Simulated(Shaped):
    team = _TEAM
    _multiprocessors, _launch = 1, cuda.Cuda._launch

    def bind(self, kernel, *arguments):
        on_cpu, arguments, launches = super().bind(kernel, *arguments), self._views(arguments), iter(range(-12, 10**6))

        def launch():
            if not 0 <= next(launches) < _CHECKED_LAUNCHES:
                return on_cpu()
            copies = deepcopy(arguments)
            on_cpu()
            cuda.Cuda.bind(self, kernel, *copies)()
            _assert_alike(copies, arguments, kernel.__name__)
            return print(kernel.__name__)

        return launch

    def share_out(self, kernel, tasks, space, *arguments):
        arguments = self._views(arguments)
        copies = deepcopy(arguments)
        Shaped().share_out(kernel, tasks, space, *arguments)
        cuda.Cuda.share_out(self, kernel, tasks, space, *copies)
        _assert_alike(copies, arguments, kernel.__name__)
        print(kernel.__name__)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "overflow encountered in scalar")  # The dice rely on it.
    with (
        mock.patch.object(_Intrinsic, "__call__", lambda self, *arguments: _IN_PYTHON[self](*arguments)),
        mock.patch.multiple(cuda, _BLOCK=1, _BLOCKS_PER_MULTIPROCESSOR=3, _TEAMS_PER_MULTIPROCESSOR=2),
        mock.patch.object(team, "WARP", _TEAM),
        mock.patch.object(cuda.cuda, "external_stream", create=True),
        mock.patch.object(torch.cuda, "current_stream"),
        mock.patch("placer_plugin.pipeline.stages.default_moves", return_value=3),
    ):
        for design, options in map(json.loads, sys.argv[1:]):
            place_on(Simulated(), design, loops=14, routability=True, **options)
