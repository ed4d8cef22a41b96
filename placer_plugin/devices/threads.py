"""Thread counts, set for the length of one call."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import CDLL
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numba
from threadpoolctl import threadpool_limits

from netlist_io.threads import allowing
from placer_plugin.devices import ranks
from placer_plugin.devices.forks import claim_threads

_MOST_BY_DEFAULT = 16  # The kernels are bound by memory, and more threads only wait for each other.
# Turns of a thread's wait for the next kernel, before it sleeps. OpenMP's own 300,000 starve other programs.
_SPINS = 3000


def usable(threads: int | None) -> int:
    """So many threads, or this process's share of the cores."""
    _load_openmp()
    cores = numba.config.NUMBA_NUM_THREADS
    return min(threads or min(max(cores // ranks.on_this_machine(), 1), _MOST_BY_DEFAULT), cores)


@cache
def _load_openmp() -> None:
    """GNU's reads its settings as it loads."""
    ours = os.environ.keys().isdisjoint({"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"})
    if ours:
        os.environ["GOMP_SPINCOUNT"] = str(_SPINS)
    if (torch := find_spec("torch")) and torch.origin:
        with suppress(OSError):  # Torch, if it is imported later, takes whichever copy came first.
            CDLL(str(Path(torch.origin).with_name("lib") / "libgomp.so.1"))
    with suppress(ImportError):
        import_module("numba.np.ufunc.omppool")
    if ours:
        del os.environ["GOMP_SPINCOUNT"]


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Run numba, and torch if it is imported, on `threads` or the usable cores. The settings are put back after."""
    claim_threads()
    threads = usable(threads)
    libraries = [numba, *filter(None, [sys.modules.get("torch")])]
    before = [library.get_num_threads() for library in reversed(libraries)][::-1]  # Numba's start changes torch's.
    for library in libraries:
        library.set_num_threads(threads)
    try:
        # numpy's BLAS has threads of its own, which would spin against the kernels' for little work.
        with threadpool_limits(1, "blas"), allowing(threads):
            yield
    finally:
        for library, count in zip(libraries, before, strict=True):
            library.set_num_threads(count)
