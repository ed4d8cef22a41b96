"""The stages of a run that stays with a placement: give new cells a place, legalize, and perhaps anneal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import AnyArray, Floats, Mask
from netlist_io.design import FIRST_SIDEWAYS
from netlist_io.geometry import overlaps
from placer_plugin.legalize import close_one_site_gaps, on_rows, utilization
from placer_plugin.legalize.loose_pins import LoosePins
from placer_plugin.legalize.mending import mend, with_macros_mended
from placer_plugin.options import EFFORTS, ROUTABLE_DENSITY, Options, Progress
from placer_plugin.pipeline.stopwatch import Stopwatch
from placer_plugin.prepare.preparation import Prepared
from placer_plugin.prepare.revision import among_neighbours, far_from_placed
from placer_plugin.prepare.rigid import merge_groups
from placer_plugin.routing.relief import Relief

if TYPE_CHECKING:
    from placer_plugin.devices.cpu import Device
    from placer_plugin.global_place.loop import GlobalPlacement
    from placer_plugin.timing import Timer
    from placer_plugin.timing.weights import TimingWeights

_MOST_FAR = 100  # new cells with no placed neighbour. More are a piece of logic, which needs the loop.
_FIRMNESS = 5.0  # the weight of a cell that should have been held, but has no legal place


@dataclass
class Incremental:
    """Placements are those of `design`, unless it says otherwise."""

    prepared: Prepared
    options: Options
    timer: Timer | None
    stopwatch: Stopwatch
    progress: Progress

    def __post_init__(self) -> None:
        self._merged = merge_groups(self.prepared.design)
        self.design = self._merged.design
        self.device: Device | None = None
        self.run: GlobalPlacement | None = None

    def restored(self, placement: Placement) -> Placement:
        """For the prepared design's original."""
        return self.prepared.restored(self._merged.expand(placement), is_legal=True)

    def legalized(self, start: Placement, firm: Mask) -> Placement:
        """`start` is for the prepared design's original, with NaN for new cells. The `firm` ones move least."""
        is_new = self.of_bodies(np.isnan(start.xy[:, 0]))
        guess = self._merged.gather(self.prepared.stand_in_corners(among_neighbours(self.prepared.original, start)))
        upright = (start.orientation < FIRST_SIDEWAYS) & ~self.prepared.design.constraints.block
        placement = self.design.placed(guess, self.of_bodies(start.orientation * upright))
        placement = self._with_pins_placed(placement, guess, ~is_new)
        design = self.design
        placement = with_macros_mended(design, placement, is_new)
        boxes = design.boxes(placement)
        is_new[overlaps(boxes, boxes[is_new & design.constraints.block], most=1)[0]] = True  # Their places are gone.
        is_new &= ~design.fixed & ~design.macro
        if far_from_placed(design, is_new).sum() <= _MOST_FAR:
            return self._mended(placement, is_new, firm)
        legal = self._mended(self._globally_placed(placement, is_new), is_new, firm, has_wish=True)
        return self.annealed(legal, ~is_new) if self.options.stage == "detailed" else legal

    def of_bodies(self, values: AnyArray) -> AnyArray:
        """From values for the prepared design's cells."""
        own = np.empty(self.design.cells, values.dtype)
        own[self._merged.body] = values
        return own

    def _with_pins_placed(self, placement: Placement, guess: Floats, known: Mask) -> Placement:
        """IO pins that had a place take the nearest slot, and the others one near their logic. Then all stay."""
        design = self.design
        pins = design.loose_pins
        if len(pins):
            placement.xy[pins] = guess[pins]
            unwired = design.without_pins(np.isin(design.pin_cell, pins[known[pins]]))
            placement.xy[pins] = LoosePins(unwired).assign(placement)
            self.design = design.with_loose_pins_at(placement.xy[pins])
        return placement

    def _timing_weights(self, design: Design) -> TimingWeights | None:
        if self.timer is None:
            return None
        from placer_plugin.timing.weights import TimingWeights

        return TimingWeights(design, self.timer)

    def _mended(self, placement: Placement, is_new: Mask, firm: Mask, has_wish: bool = False) -> Placement:
        weights = self._timing_weights(self.design)
        design = weights.reweigh(self.design, placement) if weights else self.design
        weight = np.where(self.of_bodies(firm), _FIRMNESS, weights.cell if weights else 1.0)
        return mend(design, placement, is_new, weight, has_wish=has_wish)

    def _on_device[T](self, cells: int, work: Callable[[Device], T]) -> T:
        with self.stopwatch.timing("import"):
            from placer_plugin.devices.choice import choose_device, run_on

            device = choose_device(self.options.device, self.options.threads, cells)
        result, self.device = run_on(device, self.options.device, work)
        return result

    def _globally_placed(self, placement: Placement, cells: Mask) -> Placement:
        """The loop spreads the marked cells over the room that the others leave."""
        design = replace(self.design.with_fixed(~cells, placement), loose_pins=self.design.loose_pins[:0])

        def run(device: Device) -> Placement:
            from placer_plugin.pipeline.models import model_for
            from placer_plugin.pipeline.stages import Pipeline

            options = replace(self.options, stage="global", density=min(max(ROUTABLE_DENSITY, utilization(design)), 1))
            pipeline = Pipeline(design, device, None, self.timer, stopwatch=self.stopwatch, progress=self.progress)
            placed, self.run = pipeline.run(model_for(design, options), options)
            return placed

        return self._on_device(int(cells.sum()), run)

    def annealed(self, legal: Placement, still: Mask, *, effort: float = 1, trees: float = 0, **how: Any) -> Placement:
        """The marked cells and the macros stay. `how` is fields of `Annealing`.

        A large net's length is taken from its Steiner tree for the share `trees`, and from its box for the rest.
        """
        design = self.design.with_fixed(still | self.design.macro, legal)
        if design.fixed.all():
            return legal
        weights = self._timing_weights(design)
        relief = Relief(design)
        by_trees = trees > 0 and relief.follows_trees

        def reweigh(boxed: Design, placement: Placement) -> Design:
            boxed = weights.reweigh(boxed, placement) if weights else boxed
            if not by_trees:
                return boxed
            forked = relief.reweigh(boxed, placement)
            of_boxes = np.pad(boxed.relative_net_weight, (0, forked.nets - boxed.nets))
            return replace(forked, net_weight=trees * forked.net_weight + (1 - trees) * of_boxes)

        def run(device: Device) -> Placement:
            from placer_plugin.refinement import Annealing, default_moves, refine

            moves = max(round(default_moves(design) * EFFORTS[self.options.effort].moves * effort), 1)
            annealing = Annealing(moves, self.options.seed, device, progress=partial(self.progress, "refine"), **how)
            return refine(design, legal, replace(annealing, reweigh=reweigh) if weights or by_trees else annealing)

        with self.stopwatch.timing("refine"):
            placement = self._on_device(int((~design.fixed).sum()), run)
        if design.constraints.one_site_gaps:
            return placement
        return on_rows(design, close_one_site_gaps(design, placement.xy), placement.orientation)
