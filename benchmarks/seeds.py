"""How much each design's wirelength varies between seeds."""

import tomllib
from pathlib import Path

import click
import numpy as np
from tables import print_header, print_row

import placer_plugin
from placer_plugin.options import EFFORTS


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=Path)
@click.option("--seeds", default=5)
@click.option("--effort", default="default", type=click.Choice(EFFORTS))
@click.option("--threads", type=int)
def main(designs: tuple[Path, ...], seeds: int, effort: str, threads: int | None) -> None:
    best = tomllib.loads(Path(__file__).with_name("dreamplace_best.toml").read_text())
    print_header("design", "mean HPWL", "over DREAMPlace's", "longest over shortest")
    for path in designs:
        design = placer_plugin.read(path)
        results = (placer_plugin.place(design, seed=seed, effort=effort, threads=threads) for seed in range(seeds))
        lengths = np.array([result.report["hpwl"] for result in results])
        ratio = f"{lengths.mean() / best[design.name]:.3f}" if design.name in best else ""
        print_row(design.name, f"{lengths.mean():,.0f}", ratio, f"{lengths.max() / lengths.min():.4f}")


if __name__ == "__main__":
    main()
