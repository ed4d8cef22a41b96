"""The commands `adapt`, `pretrain` and `study`."""

import json
from pathlib import Path
from typing import Any

import click

import placer_plugin
from placer_plugin.cli import config
from placer_plugin.cli.shared import (
    PATH,
    config_options,
    device_option,
    liberty_options,
    library_options,
    model_option,
    placing_options,
    reporting_errors,
    seed_option,
    threads_option,
)
from placer_plugin.cli.terminal import progress_bar, tell
from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.options import OBJECTIVES, Adapting, Clocking
from placer_plugin.studies.presets import NAMES, PRESETS


@click.command()
@click.option("--designs", type=PATH, required=True, metavar="DIR", help="Every design under it is of the family.")
@click.option("--out", type=PATH, metavar="FILE.safetensors", help="[default: <DIR's name>.adapter.safetensors]")
@click.option("--scheme", type=click.Choice(SCHEMES, case_sensitive=False), default=Adapting.scheme, show_default=True)
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES),
    help="reference trains toward the placements that the designs came with.  [default: timing with --lib]",
)
@click.option("--minutes", default=Adapting.minutes, show_default=True, help="Most time to train; validation is extra.")
@click.option("--generations", type=int, help="Of training.  [default: what two cores manage in --minutes]")
@library_options
@liberty_options
@model_option
@placing_options
@click.option("--report", type=PATH, metavar="FILE.json", help="Write the table's figures.")
@config_options("out", "report")
@reporting_errors
def adapt(designs: Path, out: Path | None, report: Path | None, **options: Any) -> None:
    """Adapt the network and its depth to a family, for `place` to use here. Run it again to resume after a kill."""
    from netlist_io import files, notices
    from placer_plugin.cli.conclusion import conclusion, table
    from placer_plugin.cli.inputs import protected_files
    from placer_plugin.devices import ranks

    context = click.get_current_context()
    if context.meta["no_config"]:
        raise click.UsageError("adapt records what it learns in the settings; name another file with --config")
    settings: config.Config = context.obj
    files.check_writable(settings.path)
    if out:
        others = [each.adapter for name, each in settings.families.items() if name != designs.resolve().name]
        files.check_writable(out, [config.PATH, settings.path, *map(Path, filter(None, others))])
    if report:
        if report.resolve().suffix.lower() != ".json":
            raise click.UsageError("the name of --report must end with .json")
        files.check_writable(report, protected_files([designs], options))
    options = {name: value for name, value in options.items() if value or name not in vars(Clocking())}
    with ranks.joined(), progress_bar(logged=True) as progress:
        if not ranks.is_first():
            notices.LOGGER.disabled = True  # The first rank says it all.
            placer_plugin.adapt(designs, out, **options)
            return
        facts = placer_plugin.adapt(designs, out, progress=progress, notify=tell, **options)
    useful = facts["gain"]["gained"] or facts["kept_earlier"]
    earlier = settings.families.get(facts["family"], config.Recorded()).adapter
    if earlier and Path(earlier).resolve() == Path(facts["adapter"]).resolve():
        earlier = None
    recorded = config.Recorded(facts["adapter"] if useful else earlier, facts["fpga"], facts["lef"])
    config.record_family(facts["family"], recorded, settings.path)
    if report:
        files.write_atomically(report, (json.dumps(facts, indent=2) + "\n").encode())
    click.echo(table(facts["validation"]))
    click.echo(conclusion(facts, recorded, settings, options["model"]))


@click.command()
@click.argument("designs", metavar="[DESIGN]...", nargs=-1, type=PATH)
@click.option("--out", type=PATH, required=True, metavar="FILE.safetensors", help="The model to write.")
@click.option(
    "--family",
    "families",
    type=PATH,
    multiple=True,
    metavar="DIR",
    help="Designs on LEF, timed if it holds Liberty files.",
)
@click.option("--recipe", type=PATH, metavar="FILE.toml", help="[default: the shipped model's]")
@device_option
@threads_option
@seed_option
@reporting_errors
def pretrain(designs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Train a model on each DESIGN and the recipe's generated ones. Run it again to resume after a kill."""
    from netlist_io.files import check_writable

    check_writable(out, [config.PATH])
    with progress_bar() as progress:
        placer_plugin.pretrain(out, designs, progress=progress, notify=tell, **options)
    click.echo(click.format_filename(out))


@click.command()
@click.argument("name", type=click.Choice(NAMES, case_sensitive=False))
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets the table, the JSON and the plots.")
@click.option("--preset", type=click.Choice(PRESETS), default="cpu", show_default=True, help="How much work to do.")
@click.option("--seeds", type=int, help="How many, from --seed on.  [default: the preset's]")
@click.option("--tiles", type=PATH, metavar="DESIGN", help="For table1: a real design to test on tiles of.")
@threads_option
@seed_option
@reporting_errors
def study(name: str, out: Path, **options: Any) -> None:
    """Run an experiment of the Loop-Freeze-Steer paper. Run it again to resume after a kill."""
    with progress_bar(logged=True) as progress:
        placer_plugin.study(name, out, progress=progress, **options)
    click.echo((out / "table.md").read_bytes(), nl=False)
