"""Seconds spent in each stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

STAGES = ("read", "import", "features", "network", "legalize", "refine", "check", "write")


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    """Add the time inside to `seconds[stage]`, less whatever a nested call adds to another stage."""
    began, counted = time.perf_counter(), sum(seconds.values())
    yield
    seconds[stage] += time.perf_counter() - began - (sum(seconds.values()) - counted)
