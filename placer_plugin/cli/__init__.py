"""The `placer-plugin` command: a thin shell around `placer_plugin.api`, which is imported only once it is needed."""

import gc
import multiprocessing
import os
import sys

import click

from placer_plugin.cli.failures import BAD_INPUT, INTERRUPTED, clean_up_when_killed
from placer_plugin.cli.place import place, refine
from placer_plugin.cli.terminal import complain
from placer_plugin.cli.tools import check, features, flows, generate
from placer_plugin.cli.training import adapt, pretrain, study


@click.group(
    commands=[place, refine, adapt, check, features, generate, pretrain, study, flows],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="placer-plugin", prog_name="placer-plugin")
def cli() -> None:
    """Place chip designs with a looped graph network."""


def run(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        return cli.main(arguments, prog_name="placer-plugin", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        complain(f"{error.format_message().rstrip('.')}; see --help")
    except click.Abort:
        return INTERRUPTED
    return BAD_INPUT


def main() -> None:
    # Torch and numba make half a million lasting objects. Sweeping them, then and at exit, costs half a second.
    gc.set_threshold(500_000)
    # Torch then asks for huge pages. On millions of cells, faulting in small ones is a third of the network's passes.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # BLAS has little to do here, and each of its threads reserves memory as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With any other method numba makes a semaphore, which a killed process would leave behind.
    multiprocessing.set_start_method("spawn", force=True)
    clean_up_when_killed()
    status = run()
    gc.freeze()
    sys.exit(status)
