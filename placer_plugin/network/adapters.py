"""Adapters on disk: the weights that adaptation changed, a depth rule, and the family that they are for."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from netlist_io.arrays import Floats, Indices
from netlist_io.design import NONE, Design
from netlist_io.errors import InputError
from netlist_io.files import write_atomically
from placer_plugin.looped.depth import DepthRule

FORMAT_VERSION = 2
_KEY = "placer_plugin_adapter"
_LEAST_KNOWN = 0.9  # A design of the family may bring macros of its own.


@dataclass(frozen=True)
class Adapter:
    weights: dict[str, Floats]
    depth: DepthRule
    base: str  # the `digest` of the model that it was trained from
    scheme: str
    family: str
    cells: list[str]  # the family's `known_cells`
    gain: dict[str, Any]

    def covers(self, design: Design) -> bool:
        types, of_cell = _cell_types(design)
        return len(of_cell) > 0 and np.isin(types, self.cells)[of_cell].mean() >= _LEAST_KNOWN


def _cell_types(design: Design) -> tuple[list[str], Indices]:
    """Their names, and each cell's index among them. Bookshelf has no types, so there a row's sites stand for one."""
    if kind := design.library.kind:
        return [f"{kind} {name}" for name in design.master_names], design.cell_master[design.cell_master != NONE]
    return [f"site {design.rows.pitch.min():g} by {design.rows.height.min():g}"], np.zeros(1, int)


def known_cells(design: Design) -> set[str]:
    """All types in the design's library, used or not."""
    return {f"{design.library.kind} {name}" for name in design.library.masters} or set(_cell_types(design)[0])


def digest(weights: dict[str, Floats], description: Any = None) -> str:
    total = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(weights):
        total.update(name.encode() + weights[name].astype("<f4").tobytes())
    return total.hexdigest()


def save_adapter(path: Path, adapter: Adapter) -> None:
    description = {"version": FORMAT_VERSION, **asdict(adapter)}
    weights = description.pop("weights")
    write_atomically(path, save(weights, {_KEY: json.dumps(description | {"digest": digest(weights, description)})}))


def load_adapter(path: Path) -> Adapter:
    try:
        with safe_open(path, "np") as file:
            description = json.loads((file.metadata() or {})[_KEY])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if description["version"] not in (1, FORMAT_VERSION):
            raise InputError(f"has adapter format {description['version']}; upgrade placer-plugin to read it", path)
        if description.pop("digest") != digest(weights, description):
            raise ValueError
        sizes, depths, growth = description.pop("depth").values()
        del description["version"]
        return Adapter(weights, DepthRule(tuple(sizes), tuple(depths), growth), **description)
    except FileNotFoundError as error:
        raise InputError("no such adapter; run `placer-plugin adapt` again, or pass --no-adapter", path) from error
    except (OSError, SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "is not a whole adapter; run `placer-plugin adapt` again, or pass --no-adapter", path
        ) from error
