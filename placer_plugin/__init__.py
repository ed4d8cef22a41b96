"""A placer built on a looped graph network. `docs/api.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netlist_io import InputError, OutputError, PlacementError, PlacerError
    from placer_plugin.api.features import save_features, to_hetero_data
    from placer_plugin.api.generating import generate
    from placer_plugin.api.placing import Result, check, place, read, refine
    from placer_plugin.api.tensors import place_tensors
    from placer_plugin.api.training import adapt, pretrain, study

__all__ = [
    "InputError",
    "OutputError",
    "PlacementError",
    "PlacerError",
    "Result",
    "adapt",
    "check",
    "generate",
    "place",
    "place_tensors",
    "pretrain",
    "read",
    "refine",
    "save_features",
    "study",
    "to_hetero_data",
]
_HOMES = {
    "netlist_io": ("InputError", "OutputError", "PlacementError", "PlacerError"),
    "placer_plugin.api.features": ("save_features", "to_hetero_data"),
    "placer_plugin.api.generating": ("generate",),
    "placer_plugin.api.placing": ("Result", "check", "place", "read", "refine"),
    "placer_plugin.api.tensors": ("place_tensors",),
    "placer_plugin.api.training": ("adapt", "pretrain", "study"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `placer-plugin --help` loads no numerical library."""
    if name == "__version__":
        return import_module("importlib.metadata").version("placer-plugin")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
