"""What blocks are packed against."""

import numpy as np

from netlist_io.arrays import Boxes, Indices, Mask
from netlist_io.design import FENCE, GUIDE, Design
from netlist_io.geometry import overlaps, uncovered
from netlist_io.stacks import stacked


def walls_of(design: Design, blocks: Indices, outside: Boxes) -> tuple[Boxes, Mask]:
    """The core's four sides and all that is in some block's way; and whose way they are in."""
    core = design.core
    regions = design.constraints.regions
    home = design.constraints.region[blocks]
    sides = np.tile(core, (4, 1))
    sides[range(4), [2, 3, 0, 1]] = core
    sides[range(4), range(4)] += np.array([-1, -1, 1, 1]) * (core[2:] - core[:2]).max()
    everyone = np.ones(len(blocks), bool)
    kinds = [(stacked(np.vstack([design.obstacles, outside])), everyone)]
    for region in range(len(regions)):
        if regions.kind[region] != GUIDE:
            kinds.append((stacked(uncovered(core, regions.boxes_of(region))), home == region))
        if regions.kind[region] == FENCE:
            kinds.append((regions.boxes_of(region), home != region))
    inside = [(boxes[np.unique(overlaps(core[None], boxes)[1])], hinders) for boxes, hinders in kinds if hinders.any()]
    kinds = [
        (sides, everyone),
        *((boxes.clip(np.tile(core[:2], 2), np.tile(core[2:], 2)), who) for boxes, who in inside),
    ]
    walls = np.vstack([boxes for boxes, _ in kinds])
    return walls, np.hstack([np.repeat(hinders[:, None], len(boxes), 1) for boxes, hinders in kinds])
