"""What `adapt` prints when it is done."""

from pathlib import Path
from typing import Any

import click

from netlist_io.names import listed
from placer_plugin.cli import config

_FORMS = {
    "wirelength": ",.1f",
    "routed": ",.1f",
    "steps": ".0f",
    "seconds": ".1f",
    "rudy": ".4g",
    "tns": ".4g",
    "error": ".4f",
}
_RUNS = {"before": "before", "low": "at low effort", "best": "at its best depth", "after": "after"}


def table(designs: list[dict[str, Any]]) -> str:
    """A row for each run of each design."""
    shown = [key for key in _FORMS if any(design["before"].get(key) for design in designs)]
    rows = [["design", "cells", "run", *shown]]
    for design in designs:
        head = [click.format_filename(design["design"]), f"{design['cells']:,}"]
        for run in filter(design.get, _RUNS):
            rows.append([*head, _RUNS[run], *(f"{design[run][key]:{_FORMS[key]}}" for key in shown)])
            head = ["", ""]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True)]) for name, *rest in rows
    )


def _changes(ratios: dict[str, Any]) -> str:
    return ", ".join(f"{key} {ratio - 1:+.1%}" for key, ratio in ratios.items() if key != "gained" and ratio)


def conclusion(facts: dict[str, Any], recorded: config.Recorded, settings: config.Config, model: Path | None) -> str:
    """The gain, and what `place` will do from now on."""
    trained = f"{facts['scheme']} trained {facts['trained_parameters']:,} of {facts['parameters']:,} parameters"
    lines = [
        f"Over the base model: {_changes(facts['gain'])}.",
        f"{trained}; over the base model at its best depth: {_changes(facts['learning'])}."
        * bool(facts["trained_parameters"]),
        _about_adapter(facts, recorded, settings, model),
        _about_cells(recorded, settings.options),
    ]
    return click.format_filename("\n".join(filter(None, lines)))


def _about_adapter(
    facts: dict[str, Any], recorded: config.Recorded, settings: config.Config, model: Path | None
) -> str:
    defaults = settings.options
    adapter = facts["adapter"]
    if facts["kept_earlier"]:
        outcome = f"Nothing was gained over {adapter}, so it is kept and recorded in {settings.path}."
    elif facts["gain"]["gained"]:
        outcome = f"{adapter} is recorded in {settings.path}."
    elif recorded.adapter:
        outcome = f"Nothing was gained, so {adapter} is not recorded, and {recorded.adapter} stays in {settings.path}."
    else:
        return f"Nothing was gained, so no adapter is recorded for this family in {settings.path}."
    if click.BOOL.convert(defaults.get("no_adapter", False), None, None):
        return f"{outcome} `place` will use it once you remove `no_adapter` there."
    if "adapter" in defaults and defaults["adapter"] != [recorded.adapter]:
        return f"{outcome} `place` will use it once you remove the `adapter` at the top of that file."
    if recorded.adapter == adapter and model and model != Path(defaults.get("model", "")):
        return f"{outcome} `place` uses it for this family, and then needs --model {model}."
    return f"{outcome} `place` uses it for this family."


def _about_cells(recorded: config.Recorded, defaults: dict[str, Any]) -> str:
    if defaults["lef"] or "fpga" in defaults:  # They come first.
        return ""
    uses = [f"the device in {recorded.fpga} for Verilog"] if recorded.fpga else []
    uses += [f"the libraries {listed(recorded.lef)} for Verilog or DEF"] if recorded.lef else []
    return f"Without --fpga or --lef, `place` now takes {' and '.join(uses)} with such cells." if uses else ""
