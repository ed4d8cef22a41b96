"""What `place` and `refine` write and say for one design."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import placer_plugin
from placer_plugin.cli.families import with_recorded_library
from placer_plugin.cli.terminal import progress_bar, tell
from placer_plugin.options import FORMATS

if TYPE_CHECKING:
    from netlist_io import Design

_STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True)
class Outputs:
    results: Sequence[str]  # formats and paths
    report: Path | None
    plot: Path | None
    taken: list[Path]  # the files that the command reads, or has claimed so far

    def paths(self, design: Design) -> list[Path]:
        named = self.results or ["def" if design.library.kind == "lef" else "pl"]
        paths = (f"{design.name}.placed.{out.lower()}" if out.lower() in FORMATS else out for out in named)
        return list(dict.fromkeys(map(Path, paths)))

    def claim(self, design: Design, fill: bool) -> None:
        """Refuse, before any work, what could not be written."""
        from netlist_io.files import check_writable
        from placer_plugin.formats import result_files

        written = [each for path in self.paths(design) for each in result_files(path, design, fill)]
        if self.plot:
            from placer_plugin.api.plot import check_format

            check_format(self.plot)
        self.taken.extend(design.sources)
        for path in (*written, self.report, self.plot):
            if path and path != _STANDARD_OUTPUT:
                check_writable(path, self.taken)
                self.taken.append(path)

    def write_report(self, facts: dict[str, Any]) -> None:
        from netlist_io.files import write_atomically

        text = json.dumps(facts, indent=2)
        if self.report == _STANDARD_OUTPUT:
            click.echo(text)
        elif self.report:
            write_atomically(self.report, f"{text}\n".encode())

    def report_failure(self, error: Exception, inputs: Sequence[Path]) -> None:
        """Not all inputs may be known yet, so it replaces nothing but JSON."""
        from netlist_io import PlacerError, files

        if not self.report or str(error).startswith(f"{self.report}:"):
            return
        with suppress(PlacerError, OSError):  # The first error is the one to tell.
            if self.report != _STANDARD_OUTPUT:
                files.check_writable(self.report, inputs)
                if self.report.exists() and files.read_bytes(self.report)[:1] not in (b"", b"{"):
                    return
            self.write_report({"version": placer_plugin.__version__, "legal": False, "error": str(error)})


def run_one(
    work: Callable[..., placer_plugin.Result], source: list[Path], outputs: Outputs, options: dict[str, Any]
) -> None:
    def before_placing(design: Design) -> None:
        outputs.claim(design, options["fill"])
        if design.library.kind == "abstract":
            tell(f"{design.name}: no LEF was given, so cell sizes come from pin counts.")

    inputs = outputs.taken.copy()
    try:
        with progress_bar() as progress:
            on_source = partial(work, source, progress=progress, before_placing=before_placing)
            result = with_recorded_library(on_source, source, options)
        for path in outputs.paths(result.design):
            result.write(path)
        if outputs.plot:
            result.plot(outputs.plot)
    except (placer_plugin.PlacerError, OSError, MemoryError) as error:
        outputs.report_failure(error, inputs)
        raise
    outputs.write_report(result.report)
    _tell_of_model(result.report, options)
    written = ", ".join(map(click.format_filename, outputs.paths(result.design)))
    (tell if outputs.report == _STANDARD_OUTPUT else click.echo)(f"{written}: {result.summary}")


def _tell_of_model(facts: dict[str, Any], options: dict[str, Any]) -> None:
    if facts["device_note"]:
        tell(facts["device_note"])
    if facts["adapter"]:
        tell(f"{facts['design']}: used the adapter {click.format_filename(facts['adapter'])}.")
    elif options.get("adapter") and facts["loops"]:
        cause = (
            "an earlier placement takes no adapter"
            if facts["matched"]
            else "its cells are not those of an adapter's family"
        )
        tell(f"{facts['design']}: used the base model, as {cause}.")
    if facts["recovered"]:
        tell(f"{facts['design']}: the model diverged, so it was placed with untrained gates.")
