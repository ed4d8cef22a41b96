"""A recipe says how to train a model: its architecture, the generated designs, and the stages."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from netlist_io.errors import InputError
from netlist_io.files import read_bytes
from placer_plugin.generators import AsicSpec
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import SHIPPED

SHIPPED_RECIPE = SHIPPED.with_name("recipe.toml")
_METHODS = ("evolve", "align")


@dataclass(frozen=True)
class Stage:
    method: str
    rounds: int  # generations for "evolve", gradient steps for "align"
    spreads: dict[str, float] = field(default_factory=dict)  # for "evolve": what to train, and how far to perturb it
    decay: float = 0.0  # for "evolve": the share by which those weights shrink in a generation

    def __post_init__(self) -> None:
        if self.method not in _METHODS or not isinstance(self.rounds, int) or self.rounds < 1:
            raise ValueError(f"a stage needs a method ({' or '.join(_METHODS)}) and at least one round")


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    generated: list[AsicSpec]
    stages: list[Stage]


def read_recipe(path: Path) -> Recipe:
    try:
        table = tomllib.loads(read_bytes(path).decode())
        recipe = Recipe(
            Architecture(**table.pop("architecture", {})),
            [AsicSpec(**spec) for spec in table.pop("generated", [])],
            [Stage(**stage) for stage in table.pop("stage", [])],
        )
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(f"is not a recipe ({error}); see {SHIPPED_RECIPE} for one", path) from error
    if table or not recipe.stages:
        raise InputError("a recipe has `generated`, `architecture` and at least one `stage`, and no other keys", path)
    names = [name for name, _ in PlacementNetwork(recipe.architecture).named_parameters()]
    for start in (start for stage in recipe.stages for start in stage.spreads):
        if not any(name.startswith(start) for name in names):
            raise InputError(f"no parameter's name starts with {start!r}; correct that key of `spreads`", path)
    return recipe
