"""What the command shows on standard error while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core import event

from placer_plugin.cli.shared import is_quiet, tell


class _CompileNotice(event.Listener):
    """Numba raises its compile event only for kernels that are not in its cache."""

    shown = False

    def on_start(self, event: Any) -> None:
        # Numba's own helpers are compiled too, and are never cached.
        ours = event.data["dispatcher"].py_func.__module__.startswith(("placer_plugin", "netlist_io"))
        if ours and not self.shown:
            self.shown = True
            tell("Compiling kernels. This happens once and takes under a minute.")

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    with event.install_listener("numba:compile", _CompileNotice()):
        yield


@contextmanager
def progress_bar(logged: bool = False) -> Iterator[Callable[[str, float], None]]:
    """A callback that draws a bar on a terminal. Elsewhere it writes a line for each fifth, if `logged`."""

    @cache
    def log(stage: str, fifths: int) -> None:
        if logged and fifths and stage != "read":  # A bad file's message is then the only line.
            tell(f"{stage} {fifths / 5:.0%}")

    if is_quiet() or not sys.stderr.isatty():
        yield lambda stage, share: log(stage, int(5 * share))
        return
    from tqdm import tqdm

    with tqdm(total=1, desc="preparing", leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(stage: str, share: float) -> None:
            bar.n = share
            bar.set_description_str(stage)

        yield show
