"""What to train on: a family's small or timed designs whole, and pieces of the others."""

import numpy as np

from netlist_io import InputError
from placer_plugin.adaptation.budget import fresh_run_seconds
from placer_plugin.adaptation.family import Member, example_of
from placer_plugin.devices.cpu import CPU
from placer_plugin.global_place.pacing import PRETRAINING_LOOPS
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.options import Options
from placer_plugin.training.pieces import cut_pieces
from placer_plugin.training.rollouts import Example, Rollouts

_EXAMPLES = 24
_PIECE_CELLS = 3000
_LARGEST_WHOLE = 2 * _PIECE_CELLS
_LARGEST_WITH_MACROS = 30_000
_MOST_CELLS = 1_000_000  # in memory at once
_CUTTING_SHARE = 0.1  # of the time; a large design has to be placed before it can be cut


def _stays_whole(example: Example) -> bool:
    """A piece has no paths to time, and no macros."""
    has_macros = example.design.macro.any() and not example.design.constraints.shared_sites
    return example.timer is not None or example.movable <= (_LARGEST_WITH_MACROS if has_macros else _LARGEST_WHOLE)


def training_set(
    members: list[Member], base: PlacementNetwork, options: Options, to_reference: bool, seconds: float
) -> tuple[list[Example], float]:
    """The examples, and the time that cutting them is planned to take."""
    random = np.random.default_rng(options.seed)
    chosen = list[Example]()
    planned = 0.0
    for k in random.permutation(len(members))[:_EXAMPLES]:
        if planned > _CUTTING_SHARE * seconds or sum(each.movable for each in chosen) > _MOST_CELLS:
            break
        chosen.append(example_of(members[k], options, to_reference))
        planned += 0 if _stays_whole(chosen[-1]) else fresh_run_seconds(chosen[-1], PRETRAINING_LOOPS)
    examples = []
    for whole in chosen:
        if _stays_whole(whole):
            examples.append(whole)
            continue
        if whole.reference is None:
            with CPU.in_use():
                layout = Rollouts(whole, options.seed).run(base, PRETRAINING_LOOPS, options.seed).placement
        elif np.isnan(whole.reference[~whole.design.fixed]).any():
            cause = "is too large to train on whole, and its reference leaves cells out, so it cannot be cut"
            raise InputError(f"{cause}; leave out --objective reference", whole.design.sources[0])
        else:
            layout = whole.design.placed(whole.reference)
        examples += cut_pieces(whole, layout, _PIECE_CELLS, _EXAMPLES // len(chosen), random)
    return examples, planned
