"""Thread counts, set for the length of one call."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numba
from threadpoolctl import threadpool_limits

from placer_plugin.devices import ranks
from placer_plugin.devices.forks import claim_threads

_MOST_BY_DEFAULT = 16  # The kernels are bound by memory, and more threads only wait for each other.


def usable(threads: int | None) -> int:
    """So many threads, or this process's share of the cores."""
    cores = numba.config.NUMBA_NUM_THREADS
    return min(threads or min(max(cores // ranks.on_this_machine(), 1), _MOST_BY_DEFAULT), cores)


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Run numba, and torch if it is imported, on `threads` or the usable cores. The settings are put back after."""
    claim_threads()
    libraries = [numba, *filter(None, [sys.modules.get("torch")])]
    before = [library.get_num_threads() for library in reversed(libraries)][::-1]  # Numba's start changes torch's.
    for library in libraries:
        library.set_num_threads(usable(threads))
    try:
        # numpy's BLAS has threads of its own, which would spin against the kernels' for little work.
        with threadpool_limits(1, "blas"):
            yield
    finally:
        for library, count in zip(libraries, before, strict=True):
            library.set_num_threads(count)
