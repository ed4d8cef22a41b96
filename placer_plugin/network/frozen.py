"""A network's weights as plain arrays. Placing needs no more, and so need not spend seconds on importing torch.

On disk they are safetensors, with the format version and the architecture in the metadata.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from netlist_io.arrays import Floats
from netlist_io.errors import InputError
from placer_plugin.data import DATA
from placer_plugin.features import CELL_GROUPS, NET_GROUPS
from placer_plugin.network.adapters import Adapter, digest
from placer_plugin.network.gates import DESIGN_GATES, KNOTS, NODE_GATES
from placer_plugin.network.graph import KINDS, PASS
from placer_plugin.network.inputs import CONTEXT, input_columns

FORMAT_VERSION = 2
KEY = "placer_plugin_model"
SHIPPED = DATA / "models" / "base.safetensors"
FIRST_SHIPPED = SHIPPED.with_name("base-1.safetensors")  # Adapters of version 1 name it.
_CONTROLLER_INPUTS = 5
_ADDED_IN_VERSION_2 = "readout.pool", "readout.steered", "readout.by_depth"
_FIRST_CONTROLLER_WIDTH = 32  # of every model of version 1


@dataclass(frozen=True)
class Architecture:
    width: int = 8
    cell_groups: tuple[str, ...] = ("type", "size", "degree")
    net_groups: tuple[str, ...] = ("degree", "spectral_spread")
    messages: bool = True
    controller_width: int = 4

    def __post_init__(self) -> None:
        for name, known in (("cell_groups", CELL_GROUPS), ("net_groups", NET_GROUPS)):
            object.__setattr__(self, name, tuple(getattr(self, name)))  # Files hold lists.
            if unknown := set(getattr(self, name)) - known.keys():
                raise ValueError(f"unknown feature group {min(unknown)!r} in {name}")

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each weight, by its name in a `PlacementNetwork`."""
        width = self.width
        shapes: dict[str, tuple[int, ...]] = {"encoder.start": (2, 2), "readout.pool": (DESIGN_GATES, width)}
        shapes |= {
            f"readout.{name}": (DESIGN_GATES, KNOTS + 2) for name in ("schedule", "steered.schedule", "by_depth")
        }
        controller = self.controller_width
        linear = {
            "controller.condition.0": (controller, _CONTROLLER_INPUTS),
            "controller.condition.2": (controller, controller),
            "controller.head": (2 * width, controller),
        }
        for kind, columns in enumerate(input_columns(self.cell_groups, self.net_groups)):
            update = f"processor.{KINDS[kind]}"
            linear |= {f"encoder.embed.{kind}": (width, columns), f"{update}.context": (width, CONTEXT)}
            shapes[f"{update}.own"] = width, width
            shapes[f"{update}.inputs"] = columns, width
            shapes[f"{update}.messages"] = len(PASS[kind]) * self.messages, width, width
            shapes[f"readout.hidden.{kind}"] = 2, NODE_GATES[kind], width
            shapes[f"readout.direct.{kind}"] = shapes[f"readout.steered.direct.{kind}"] = 2, NODE_GATES[kind], columns
        for name, shape in linear.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes


@dataclass(frozen=True)
class FrozenNetwork:
    architecture: Architecture
    weights: dict[str, Floats]
    stored: str = ""  # the `digest` of its weights as their file has them, by which an adapter names it

    def __post_init__(self) -> None:
        if {name: array.shape for name, array in self.weights.items()} != self.architecture.shapes:
            raise ValueError("the weights do not fit the architecture")

    @classmethod
    def untrained(cls, architecture: Architecture) -> FrozenNetwork:
        """Every gate is 1."""
        return cls(architecture, {name: np.zeros(shape, np.float32) for name, shape in architecture.shapes.items()})

    def adapted(self, adapter: Adapter, path: Path) -> FrozenNetwork:
        """With the weights of the adapter, which is from `path`."""
        if adapter.base != self.stored:
            cause = "was made for another base model; name that with --model, run `placer-plugin adapt` again"
            raise InputError(f"{cause}, or pass --no-adapter", path)
        return replace(self, weights=self.weights | _grown(adapter.weights, self.architecture))


def _grown(weights: dict[str, Floats], architecture: Architecture) -> dict[str, Floats]:
    """Version 1 lacks the last inputs and gates. With zeros for them, its weights act as they did."""
    shapes = architecture.shapes
    return {
        name: np.pad(array, [(0, more) for more in np.subtract(shapes[name], array.shape)])
        for name, array in weights.items()
    }


def read_model(path: Path) -> tuple[FrozenNetwork, dict[str, Any]]:
    """The network, and the notes that were saved with it."""
    try:
        with safe_open(path, "np") as file:
            description = json.loads((file.metadata() or {})[KEY])
            weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        if description["version"] not in (1, FORMAT_VERSION):
            raise InputError(f"has model format {description['version']}; upgrade placer-plugin to read it", path)
        stored = digest(weights)
        architecture = Architecture(**{"controller_width": _FIRST_CONTROLLER_WIDTH} | description["architecture"])
        if description["version"] == 1:
            added = {name: np.zeros(shape, np.float32) for name, shape in architecture.shapes.items()}
            added = {name: each for name, each in added.items() if name.startswith(_ADDED_IN_VERSION_2)}
            weights = added | _grown(weights, architecture)
        return FrozenNetwork(architecture, weights, stored), description["notes"]
    except FileNotFoundError as error:
        raise InputError("no such file; name a model that `placer-plugin pretrain` wrote", path) from error
    except (OSError, SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("is not a whole model; name one that `placer-plugin pretrain` wrote", path) from error
