"""What the pipeline asks of a kind of chip."""

from typing import TYPE_CHECKING, Protocol

from netlist_io import Design, Placement
from netlist_io.arrays import Boxes, Floats, Indices, Mask, Points
from placer_plugin.options import Options
from placer_plugin.prepare.pieces import Piece
from placer_plugin.prepare.preparation import Prepared

if TYPE_CHECKING:
    from placer_plugin.refinement import Annealing


class Legalizer(Protocol):
    """Takes one run of the loop to a legal placement. Corners are those of `design` unless they come in a placement."""

    @property
    def design(self) -> Design:
        """As the loop sees it."""

    def to_loop(self, xy: Points) -> Points:
        """From the corners of the back end's design."""

    def settle_macros(self, xy: Points, settled: Mask) -> Points:
        """`xy` with its macros legal. The `settled` ones are so already."""

    def legalize(self, xy: Points, stage: str, weight: Floats | None = None) -> Placement:
        """As far as that stage asks. In a timed run, which needs rows, cells of more `weight` move less."""

    def refine(self, legal: Placement, how: Annealing) -> Placement:
        """`legal` is the last result of this or of `legalize`."""

    def finish(self, placement: Placement, stage: str) -> Placement:
        """The placement of the back end's design."""


class Backend(Protocol):
    """For one design. Only `legalizer` imports torch."""

    advice: str  # for when no legal placement is found

    def prepare(self, options: Options) -> Prepared:
        """Refuses a design that plainly cannot fit."""

    def utilization(self) -> float: ...

    def cores_to_try(self, start: Points | None) -> list[Design]:
        """The design, on the whole core or on parts of it. `start` is the corners of an earlier placement."""

    def legalizer(self) -> Legalizer: ...

    def broken_rules(self, placement: Placement, *, macros_only: bool) -> dict[str, Indices]:
        """The cells that break each rule."""

    def scored(self) -> Design:
        """Without the pins that do not count in wirelength and congestion."""

    def own_figures(self, placement: Placement) -> dict[str, float]:
        """What the report has only for this kind of chip."""

    def shapes(self, placement: Placement) -> dict[str, Boxes]:
        """What a plot shows, by label and from the back to the front."""

    def logic(self) -> Mask:
        """The small movable cells."""

    def piece(self, layout: Placement, window: Boxes) -> Piece:
        """The logic in a window, as a design of its own."""
