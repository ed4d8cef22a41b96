"""On a first run, a second process compiles the last stages' kernels into the cache, while this one does the loop's."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba.core import event

from placer_plugin.devices.threads import usable

_FIRST_OF_THE_LOOP = "placer_plugin.features.hierarchy"


class _Starter(event.Listener):
    helper: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Any) -> None:
        kernel = event.data["dispatcher"]
        if not self.helper and kernel.py_func.__module__ == _FIRST_OF_THE_LOOP and kernel.stats.cache_path:
            with suppress(OSError):
                silent = subprocess.DEVNULL
                command = [sys.executable, "-P", "-m", __name__]
                self.helper = subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compiling_ahead(threads: int | None) -> Iterator[None]:
    """Whatever becomes of the other process, this one compiles what it does not find in the cache."""
    if usable(threads) == 1:
        yield
        return
    with event.install_listener("numba:compile", starter := _Starter()):
        try:
            yield
        finally:
            if starter.helper:
                starter.helper.kill()
                starter.helper.wait()


def _finish_a_small_design() -> None:
    from placer_plugin.backends import backend_for
    from placer_plugin.devices.cpu import CPU
    from placer_plugin.generators import AsicSpec, generate_asic
    from placer_plugin.pipeline.verdict import judge
    from placer_plugin.refinement import Annealing

    design = generate_asic(AsicSpec(cells=300, macros=2, planted=True))
    legalizer = backend_for(design).legalizer()
    xy = legalizer.settle_macros(design.given.xy, design.fixed)
    judge(design, legalizer.refine(legalizer.legalize(xy, "legal"), Annealing(1, 0, CPU)))


if __name__ == "__main__":
    _finish_a_small_design()
