"""Joining boxes that stand on each other."""

import numpy as np

from netlist_io.arrays import Boxes
from netlist_io.design import TOLERANCE


def stacked(boxes: Boxes) -> Boxes:
    """The same area in fewer boxes: those with the same left and right edges that touch become one."""
    if not len(boxes):
        return boxes
    boxes = boxes[np.lexsort((boxes[:, 1], boxes[:, 2].round(6), boxes[:, 0].round(6)))]
    continues = (abs(np.diff(boxes[:, ::2], axis=0)) <= TOLERANCE).all(1) & (boxes[1:, 1] <= boxes[:-1, 3] + TOLERANCE)
    first = np.flatnonzero(np.append(True, ~continues))
    return np.column_stack([boxes[first, :3], np.maximum.reduceat(boxes[:, 3], first)])
