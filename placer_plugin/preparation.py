"""From a design as it was read to the one that the stages place, and the defaults that depend on its kind."""

import math
from dataclasses import dataclass, replace

from netlist_io.design import Array, Design
from netlist_io.errors import InputError
from placer_plugin import legalize
from placer_plugin.clearance import with_clearances
from placer_plugin.options import ROUTABLE_DENSITY, Options


@dataclass(frozen=True)
class Prepared:
    design: Design  # with its clearances
    inset: Array  # (cells, 2) from each of its cells' corners to the real one's
    options: Options  # with a density and a routability
    utilization: float


def prepare(design: Design, options: Options) -> Prepared:
    """Refuses a design that plainly cannot fit. Only one on a real library or device will be routed."""
    cleared = with_clearances(design, options.padding, channels=options.routability is not False)
    legalizer = legalize.fpga if design.fpga else legalize
    legalizer.check_fit(cleared.design)
    full, routed = legalizer.utilization(cleared.design), design.lefdef is not None and not design.lefdef.abstract
    if options.density is not None and options.density < full - 1e-9:
        raise InputError(
            f"{design.name}: density {options.density:g} is under the utilization; "
            f"choose at least {math.ceil(full * 100) / 100:g}, or leave it out"
        )
    density = options.density or max(ROUTABLE_DENSITY if routed else 1.0, full)
    routability = (routed or design.fpga is not None) if options.routability is None else options.routability
    return Prepared(cleared.design, cleared.inset, replace(options, density=density, routability=routability), full)
