"""The paper's Table 1 on the placer itself: pretrain toward planted placements, adapt by each scheme, test at size."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from placer_plugin.adaptation.fitting import steer, trained_weights
from placer_plugin.adaptation.objective import Objective
from placer_plugin.adaptation.validation import Validation
from placer_plugin.generators import AsicSpec, generate_asic
from placer_plugin.global_place.pacing import PRETRAINING_LOOPS
from placer_plugin.looped.depth import DepthRule
from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.network.model import Architecture, PlacementNetwork
from placer_plugin.options import Clocking, Options, Reading
from placer_plugin.pipeline.placing import place
from placer_plugin.studies.presets import Preset
from placer_plugin.studies.regression import Regression
from placer_plugin.studies.synthetic import Row
from placer_plugin.training.evolution import Search, evolve
from placer_plugin.training.pieces import cut_pieces
from placer_plugin.training.pool import Run, rollout_pool, weights_of
from placer_plugin.training.rollouts import Example, Outcome

_SMALL = (100, 500)
_MEDIUM = (500, 1000)
_PRETRAINED = {"encoder.start": 0.25, "readout.schedule": 0.2, "readout.direct": 0.1, "readout.hidden": 0.05}
_DECAY = 0.008
_VALIDATION_DESIGNS = 2  # in each bucket
_TILE_CELLS = 2500


def _planted(sizes: tuple[int, int], count: int, random: np.random.Generator) -> list[Example]:
    """The cells are to fill the core evenly, as the planted ones do."""
    counts = random.integers(*sizes, count, endpoint=True).tolist()
    seeds = random.integers(2**62, size=count).tolist()
    designs = (generate_asic(AsicSpec(n, planted=True, seed=seed)) for n, seed in zip(counts, seeds, strict=True))
    return [Example(design, AsicSpec.utilization, reference=design.given.xy) for design in designs]


def _tiles(path: Path, count: int, random: np.random.Generator) -> list[Example]:
    """Their references are model-labelled: they are the shipped model's placement of the whole design."""
    result = place(path, Reading(), Clocking(), Options(routability=False, threads=1))
    return cut_pieces(
        Example(result.design, reference=result.placement.xy), result.placement, _TILE_CELLS, count, random
    )


@dataclass(frozen=True)
class PlacementTable:
    tiled: Path | None  # a real design to cut tiles from

    def run(self, preset: Preset, seed: int, workers: int) -> list[Row]:
        random = np.random.default_rng(seed)
        count = 2 * preset.generations
        small = _planted(_SMALL, 2 * count, random)
        medium = _planted(_MEDIUM, count, random)
        validation = [each for sizes in preset.buckets for each in _planted(sizes, _VALIDATION_DESIGNS, random)]
        tests = {f"{low}-{high}": _planted((low, high), preset.test_designs, random) for low, high in preset.buckets}
        tests |= {str(size): _planted((size, size), 1, random) for size in preset.large}
        tests |= {"tiles": _tiles(self.tiled, preset.test_designs, random)} if self.tiled else {}
        networks = _trained(small, medium, validation, preset.generations, seed, workers)
        regression = Regression(small, medium, validation, preset, seed)
        rows = []
        everything = [example for examples in tests.values() for example in examples]
        with rollout_pool(everything, workers) as pool:
            runs = [
                Run(network.architecture, weights_of(network), k, depth, seed, seed)
                for k in range(len(everything))
                for network, depth in networks.values()
            ]
            outcomes = iter(pool.measure(runs))
        for label, examples in tests.items():
            by_scheme = zip(*([next(outcomes) for _ in networks] for _ in examples), strict=True)
            for (name, (network, _)), own in zip(networks.items(), by_scheme, strict=True):
                rows.append(
                    _row(
                        label, name, examples, own, sum(map(np.size, trained_weights(network, SCHEMES[name]).values()))
                    )
                )
            regressed = [regression.measure(example, seed) for example in examples]
            rows.append(_row(label, "regression", examples, regressed, regression.parameters))
        return rows


def _trained(
    small: list[Example], medium: list[Example], validation: list[Example], generations: int, seed: int, workers: int
) -> dict[str, tuple[PlacementNetwork, DepthRule]]:
    base = PlacementNetwork(Architecture(), seed)
    objective = Objective(to_reference=True)
    search = Search(
        _PRETRAINED,
        generations,
        [PRETRAINING_LOOPS],
        lambda got, _: math.log(got.error),
        objective.typical_difference,
        _DECAY,
    )
    with rollout_pool(small, workers) as pool:
        list(evolve(base, pool, search, seed=seed))
    networks = {name: deepcopy(base) for name in SCHEMES}
    with rollout_pool(medium, workers) as pool:
        for name, scheme in SCHEMES.items():
            if scheme.parts:
                list(steer(networks[name], base, pool, scheme, objective, max(generations // 2, 1), seed))
    with rollout_pool(validation, workers) as pool:
        judge = Validation(pool, base, objective, range(1), lambda share: None)
        return {name: (each, judge.choose_depth(each, SCHEMES[name].looped).depth) for name, each in networks.items()}


def _row(label: str, scheme: str, examples: Sequence[Example], outcomes: Sequence[Outcome], parameters: int) -> Row:
    centred = [e.error(np.tile((e.design.core[:2] + e.design.core[2:]) / 2, (e.design.cells, 1))) for e in examples]
    planted = [e.wirelength(replace(e.design.given, xy=e.reference)) for e in examples if e.reference is not None]
    got = Outcome(*np.mean(outcomes, 0).tolist())
    return {
        "task": label,
        "scheme": scheme,
        "size": round(np.mean([example.movable for example in examples])),
        "error": got.error,
        "error_over_centre": got.error / np.mean(centred),
        "wirelength": got.wirelength,
        "wirelength_over_reference": got.wirelength / np.mean(planted),
        "depth": got.loops,
        "parameters": parameters,
    }
