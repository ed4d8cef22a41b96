"""What the stages ask of a device, as the CPU does it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from netlist_io.arrays import AnyArray
from netlist_io.design import MAX_PINS
from netlist_io.threads import allowing, side_by_side
from placer_plugin.devices.threads import limited_to

_LONGEST_GPU_SUM = 16

#: An array on a device: numpy's on the CPU, and a tensor on a GPU. Code for both keeps to what they have in common.
Array = Any
Launch = Callable[[], None]
#: Is given `empty(dtype, *shape)`, which makes an array of that shape for each worker, and returns a tuple of them.
Space = Callable[[Callable[..., Any]], tuple[Any, ...]]


def converted(convert: Callable[[Any], Any], kind: type, value: Any) -> Any:
    """Convert the values of one kind, also inside tuples and named tuples."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(converted(convert, kind, part) for part in value)
    return convert(value) if isinstance(value, kind) else value


@contextmanager
def _torchs_own_defaults() -> Iterator[None]:
    """Set aside the modes of a PyTorch program that calls us."""
    import torch

    dtype = torch.get_default_dtype()
    elsewhere = torch.get_default_device().type != "cpu"
    torch.set_default_dtype(torch.float32)
    try:
        with (
            torch.inference_mode(False),  # This also turns gradients on.
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
            torch.device("cpu") if elsewhere else nullcontext(),  # It slows every operation a little.
        ):
            yield
    finally:
        torch.set_default_dtype(dtype)


class Device:
    is_gpu = False  # A GPU wants its work in very many small parts, and a kernel's loops do not wait for each other.
    team = 1  # the threads of one worker in `share_out`
    name = "cpu"
    xp: Any = np  # the library of its arrays

    def __init__(self, threads: int, note: str | None = None) -> None:
        self.threads = threads
        self.note = note

    @property
    def longest_sum(self) -> int:
        """The most terms that one thread should add up. A clock net would hold up all the others on a GPU."""
        return _LONGEST_GPU_SUM if self.is_gpu else MAX_PINS

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """All work on the device is done inside this."""
        with limited_to(self.threads), _torchs_own_defaults() if "torch" in sys.modules else nullcontext():
            yield

    def queue(self, number: int) -> AbstractContextManager[Any]:
        """Work that is launched in different queues may run at the same time."""
        return nullcontext()

    def replaying(self, work: Launch) -> AbstractContextManager[Launch]:
        """For work that is called many times. It must only launch kernels and change arrays in place."""
        return nullcontext(work)

    def side_by_side(self, *calls: Callable[[], Any]) -> list[Any]:
        """The results of calls that use only the host."""
        return side_by_side(*calls)

    def put(self, value: Any) -> Any:
        """The value with its arrays on the device. They may share the memory that they had."""
        return converted(partial(np.require, requirements=["C", "W"]), np.ndarray, value)

    def fetch(self, array: Array) -> AnyArray:
        """The array on the host. It may share the device's memory."""
        return array

    def floats(self, values: AnyArray) -> Array:
        """A copy in single precision."""
        return self.put(np.array(values, np.float32, order="C"))

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        return np.zeros(shape, dtype)

    def bind(self, kernel: Any, *arguments: Any) -> Launch:
        """A launch of the kernel. Anything that is to be read afterwards must be on the device already."""
        return partial(kernel, *self._views(arguments))

    def share_out(self, kernel: Any, tasks: int, space: Space, *arguments: Any) -> None:
        """Run `kernel(space, *arguments)`, whose `prange` is over teams that each take task after task."""
        workers = min(self.threads, tasks)
        arguments = self.put(arguments)
        launches = [self.bind(kernel, self._for_workers(space, 1), *arguments) for _ in range(workers)]
        with allowing(workers):
            side_by_side(*launches)

    def _for_workers(self, space: Space, workers: int) -> tuple[Any, ...]:
        return space(lambda dtype, *shape: self.zeros(workers, *shape, dtype=dtype))

    def _views(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arguments as kernels take them."""
        return self.put(arguments)


CPU = Device(threads=1)
