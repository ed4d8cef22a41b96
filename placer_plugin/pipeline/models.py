"""Which network places a design, and how deep."""

from pathlib import Path
from typing import NamedTuple

from netlist_io import Design
from placer_plugin.global_place.start import Depth
from placer_plugin.network.adapters import load_adapter
from placer_plugin.network.frozen import SHIPPED, FrozenNetwork, read_model
from placer_plugin.options import Options, paths_of


class Model(NamedTuple):
    network: FrozenNetwork
    depth: Depth
    adapter: Path | None = None


def model_for(design: Design, options: Options) -> Model:
    """Adapters are validated on fresh runs only, so a revision gets none."""
    base, _ = read_model(Path(options.model or SHIPPED))
    for path in [] if options.like else paths_of(options.adapter):
        if (adapter := load_adapter(path)).covers(design):
            return Model(base.adapted(adapter, path), options.loops or adapter.depth, path)
    return Model(base, options.loops)
