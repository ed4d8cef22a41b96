"""What the command shows on standard error while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from numba.core import event


class _CompileNotice(event.Listener):
    """Numba raises its compile event only for kernels that are not in its cache."""

    shown = False

    def on_start(self, event: Any) -> None:
        # Numba's own helpers are compiled too, and are never cached.
        ours = event.data["dispatcher"].py_func.__module__.startswith(("placer_plugin", "netlist_io"))
        if ours and not self.shown:
            self.shown = True
            click.echo("Compiling kernels. This happens once and takes under a minute.", err=True)

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compile_notice() -> Iterator[None]:
    with event.install_listener("numba:compile", _CompileNotice()):
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A callback that draws a bar on a terminal, and nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from tqdm import tqdm

    with tqdm(total=1, desc="preparing", leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:

        def show(stage: str, share: float) -> None:
            bar.n = share
            bar.set_description_str(stage)

        yield show
