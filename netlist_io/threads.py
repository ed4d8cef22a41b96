"""Running calls side by side. It pays where they spend their time in kernels or in numpy, which let go of the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any

_allowed = ContextVar("threads", default=1)
_LEAST_PART = 20_000  # items; fewer are not worth a thread


@contextmanager
def allowing(threads: int) -> Iterator[None]:
    """Outside this, calls run one after another."""
    token = _allowed.set(threads)
    try:
        yield
    finally:
        _allowed.reset(token)


def side_by_side(*calls: Callable[[], Any]) -> list[Any]:
    """The calls' results, or the error of the first that fails. They share the allowed threads."""
    workers = min(_allowed.get(), len(calls))
    if workers <= 1:
        return [call() for call in calls]
    with allowing(_allowed.get() // workers), ThreadPoolExecutor(workers) as pool:
        return [future.result() for future in [pool.submit(copy_context().run, call) for call in calls]]


def parts_of(items: int) -> list[slice]:
    """A slice for each thread that so many items can use."""
    parts = max(min(_allowed.get(), items // _LEAST_PART), 1)
    return [slice(*ends) for ends in pairwise(items * k // parts for k in range(parts + 1))]
