"""The search for the blocks' places. A quick run shows which cells belong together. On clusters of those, the blocks
are then arranged for the logic, and the logic is placed for the blocks, in turns.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Boxes, Indices, Points
from netlist_io.design import NONE
from netlist_io.geometry import areas, outside_polygon
from netlist_io.lefdef import DefDesign
from netlist_io.lefdef.areas import read_die
from netlist_io.lefdef.block_pins import BlockPins
from netlist_io.notices import notify
from netlist_io.sites import free_segments
from placer_plugin.devices.choice import choose_device, run_on
from placer_plugin.options import Options
from placer_plugin.pipeline.models import model_for
from placer_plugin.pipeline.stages import Pipeline
from placer_plugin.prepare.arrays import AROUND_LOGIC, AT_EDGES, Arrays
from placer_plugin.prepare.channels import beyond_halos
from placer_plugin.prepare.clusters import Clustered, clustered
from placer_plugin.prepare.followers import leaders
from placer_plugin.prepare.pockets import pockets, without_hidden_slots
from placer_plugin.prepare.preparation import Prepared
from placer_plugin.refinement.mirror import mirror_macros
from placer_plugin.scoring import weighted_length

if TYPE_CHECKING:
    from placer_plugin.timing import Timer

_CLUSTERS = 2000
_TURNS = {"low": 2, "default": 3, "high": 8}
_LATER_WARMTH = 0.4
_FULLEST = 0.9  # Channels are narrowed to keep the utilization under this.
_SPARSE = 0.45  # Under it, the edges may be far from the logic, and no pressure drives that into aisles.
_EDGE_BONUS = 1.05  # Blocks go to the edges unless wires would be longer by more than this.
_MOST_BLOCKS = 2000


class Arranged(NamedTuple):
    placement: Placement  # of the prepared design. Only the blocks' places are final.
    taken: Boxes  # the room that each has, if they are in arrays
    aisles: bool = False  # Cells may use what the halos leave of that.


class _Trial(NamedTuple):
    cost: float
    placement: Placement  # of the clustered design
    taken: Boxes


def arrange(prepared: Prepared, options: Options, timer: Timer | None, *, in_arrays: bool) -> Arranged:
    """If arrays do not fit, blocks stay where the quick run has left them."""
    design = prepared.design
    assert isinstance(design, DefDesign)
    quick = replace(options, stage="global", routability=False, loops=None)
    model = model_for(prepared.original, quick)

    def place(design: Design, effort: str = "default") -> Placement:
        device = choose_device(options.device, options.threads, int((~design.fixed).sum()))
        own = replace(quick, effort=effort)
        return run_on(device, options.device, lambda device: Pipeline(design, device).run(model, own).placement)[0]

    is_block = design.constraints.block & ~design.fixed
    blocks = np.flatnonzero(is_block)
    sparse = _utilization(design, design.size[blocks]) < _SPARSE
    # A hurried run throws blocks outwards, which does no harm if they are to go to the edges.
    first = place(design, "low" if options.effort == "low" or (in_arrays and not sparse) else "default")
    if in_arrays and len(blocks) <= _MOST_BLOCKS:
        centres = design.centres(first)
        leader = leaders(design, is_block)
        small = clustered(_with_timing(design, first, timer), centres, _CLUSTERS, is_block, leader)
        start = small.gather(centres)
        start.xy[small.loose_pins] = first.xy[design.loose_pins]
        aisles = sparse and bool((leader != NONE).any())
        styles = (AT_EDGES, AROUND_LOGIC) if sparse else (AT_EDGES,)
        for size, share in _sizes(prepared, design, blocks, aisles):
            arrays = [
                Arrays(small, small.body[blocks], size, style, _off_the_die(design), options.seed) for style in styles
            ]
            if trials := [
                trial for each in arrays for trial in _trials(small, start, each, place, _TURNS[options.effort])
            ]:
                _, best, taken = min(trials, key=lambda trial: trial.cost)
                first.xy[blocks] = best.xy[small.body[blocks]]
                first.orientation[blocks] = best.orientation[small.body[blocks]]
                if share < 1:
                    notify(f"{design.name}: the core is too full for channels as wide as its blocks' pins need.")
                return Arranged(first, taken, aisles)
    return Arranged(mirror_macros(design, first), np.zeros((0, 4)))


def _with_timing(design: Design, placement: Placement, timer: Timer | None) -> Design:
    if timer is None:
        return design
    from placer_plugin.timing.weights import TimingWeights

    weights = TimingWeights(design, timer)
    weights.update(placement)
    return replace(design, net_weight=design.net_weight * weights.net)


def _sizes(prepared: Prepared, design: DefDesign, blocks: Indices, aisles: bool) -> list[tuple[Points, float]]:
    """The room to give the blocks, from the most generous on, each with the share of their channels that it has."""
    bare = design.size[blocks]
    on_tracks = bare + 2 * BlockPins(design).reach(blocks)
    channels = 2 * beyond_halos(design, blocks, prepared.inset[blocks], aisles=aisles)
    if not channels.any():
        return [(on_tracks, 1), (bare, 1)]
    roomy = [(on_tracks + share * channels, share) for share in (1, 0.5, 0.25)]
    return [*(each for each in roomy if _utilization(design, each[0]) <= _FULLEST), (on_tracks, 0), (bare, 0)]


def _utilization(design: Design, size: Points) -> float:
    """Of what blocks of those sizes leave."""
    free = areas(free_segments(design.rows, design.obstacles).boxes).sum() - size.prod(1).sum()
    return float(design.size[~design.fixed & ~design.constraints.block].prod(1).sum() / max(free, 1e-9))


def _off_the_die(design: DefDesign) -> Boxes:
    """The parts of the core that lie outside the die, or as near to its edge as the core keeps from it."""
    corners = read_die(design.source.file)
    if len(corners) <= 4:
        return np.zeros((0, 4))
    margin = np.append(design.core[:2] - corners.min(0), corners.max(0) - design.core[2:]).clip(0)
    return outside_polygon(corners, design.core) + margin[[2, 3, 0, 1]] * [-1, -1, 1, 1]


def _trials(
    small: Clustered, placement: Placement, arrays: Arrays, place: Callable[[Design], Placement], turns: int
) -> Iterator[_Trial]:
    """There are none if the blocks do not fit."""
    for turn in range(turns):
        if (arranged := arrays.arrange(placement, _LATER_WARMTH if turn else 1)) is None:
            return
        taken = arrays.boxes
        held = without_hidden_slots(small.with_fixed(small.macro, arranged), taken)
        placement = (
            arranged if held.fixed.all() else place(held.with_blockages(np.vstack([taken, pockets(held, taken)])))
        )
        cost = weighted_length(small, placement) / (_EDGE_BONUS if arrays.style == AT_EDGES else 1)
        yield _Trial(cost, placement, taken)
