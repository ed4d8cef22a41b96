"""Which network places a design, and how deep."""

from pathlib import Path
from typing import NamedTuple

from netlist_io import Design
from placer_plugin.global_place.start import Depth
from placer_plugin.network.adapters import load_adapter
from placer_plugin.network.frozen import FIRST_SHIPPED, SHIPPED, Architecture, FrozenNetwork, read_model
from placer_plugin.options import UNTRAINED, Options, paths_of


class Model(NamedTuple):
    network: FrozenNetwork
    depth: Depth
    adapter: Path | None = None


def base_for(options: Options) -> FrozenNetwork:
    if str(options.model) == UNTRAINED:
        return FrozenNetwork.untrained(Architecture())
    return read_model(Path(options.model or SHIPPED))[0]


def model_for(design: Design, options: Options) -> Model:
    """Adapters are validated on fresh runs only, so a revision gets none. Nor do the fixed rules."""
    base = base_for(options)
    for path in [] if options.like or str(options.model) == UNTRAINED else paths_of(options.adapter):
        if (adapter := load_adapter(path)).covers(design):
            if not options.model and adapter.base != base.stored:
                base, _ = read_model(FIRST_SHIPPED)
            return Model(base.adapted(adapter, path), options.loops or adapter.depth, path)
    return Model(base, options.loops)
