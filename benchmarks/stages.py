"""Where the time of a placement goes, through the Python API in a warm process, as a Markdown table.

The DE-HNN pass (controller, processor and readout) is a part of the network's time.
"""

import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import click
from tables import print_header, print_row

import placer_plugin
from placer_plugin.network.passes import Passes

_STAGES = ("read", "features", "network", "legalize", "refine", "check", "write")


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--threads", default=2, show_default=True)
def main(designs: list[Path], threads: int) -> None:
    passes: list[float] = []
    loop = Passes.loop

    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        gates = loop(*arguments)
        passes.append(time.perf_counter() - began)
        return gates

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Passes, "loop", timed):
        placer_plugin.place(placer_plugin.generate(folder, cells=500, macros=1)[0])
        print_header("design", "movable cells", "loops", "seconds", *_STAGES, "DE-HNN pass")
        for path in designs:
            passes.clear()
            result = placer_plugin.place(path, threads=threads, device="cpu")
            result.write(Path(folder, "result.pl"))
            report = result.report
            total = sum(result.report["seconds"].values())
            parts = [*(report["seconds"][stage] for stage in _STAGES), sum(passes)]
            counts = f"{report['movable']:,}", str(report["loops"]), f"{total:.1f}"
            print_row(report["design"], *counts, *(f"{part / total:.0%}" for part in parts))


if __name__ == "__main__":
    main()
