"""The files that a command must not replace, as far as they show without reading any design."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from netlist_io import InputError, files
from placer_plugin.cli import config
from placer_plugin.data import DATA

_FILE_OPTIONS = (
    "lef",
    "fpga",
    "floorplan",
    "net_weights",
    "pins",
    "like",
    "placement",
    "adapter",
    "model",
    "lib",
    "sdc",
)


def protected_files(designs: Iterable[Path], options: dict[str, Any]) -> list[Path]:
    """Those of the designs and the options, the settings and all that they name, and the shipped model."""
    settings: config.Config = click.get_current_context().obj
    named = [*designs, config.PATH, settings.path, *DATA.glob("models/*")]
    for values in (options, settings.options, *map(vars, settings.families.values())):
        for value in filter(None, map(values.get, _FILE_OPTIONS)):
            named += map(Path, value if isinstance(value, list | tuple) else [value])
    if earlier := options.get("like") or options.get("placement"):
        named.append(files.uncompressed(earlier).with_suffix(".aux"))  # It describes the earlier result.
    return list(dict.fromkeys(each for path in named for each in _with_its_parts(path)))


def _with_its_parts(path: Path) -> Iterator[Path]:
    found = files.find(path) or path
    yield found
    inside = sorted(path.glob("*")) if path.is_dir() else [found]
    for aux in (each for each in inside if files.kind_of(each) == ".aux"):
        yield aux
        with suppress(InputError):  # It is reported when its design is read.
            words = files.read_bytes(aux).decode(errors="surrogateescape").replace(":", " ").split()
            yield from (files.find(aux.parent / word) or aux.parent / word for word in words)
    yield from (each for each in inside if files.kind_of(each) in (".scl", ".lib"))  # An FPGA needs no .aux.
