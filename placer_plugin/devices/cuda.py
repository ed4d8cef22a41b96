"""A CUDA GPU. Its kernels are the CPU's own functions, compiled with another meaning for `prange`."""

import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from types import FunctionType
from typing import Any

import numba_cuda  # noqa: F401  Without it, `numba.cuda` is numba's older target.
import numpy as np
import torch
from numba import cuda, prange
from torch import Tensor

from netlist_io.arrays import Integers
from netlist_io.errors import PlacerError
from netlist_io.jit import threaded_kernel
from netlist_io.kernel_cache import cached
from placer_plugin.devices import team
from placer_plugin.devices.atomics import count_up
from placer_plugin.devices.cpu import Launch, Space
from placer_plugin.devices.tensors import TensorDevice

_BLOCK = 128  # threads, where each works alone
_BLOCKS_PER_MULTIPROCESSOR = 16
_TEAMS_PER_MULTIPROCESSOR = 32
_WORKERS_PER_MULTIPROCESSOR = 4


@cuda.jit(device=True)
def _own_share(count: int) -> range:
    return range(cuda.grid(1), count, cuda.gridsize(1))


@cuda.jit(device=True)
def _teams_share(count: int) -> range:
    return range(cuda.blockIdx.x, count, cuda.gridDim.x)


def _is_by_thread(kernel: Any) -> bool:
    return kernel.targetoptions.get("parallel") and not hasattr(kernel, "in_teams")


@cache
def for_gpu(kernel: Any) -> Any:
    """Every thread runs the whole function, and its own or its team's share of each `prange`."""
    source = kernel.py_func
    share = _own_share if _is_by_thread(kernel) else _teams_share
    function = FunctionType(source.__code__, source.__globals__ | {"prange": share})
    function.__qualname__ += "_on_gpu"  # The name of its files in numba's cache.
    return cached(cuda.jit)(function)


@threaded_kernel
def _count_to_ten(counter: Integers) -> None:
    for _ in prange(10):
        count_up(counter, 0)


@cache
def _stream(device: int, number: int) -> torch.cuda.Stream:
    """Torch keeps freed memory for the stream that had it, so the same few are used throughout."""
    return torch.cuda.Stream(device)


@contextmanager
def reporting_full_memory(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Torch's allocator, the driver and the libraries each say it in their own way.
        if not re.search(r"out.of.memory|alloc_failed", str(error), re.IGNORECASE):
            raise
        raise PlacerError(f"{name} is out of memory; free some, or choose device cpu") from error


class _Replay:
    """The first call runs the work, which compiles its kernels and plans its transforms. The second records it."""

    def __init__(self, work: Launch) -> None:
        self.graph = torch.cuda.CUDAGraph()
        self._work = work
        self._calls = 0

    def __call__(self) -> None:
        self._calls += 1
        if self._calls == 1:
            self._work()
            return
        if self._calls == 2:
            with torch.cuda.graph(self.graph, stream=torch.cuda.current_stream(), capture_error_mode="thread_local"):
                self._work()
        self.graph.replay()


class Cuda(TensorDevice):
    is_gpu = True
    team = team.WORKER

    def __init__(self, threads: int, index: int | None) -> None:
        """With no `index`, it is torch's current GPU."""
        super().__init__(threads)
        self._index = torch.cuda.current_device() if index is None else index
        self.name = f"cuda:{self._index}"
        self._multiprocessors = torch.cuda.get_device_properties(self._index).multi_processor_count

    def self_test(self) -> None:
        """Compile, launch, record and replay a kernel, so that a broken set-up shows before the work starts."""
        with self.in_use():
            counter = self.zeros(1, dtype=np.int64)
            with self.replaying(self.bind(_count_to_ten, counter)) as count:
                for _ in range(3):
                    count()
                if int(counter) != 30:
                    raise RuntimeError(f"it counted {int(counter)} for 30")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with (
            super().in_use(),
            reporting_full_memory(self.name),
            torch.cuda.device(self._index),
            cuda.gpus[self._index],
            self.queue(0),
        ):
            yield

    def queue(self, number: int) -> AbstractContextManager[Any]:
        return torch.cuda.stream(_stream(self._index, number))

    @contextmanager
    def replaying(self, work: Launch) -> Iterator[Launch]:
        replay = _Replay(work)
        try:
            yield replay
        finally:
            replay.graph.reset()  # The garbage collector might do it during another recording, and spoil that.

    def bind(self, kernel: Any, *arguments: Any) -> Launch:
        if _is_by_thread(kernel):
            return self._launch(kernel, _BLOCKS_PER_MULTIPROCESSOR * self._multiprocessors, _BLOCK, arguments)
        teams = _TEAMS_PER_MULTIPROCESSOR * self._multiprocessors if kernel.targetoptions.get("parallel") else 1
        return self._launch(kernel, teams, team.WARP, arguments)

    def share_out(self, kernel: Any, tasks: int, space: Space, *arguments: Any) -> None:
        workers = min(_WORKERS_PER_MULTIPROCESSOR * self._multiprocessors, tasks)
        self._launch(kernel, workers, self.team, (self._for_workers(space, workers), *arguments))()

    def _launch(self, kernel: Any, blocks: int, threads: int, arguments: tuple[Any, ...]) -> Launch:
        stream = cuda.external_stream(torch.cuda.current_stream().cuda_stream)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")
            return partial(for_gpu(kernel)[blocks, threads, stream], *self._views(arguments))

    def _view(self, tensor: Tensor) -> Any:
        return cuda.as_cuda_array(tensor, sync=False)
