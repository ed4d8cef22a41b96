"""Standard cells and macros on rows of sites."""

from dataclasses import dataclass

import numpy as np

from netlist_io import Design, Placement
from netlist_io.arrays import Boxes, Indices, Mask, Points
from netlist_io.geometry import areas
from placer_plugin import legalize
from placer_plugin.backends.interface import Legalizer
from placer_plugin.options import Options
from placer_plugin.prepare import pieces, window
from placer_plugin.prepare.preparation import Prepared, prepare_for_rows
from placer_plugin.scoring import rows


@dataclass
class RowBackend:
    design: Design
    advice: str = "enlarge the core"

    def prepare(self, options: Options) -> Prepared:
        prepared = prepare_for_rows(self.design, options)
        legalize.check_fit(prepared.design)
        return prepared

    def utilization(self) -> float:
        return legalize.utilization(self.design)

    def cores_to_try(self, start: Points | None) -> list[Design]:
        return window.cores_to_try(self.design, start)

    def legalizer(self) -> Legalizer:
        from placer_plugin.backends.row_legalizer import RowLegalizer

        return RowLegalizer(self.design)

    def broken_rules(self, placement: Placement, *, macros_only: bool) -> dict[str, Indices]:
        return rows.broken_rules(self.design, placement, macros_only=macros_only)

    def scored(self) -> Design:
        """IO pins that a given floorplan leaves unplaced do not count, so that figures compare with other placers'."""
        design = self.design
        if design.made_floorplan or not len(design.loose_pins):
            return design
        return design.without_pins(np.isin(design.pin_cell, design.loose_pins))

    def own_figures(self, placement: Placement) -> dict[str, float]:
        return {}

    def shapes(self, placement: Placement) -> dict[str, Boxes]:
        design = self.design
        boxes = design.boxes(placement)
        fixed = np.vstack([design.obstacles, boxes[design.fixed & ~design.blocking]])
        return {
            "rows": design.rows.boxes,
            "cells": boxes[self.logic()],
            "macros": boxes[design.macro],
            "fixed": fixed[areas(fixed) > 0],
        }

    def logic(self) -> Mask:
        return ~self.design.fixed & ~self.design.macro

    def piece(self, layout: Placement, window: Boxes) -> pieces.Piece:
        return pieces.on_rows(self.design, layout, self.logic(), window)
