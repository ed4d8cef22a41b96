"""Saving and loading the networks that are trained."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import save

from netlist_io.arrays import Floats
from netlist_io.files import write_atomically
from placer_plugin.network.frozen import FORMAT_VERSION, KEY, SHIPPED, read_model
from placer_plugin.network.model import PlacementNetwork


def save_model(path: Path, network: PlacementNetwork, notes: dict[str, Any] | None = None) -> None:
    description = {"version": FORMAT_VERSION, "architecture": asdict(network.architecture), "notes": notes or {}}
    write_atomically(path, save(network.state_dict(), {KEY: json.dumps(description)}))


def arrays_of(network: PlacementNetwork) -> dict[str, Floats]:
    return network.frozen().weights


def load_model(path: Path = SHIPPED) -> PlacementNetwork:
    return load_model_and_notes(path)[0]


def load_model_and_notes(path: Path) -> tuple[PlacementNetwork, dict[str, Any]]:
    network, notes = read_model(path)
    return PlacementNetwork.thawed(network), notes
