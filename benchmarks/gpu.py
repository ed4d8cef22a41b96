"""The GPU path against the CPU's, as Markdown tables: stages, wirelength, start-up, bandwidth, scale and `adapt`.

Start-up and bandwidth are measured on the last DESIGN, so put the largest there.
"""

import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np
import torch
from measure import run_measured
from tables import print_header, print_row

import placer_plugin
from placer_plugin.devices.choice import choose_device
from placer_plugin.devices.cpu import Device, Launch
from placer_plugin.generators import AsicSpec, generate_asic
from placer_plugin.network.weights import load_model
from placer_plugin.options import Options
from placer_plugin.training.rollouts import Example, Rollouts

_STAGES = ("read", "features", "network", "legalize", "refine", "check", "write")
_REPEATS = 20  # of a kernel, in one timing


def _against_the_cpu(designs: list[Path], device: Device, folder: Path) -> None:
    def placed(path: Path, name: str) -> tuple[placer_plugin.Result, float]:
        began = time.perf_counter()
        result = placer_plugin.place(path, device=name, threads=device.threads)
        result.write(folder / "result.pl")
        return result, time.perf_counter() - began

    print_header("design", *_STAGES, "file to file, s", "the CPU's", "HPWL over its", "legal", "same bytes twice")
    ratios = []
    for path in designs:
        (first, _), (warm, seconds) = (placed(path, device.name) for _ in range(2))
        _, (cpu, cpu_seconds) = (placed(path, "cpu") for _ in range(2))  # The first of each may have to compile.
        times = *(warm.report["seconds"][stage] for stage in _STAGES), seconds, cpu_seconds
        ratios.append(warm.report["hpwl"] / cpu.report["hpwl"])
        verdicts = warm.report["legal"], np.array_equal(first.placement.xy, warm.placement.xy)
        print_row(warm.design.name, *(f"{each:.2f}" for each in times), f"{ratios[-1]:.3f}", *map(str, verdicts))
    click.echo(f"\nMean HPWL over the CPU's: {statistics.geometric_mean(ratios):.4f}")


def _start_up(design: Path, device: Device, folder: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "placer_plugin",
        "place",
        design,
        "--device",
        device.name,
        "--out",
        folder / "a.pl",
    ]
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "cache")):
        first, later = (run_measured(list(map(str, command)), device.threads)[0] for _ in range(2))
    click.echo(f"A new process takes {later:.1f} s, or {first:.1f} s if it has to compile.")


def _bandwidth(design: Path, device: Device) -> None:
    """Each of a kernel's arrays counts once, so this is the least that it must move."""
    launches = defaultdict[str, list[Launch]](list)
    arrays = defaultdict[str, dict[int, int]](dict)
    bind = device.bind

    def noting(kernel: Any, *arguments: Any) -> Launch:
        arguments = device.put(arguments)
        tensors = (torch.as_tensor(each) for each in arguments if isinstance(each, torch.Tensor | np.ndarray))
        arrays[kernel.__name__] |= {a.data_ptr(): a.nbytes for a in tensors}
        launches[kernel.__name__].append(bind(kernel, *arguments))
        return launches[kernel.__name__][-1]

    def seconds_of(own: list[Launch]) -> float:
        def work() -> None:
            for launch in own * _REPEATS:
                launch()

        with device.replaying(work) as replay:
            for _ in range(3):  # The last is a pure replay.
                began = time.perf_counter()
                replay()
                device.zeros(1).item()  # Waits for it.
            return (time.perf_counter() - began) / _REPEATS

    click.echo()
    print_header("kernel", "ms in a step", "GB/s")
    with device.in_use(), mock.patch.object(device, "bind", noting):
        network = load_model()
        example = Example.of(placer_plugin.read(design), Options())
        Rollouts(example, 0, device).run(network, 10, 0, "global")
        for name, own in launches.items():
            seconds = seconds_of(own)
            print_row(name, f"{1e3 * seconds:.3f}", f"{sum(arrays[name].values()) / seconds / 1e9:,.1f}")


def _scale(cells: int, device: Device) -> None:
    report = placer_plugin.place(generate_asic(AsicSpec(cells)), device=device.name).report
    memory = torch.cuda.max_memory_reserved(device.name) / 2**30 if device.is_gpu else 0
    network = report["seconds"]["network"]
    total = sum(report["seconds"].values())
    click.echo(f"\n{cells:,} cells: the network in {network:.2f} s, all in {total:.1f} s, {memory:.2f} GiB of the GPU.")


def _adapt(device: Device, folder: Path) -> None:
    placer_plugin.generate(folder / "family", count=3, cells=3000)
    how: dict[str, Any] = {"device": device.name, "generations": 2, "minutes": 1}
    facts = placer_plugin.adapt(folder / "family", folder / "a.safetensors", **how)
    click.echo(f"`adapt` trained {facts['generations']} generations in {facts['training_seconds']:.1f} s.")


@click.command(help=__doc__)
@click.argument("designs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--device", "name", default="cuda", show_default=True)
@click.option("--cells", default=2_000_000, show_default=True, help="Of the generated design.")
def main(designs: list[Path], name: str, cells: int) -> None:
    try:
        device = choose_device(name, None)
    except placer_plugin.InputError as error:
        raise click.ClickException(str(error)) from error
    card = torch.cuda.get_device_name(device.name) if device.is_gpu else "No GPU"
    click.echo(f"{card}, and {device.threads} CPU threads.\n")
    with tempfile.TemporaryDirectory() as folder:
        _against_the_cpu(designs, device, Path(folder))
        _start_up(designs[-1], device, Path(folder))
        _bandwidth(designs[-1], device)
        _scale(cells, device)
        _adapt(device, Path(folder))


if __name__ == "__main__":
    main()
