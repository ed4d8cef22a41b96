"""From a folder of designs to an adapter: read, train, validate, write."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from netlist_io import InputError, OutputError, files
from placer_plugin.adaptation import validation
from placer_plugin.adaptation.family import example_of, read_family
from placer_plugin.adaptation.fitting import fit, trained_weights
from placer_plugin.adaptation.objective import Objective
from placer_plugin.devices import ranks
from placer_plugin.devices.choice import choose_device
from placer_plugin.global_place.pacing import STEPS_PER_LOOP
from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.network.adapters import Adapter, digest, load_adapter, save_adapter
from placer_plugin.network.frozen import SHIPPED, read_model
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.stored import check_replaceable
from placer_plugin.options import UNTRAINED, Adapting, Clocking, Options, Reading
from placer_plugin.training.pool import rollout_pool
from placer_plugin.training.rollouts import Outcome

_FIRST_VALIDATION_SEED = 2**32  # beyond those that training draws


def adapt(
    folder: Path,
    out: Path,
    reading: Reading,
    clocking: Clocking,
    options: Options,
    how: Adapting,
    progress: Callable[[str, float], None],
    notify: Callable[[str], None],
) -> dict[str, Any]:
    """Returns the report that `docs/adapting.md` describes."""
    scheme = SCHEMES[how.scheme]
    objective = Objective(how.objective == "reference", how.objective in ("timing", None) and bool(clocking.lib))
    if str(options.model) == UNTRAINED:
        raise InputError("the model untrained has no weights to adapt; leave out --model")
    model = Path(options.model or SHIPPED)
    if out.suffix != ".safetensors":
        raise OutputError(f"{out}: an adapter's name must end with .safetensors")
    files.check_writable(out, [model])
    check_replaceable(out, "adapter")
    device = choose_device(options.device, options.threads)
    stored, _ = read_model(model)
    base = PlacementNetwork.thawed(stored)
    earlier = None
    with suppress(InputError):  # What cannot be used may be replaced.
        earlier = load_adapter(out)
    family = read_family(folder, reading, clocking, options, objective.to_reference, partial(progress, "read"))
    files.check_writable(out, family.sources)
    training, held_out = family.split()
    examples = [example_of(member, options, objective.to_reference) for member in held_out]
    seeds, seconds = validation.plan(examples, 60 * how.minutes)
    workers = device.threads
    if device.note:
        notify(device.note)
    notify(
        f"Training on {len(training)} of {len(family.members)} designs for up to {how.minutes * bool(scheme.parts):g} "
        f"min. Validating on {'the same one' if training == held_out else len(held_out)} will take about "
        f"{seconds / workers / ranks.position()[1] / 60:.1f} min more."
    )
    run = digest(stored.weights, repr((training, how, options.seed, options.density, options.routability)))
    checkpoint = out.with_name(f"{out.name}.{run[:8]}.checkpoint")
    show = partial(progress, "train")
    fitted = fit(
        base, training, how, objective, options, checkpoint=checkpoint, workers=workers, progress=show, notify=notify
    )
    if fitted.generations < fitted.planned:
        notify(f"The time ran out after {fitted.generations} of {fitted.planned} generations.")
    with rollout_pool(examples, workers, options.device, shared=True) as pool:
        first = _FIRST_VALIDATION_SEED + options.seed * seeds
        judge = validation.Validation(pool, base, objective, range(first, first + seeds), partial(progress, "validate"))
        # A shorter run is a gain to the user, but none of training's.
        best = verdict = judge.choose_depth(base, scheme.looped)
        weights = trained_weights(fitted.network, scheme)
        trained = judge.choose_depth(fitted.network, scheme.looped) if weights else best
        learnt = trained.gained and (not best.gained or trained.cost < best.cost - validation.LEAST_GAIN)
        if learnt or not best.gained:
            verdict = trained
        rival = None
        if earlier and earlier.base == stored.stored and earlier.covers(examples[0].design):
            rival = judge.judge(PlacementNetwork.thawed(stored.adapted(earlier, out)), earlier.depth)
    kept = rival is not None and rival.gained and not (verdict.gained and verdict.cost <= rival.cost)
    unadapted = best.after if best.gained else judge.before
    gain = _ratios(verdict.after, judge.before) | {"gained": verdict.gained}
    if ranks.is_first():
        if not kept:
            own = weights if verdict is trained else {}
            save_adapter(out, Adapter(own, verdict.depth, stored.stored, how.scheme, family.name, family.cells, gain))
        checkpoint.unlink(missing_ok=True)
    runs = {"before": judge.before, "low": best.low, "best": unadapted, "after": verdict.after}
    return {
        "adapter": str(out),
        "family": family.name,
        "scheme": how.scheme,
        "lef": list(map(str, family.lef)),
        "fpga": family.fpga and str(family.fpga),
        "trained_on": [member.name for member in training],
        "parameters": sum(array.size for array in stored.weights.values()),
        "trained_parameters": sum(array.size for array in weights.values()),
        "generations": fitted.generations,
        "training_seconds": fitted.seconds,
        "seeds": seeds,
        "validation": [
            {"design": member.name, "cells": member.movable}
            | {name: _figures(each[k]) | {"seconds": each[k].seconds} for name, each in runs.items() if each}
            for k, member in enumerate(held_out)
        ],
        "gain": gain,
        "learning": _ratios(trained.after, unadapted) | {"gained": bool(weights) and learnt},
        "kept_earlier": kept,
    }


def _ratios(after: list[Outcome], before: list[Outcome]) -> dict[str, Any]:
    new, old = _figures(validation.mean(after)), _figures(validation.mean(before))
    return {key: new[key] / old[key] if old[key] else None for key in new}


def _figures(outcome: Outcome) -> dict[str, float]:
    steps = outcome.loops * STEPS_PER_LOOP
    figures = {"wirelength": outcome.wirelength, "steps": steps, "rudy": outcome.rudy, "error": outcome.error}
    figures |= {"routed": outcome.routed * (outcome.routed != outcome.wirelength), "tns": -outcome.tns}
    return {name: round(value, 10) for name, value in figures.items()}  # A geometric mean of zeros is only nearly 0.
