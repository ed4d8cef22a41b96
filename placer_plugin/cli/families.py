"""Using what `adapt` recorded, on the designs that it applies to."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from placer_plugin.cli import config
from placer_plugin.cli.terminal import tell


def _families() -> list[tuple[str, config.Recorded]]:
    """The latest first."""
    return list(click.get_current_context().obj.families.items())[::-1]


def recorded_adapters() -> list[Path]:
    return [Path(family.adapter) for _, family in _families() if family.adapter]


def with_recorded_library[Value](work: Callable[..., Value], source: Sequence[Path], options: dict[str, Any]) -> Value:
    """Call `work(**options)`. If the design needs a library and has none, it gets the first that has its cells."""
    from netlist_io import InputError, UnknownCellsError, files
    from placer_plugin.formats import is_verilog

    name = click.format_filename(source[0])
    settings = click.get_current_context().obj.path
    if options["lef"] or options["fpga"] or not (is_verilog(source[0]) or files.kind_of(source[0]) == ".def"):
        return work(**options)
    on_rows = options["floorplan"] or ".def" in map(files.kind_of, source)
    for family, recorded in _families():
        device = [recorded.fpga] if recorded.fpga and not on_rows else []
        for key, paths, what in (("lef", recorded.lef, "libraries"), ("fpga", device, "device")):
            for path in map(Path, paths):
                if not path.exists() and not files.find(path):
                    raise InputError(f"{key} of family {family!r} is {path}, which is gone; correct it", settings)
            if paths:
                try:
                    result = work(**options | {key: paths if key == "lef" else paths[0]})
                except UnknownCellsError as error:
                    cause = str(error).partition(";")[0]  # Its advice is for one who chose that library.
                    tell(
                        f"{cause}. Its cells are not those of the {what} recorded for {family!r}, so that is left out."
                    )
                else:
                    tell(f"{name}: used the {what} recorded for {family!r} in {settings}.")
                    return result
    return work(**options)
