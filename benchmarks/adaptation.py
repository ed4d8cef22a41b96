"""What adapting to FAMILY gains on the unseen designs TEST..., for each scheme.

Adapters are kept in the --work folder, and one that is there already is used again. One that gained nothing in
validation is not used, as with the command, and so counts as the base model.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from tables import print_header, print_row

import placer_plugin
from netlist_io import files
from netlist_io.arrays import Floats
from placer_plugin.options import Adapting


def _figures(tests: list[Path], options: dict[str, Any], seeds: range, adapter: list[Path]) -> Floats:
    """The geometric means of wirelength, steps, seconds and TNS."""
    rows = []
    for path, seed in product(tests, seeds):
        sdc = files.find(files.uncompressed(path).with_suffix(".sdc")) if options["lib"] else None
        report = placer_plugin.place(path, seed=seed, adapter=adapter, sdc=sdc, **options).report
        length = report.get("hpwl_weighted", report["hpwl"])
        rows.append([length, report["steps"], sum(report["seconds"].values()), -report.get("tns", -1)])
    return np.exp(np.log(rows).mean(0))


@click.command(help=__doc__)
@click.argument("family", type=click.Path(exists=True, path_type=Path))
@click.argument("test", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--work", required=True, type=click.Path(path_type=Path))
@click.option("--lef", multiple=True)
@click.option("--lib", multiple=True, help="Each design is then timed by the SDC of its name.")
@click.option("--wire-rc", type=float, nargs=2)
@click.option("--scheme", "schemes", multiple=True, default=["lfs"], show_default=True)
@click.option("--minutes", default=Adapting.minutes, show_default=True)
@click.option("--seeds", default=3, show_default=True, help="Of adaptation.")
@click.option("--runs", default=1, show_default=True, help="Placements of each test design for each seed.")
def main(
    family: Path,
    test: list[Path],
    work: Path,
    schemes: list[str],
    minutes: float,
    seeds: int,
    runs: int,
    **options: Any,
) -> None:
    work.mkdir(exist_ok=True)
    adapters = {(scheme, seed): work / f"{scheme}{seed}.safetensors" for scheme in schemes for seed in range(seeds)}
    for (scheme, seed), path in adapters.items():
        if not path.with_suffix(".json").exists():
            report = placer_plugin.adapt(family, path, scheme=scheme, minutes=minutes, seed=seed, **options)
            path.with_suffix(".json").write_text(json.dumps(report))
    _figures(test[:1], options, range(1), [])  # so that no timed run loads kernels
    placements = [range(seed * runs, (seed + 1) * runs) for seed in range(seeds)]
    before = np.array([_figures(test, options, own, []) for own in placements])
    print_header("scheme", "trained parameters", "kept", "wirelength", "steps", "seconds", "TNS")
    for scheme in schemes:
        reports = [json.loads(adapters[scheme, seed].with_suffix(".json").read_text()) for seed in range(seeds)]
        used = np.flatnonzero([report["gain"]["gained"] for report in reports])
        ratios = np.ones_like(before)
        for seed in used.tolist():
            ratios[seed] = _figures(test, options, placements[seed], [adapters[scheme, seed]]) / before[seed]
        spreads = (f"{each.mean():.3f}" + f" ± {each.std(ddof=seeds > 1):.3f}" * (seeds > 1) for each in ratios.T)
        print_row(scheme, f"{reports[0]['trained_parameters']:,}", f"{len(used)} of {seeds}", *spreads)


if __name__ == "__main__":
    main()
