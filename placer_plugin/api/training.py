"""Training: adapting to a family, pretraining a model, and the paper's studies."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from netlist_io import Design, InputError, files
from placer_plugin.api.arguments import checked, take
from placer_plugin.api.placing import read
from placer_plugin.options import Adapting, Clocking, FileName, Options, Progress, Reading, silent, unknown_choice
from placer_plugin.studies.presets import NAMES, PRESETS


def adapt(
    designs: FileName,
    out: FileName | None = None,
    *,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
    **options: Any,
) -> dict[str, Any]:
    """Write an adapter for the designs under a folder, and report its gain. Call it under `if __name__ == "__main__":`.

    `options` are the fields of `Adapting`, `Reading`, `Clocking` and `Options`.
    """
    from placer_plugin.adaptation import adapting

    how = checked(Adapting(**take(Adapting, options)))
    reading = checked(Reading(**take(Reading, options)))
    clocking = checked(Clocking(**take(Clocking, options)))
    if not clocking.lib and (lack := clocking.lack()):
        raise InputError(lack)
    if how.objective == "timing" and not clocking.lib:
        raise InputError("the objective timing needs the cells' Liberty files; give them with --lib")
    out = Path(out or f"{Path(designs).resolve().name}.adapter.safetensors")
    return adapting.adapt(Path(designs), out, reading, clocking, checked(Options(**options)), how, progress, notify)


def pretrain(
    out: FileName,
    designs: Sequence[Design | FileName] = (),
    *,
    families: Sequence[FileName] = (),
    recipe: FileName | None = None,
    seed: int = 0,
    device: str = Options.device,
    threads: int | None = None,
    progress: Progress = silent,
    notify: Callable[[str], None] = lambda message: None,
) -> None:
    """Train a model on `designs` and the recipe's generated ones. Call it under `if __name__ == "__main__":`.

    The designs under the `families` folders are placed as `place` would, and timed if Liberty files are there too.
    """
    from placer_plugin.adaptation.family import example_of, liberty_under, read_family
    from placer_plugin.training import pretraining
    from placer_plugin.training.recipe import SHIPPED_RECIPE, read_recipe

    options = checked(Options(seed=seed, device=device, threads=threads))
    recipe = Path(recipe or SHIPPED_RECIPE)
    files.check_writable(Path(out), [recipe])
    steps = read_recipe(recipe)
    members = [
        member
        for folder in map(Path, families)
        for member in read_family(
            folder, Reading(), Clocking(liberty_under(folder)), options, False, lambda _: None
        ).members
    ]
    examples = [
        example_of(replace(member, reading=replace(member.reading, track_share=share)), options, False)
        for member, share in zip(members, cycle(steps.track_shares or [None]))
    ]
    pretraining.pretrain(steps, list(map(read, designs)), examples, Path(out), options, progress, notify)


def study(
    name: str,
    out: FileName,
    *,
    preset: str = "cpu",
    seeds: int | None = None,
    seed: int = 0,
    tiles: FileName | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> dict[str, dict[str, float]]:
    """Run one of the paper's studies into the folder `out`. Call it under `if __name__ == "__main__":`."""
    from placer_plugin.studies.running import run_study

    checked(Options(seed=seed, threads=threads))
    if problem := unknown_choice({"study": name, "preset": preset}, study=NAMES, preset=PRESETS):
        raise InputError(problem)
    if seeds is not None and seeds < 1:
        raise InputError(f"seeds is {seeds}; choose at least 1")
    if tiles is not None:
        if name != "table1":
            raise InputError("only table1 is run on tiles; leave them out")
        read(tiles)
    chosen = range(seed, seed + (seeds or PRESETS[preset].seeds))
    tiled = Path(tiles).resolve() if tiles else None
    return run_study(name, Path(out), preset, chosen, tiled, threads, partial(progress, name))
