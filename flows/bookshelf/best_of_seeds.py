"""Place a Bookshelf design from several seeds and keep the shortest result.

Usage: python best_of_seeds.py DESIGN OUT.pl [SEEDS]
"""

import sys

import placer_plugin


def main(source: str, out: str, seeds: str = "4") -> None:
    design = placer_plugin.read(source)
    results = (placer_plugin.place(design, seed=seed) for seed in range(int(seeds)))
    best = min(results, key=lambda result: result.report["hpwl"])
    best.write(out)
    print(f"{out}: HPWL {best.report['hpwl']:,.10g} from seed {best.report['seed']}")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except placer_plugin.PlacerError as error:
        sys.exit(str(error))
