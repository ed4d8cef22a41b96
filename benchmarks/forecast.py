"""What each group of features, and the messages, add to the network's forecasts, as a Markdown table.

The network is trained as in a recipe's `align` stage on the first designs, and tested on the last `--held-out` ones.
Its loss is the share of the targets' variance that is left. Seconds are for the features of the test designs.
"""

import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import torch
from tables import print_header, print_row

import placer_plugin
from netlist_io.arrays import Floats
from placer_plugin.devices.cpu import CPU
from placer_plugin.features import CELL_GROUPS, NET_GROUPS, Features
from placer_plugin.forces import dynamic_features
from placer_plugin.network.frozen import Architecture
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.options import Options
from placer_plugin.training import alignment
from placer_plugin.training.rollouts import Example

_EVERYTHING = Architecture(cell_groups=tuple(CELL_GROUPS), net_groups=tuple(NET_GROUPS))


def _masked(samples: list[alignment.Sample], kept: set[str]) -> list[alignment.Sample]:
    """With zeros for the other groups."""

    def mask(groups: dict[str, tuple[int, object]], live: int, columns: int) -> torch.Tensor:
        fixed: Floats = np.repeat([float(name in kept) for name in groups], [each[0] for each in groups.values()])
        return torch.tensor(np.pad(fixed, (live, columns - live - len(fixed)), constant_values=1), dtype=torch.float32)

    kinds = zip((CELL_GROUPS, NET_GROUPS, {}), dynamic_features.COLUMNS, samples[0].seen[0].nodes, strict=True)
    masks = [mask(dict(groups), live, nodes.shape[1]) for groups, live, nodes in kinds]
    return [
        replace(
            sample,
            seen=[replace(each, nodes=tuple(map(torch.mul, each.nodes, masks, strict=True))) for each in sample.seen],
        )
        for sample in samples
    ]


def _seconds(examples: list[Example], group: str) -> float:
    total = 0.0
    for example in examples:
        features = Features(example.design, 0)
        features.of_nets(Architecture.net_groups)  # A run needs the hierarchy and the eigenvectors anyway.
        began = time.process_time()
        features.of_cells([group]) if group in CELL_GROUPS else features.of_nets([group])
        total += time.process_time() - began
    return total


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--held-out", default=2, show_default=True)
@click.option("--steps", default=100, show_default=True)
@click.option("--seeds", default=2, show_default=True)
def main(designs: tuple[Path, ...], held_out: int, steps: int, seeds: int) -> None:
    examples = [Example.of(placer_plugin.read(path), Options()) for path in designs]
    shipped = {*Architecture.cell_groups, *Architecture.net_groups}
    variants = {"the model's groups": shipped, "no messages": shipped}
    for group in CELL_GROUPS | NET_GROUPS:
        variants[f"{'without' if group in shipped else 'with'} {group}"] = shipped ^ {group}
    print_header("network", "loss, for each seed", "seconds for that group")
    with CPU.in_use():
        samples = alignment.samples_of(examples, PlacementNetwork(_EVERYTHING), 0)
        for name, kept in variants.items():
            own = _masked(samples, kept)
            losses = []
            for seed in range(seeds):
                network = PlacementNetwork(replace(_EVERYTHING, messages=name != "no messages"), seed)
                probes = alignment.probes_for(network, own[0])
                list(alignment.fit(network, probes, own[:-held_out], steps, seed))
                losses.append(
                    np.mean([alignment.forecast_loss(network, probes, each).item() for each in own[-held_out:]])
                )
            seconds = "".join(f"{_seconds(examples[-held_out:], group):.2f}" for group in kept ^ shipped)
            print_row(name, ", ".join(f"{loss:.3f}" for loss in losses), seconds)


if __name__ == "__main__":
    main()
