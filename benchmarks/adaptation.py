"""What adapting to FAMILY gains on the unseen designs TEST..., for each scheme.

Adapters are kept in the --work folder, and one that is there already is used again.
"""

import json
from pathlib import Path

import click
import numpy as np
from compare import print_header, print_row

import placer_plugin
from netlist_io import Design


def _figures(designs: list[Design], seeds: range, adapter: list[Path]) -> np.ndarray:
    """The geometric means of wirelength, steps, congestion and seconds."""
    reports = [placer_plugin.place(design, seed=seed, adapter=adapter).report for design in designs for seed in seeds]
    rows = [[r.get("hpwl_weighted", r["hpwl"]), r["steps"], r["rudy"], sum(r["seconds"].values())] for r in reports]
    return np.exp(np.log(rows).mean(0))


@click.command(help=__doc__)
@click.argument("family", type=click.Path(exists=True, path_type=Path))
@click.argument("test", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--work", required=True, type=click.Path(path_type=Path))
@click.option("--lef", multiple=True)
@click.option("--scheme", "schemes", multiple=True, default=["lfs"], show_default=True)
@click.option("--minutes", default=5.0, show_default=True)
@click.option("--seeds", default=3, show_default=True, help="Of adaptation.")
@click.option("--runs", default=1, show_default=True, help="Placements of each test design for each seed.")
def main(
    family: Path,
    test: list[Path],
    work: Path,
    lef: list[str],
    schemes: list[str],
    minutes: float,
    seeds: int,
    runs: int,
) -> None:
    work.mkdir(exist_ok=True)
    adapters = {(scheme, seed): work / f"{scheme}{seed}.safetensors" for scheme in schemes for seed in range(seeds)}
    for (scheme, seed), path in adapters.items():
        if not path.with_suffix(".json").exists():
            report = placer_plugin.adapt(family, path, lef=lef, scheme=scheme, minutes=minutes, seed=seed)
            path.with_suffix(".json").write_text(json.dumps(report))
    designs = [placer_plugin.read(path, lef=lef) for path in test]
    placer_plugin.place(designs[0], loops=1, stage="global")  # so that no timed run imports torch
    placements = [range(seed * runs, (seed + 1) * runs) for seed in range(seeds)]
    before = np.array([_figures(designs, own, []) for own in placements])
    print_header("scheme", "trained parameters", "kept", "wirelength", "steps", "RUDY", "seconds")
    for scheme in schemes:
        paths = [adapters[scheme, seed] for seed in range(seeds)]
        ratios = (
            np.array([_figures(designs, own, [path]) for own, path in zip(placements, paths, strict=True)]) / before
        )
        reports = [json.loads(path.with_suffix(".json").read_text()) for path in paths]
        kept = f"{sum(report['gain']['gained'] for report in reports)} of {seeds}"
        spreads = (f"{each.mean():.3f}" + f" ± {each.std(ddof=seeds > 1):.3f}" * (seeds > 1) for each in ratios.T)
        print_row(scheme, f"{reports[0]['trained_parameters']:,}", kept, *spreads)


if __name__ == "__main__":
    main()
