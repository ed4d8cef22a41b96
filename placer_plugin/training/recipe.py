"""A recipe says how to train a model: its architecture, the generated designs, and the stages."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from netlist_io.errors import InputError
from netlist_io.files import read_bytes
from placer_plugin.generators import AsicSpec
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.network.weights import SHIPPED
from placer_plugin.training.rollouts import Example

SHIPPED_RECIPE = SHIPPED.with_name("recipe.toml")
_METHODS = ("evolve", "align", "balance")
_EXAMPLES = ("all", "plain", "steered")


@dataclass(frozen=True)
class Stage:
    method: str
    rounds: int  # generations for "evolve", gradient steps for "align", seeds for "balance"
    spreads: dict[str, float] = field(default_factory=dict)  # for "evolve": what to train, and how far to perturb it
    decay: float = 0.0  # for "evolve": the share by which those weights shrink in a generation
    lateness: float = 0.1  # for "evolve": its power in a run's cost. At this, the fixed rules' trade is about even.
    on: str = "all"  # the examples
    loops: Sequence[int] = (10, 10, 10, 10, 10, 10, 20, 30)  # for "evolve": each pair of runs draws one

    def __post_init__(self) -> None:
        if self.method not in _METHODS or not isinstance(self.rounds, int) or self.rounds < 1:
            raise ValueError(f"a stage needs a method ({' or '.join(_METHODS)}) and at least one round")
        if self.on not in _EXAMPLES or not all(isinstance(loops, int) and loops > 0 for loops in self.loops or [0]):
            raise ValueError(f"a stage is `on` {' or '.join(_EXAMPLES)} examples, and its `loops` are counts")

    def takes(self, example: Example) -> bool:
        return self.on == "all" or example.is_steered == (self.on == "steered")


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    generated: list[AsicSpec]
    stages: list[Stage]
    start: Path | None = None  # a model whose weights to begin with, all but its controller's
    track_shares: Sequence[float] = ()  # that the designs of families take in turn


def read_recipe(path: Path) -> Recipe:
    try:
        table = tomllib.loads(read_bytes(path).decode())
        recipe = Recipe(
            Architecture(**table.pop("architecture", {})),
            [AsicSpec(**spec) for spec in table.pop("generated", [])],
            [Stage(**stage) for stage in table.pop("stage", [])],
            path.parent / table.pop("start") if "start" in table else None,
            tuple(map(float, table.pop("track_shares", ()))),
        )
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(f"is not a recipe ({error}); see {SHIPPED_RECIPE} for one", path) from error
    if table or not recipe.stages:
        raise InputError("a recipe needs a `stage`, and has only the keys that the model card lists", path)
    names = [name for name, _ in PlacementNetwork(recipe.architecture).named_parameters()]
    for start in (start for stage in recipe.stages for start in stage.spreads):
        if not any(name.startswith(start) for name in names):
            raise InputError(f"no parameter's name starts with {start!r}; correct that key of `spreads`", path)
    return recipe
