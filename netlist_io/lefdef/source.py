"""What a design keeps of its LEF, DEF and Verilog, to be written back."""

from dataclasses import dataclass, field

import numpy as np

from netlist_io.arrays import Boxes, Indices, Integers, Mask, Names
from netlist_io.design import Design
from netlist_io.lefdef.added import Added
from netlist_io.lefdef.boundary import PinShapes
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library, Master
from netlist_io.lefdef.pin_rules import PinRules
from netlist_io.lefdef.rows import RowPlan


@dataclass(frozen=True)
class Supplies:
    """What a netlist connects to supply pins, and its supply ports that the floorplan lacks."""

    cell: Indices
    pin_names: Names
    net: Indices
    port_names: Names
    port_net: Indices
    port_direction: Integers


@dataclass(frozen=True)
class DefSource:
    file: DefFile  # with the die and rows that were made for it, if any
    library: Library
    plan: RowPlan
    masters: list[Master]
    cell_record: Indices  # (instances,) among the file's COMPONENTS, or NONE
    has_halo: Mask  # (instances,) in the file
    port_record: Indices  # (ports,) among its PINS, or NONE
    port_direction: Integers
    port_rectangle: Boxes  # (ports, 4) as in `Ports`
    pin_shapes: PinShapes | None  # on the design's slots
    net_record: Indices  # (nets,) the one of that name among its NETS, or NONE
    supplies: Supplies
    filler_names: Names  # of the fillers that the design leaves out
    filler_master: Indices
    from_verilog: bool
    made_rows: bool
    pin_rules: PinRules = field(default_factory=PinRules)
    taps: Added = field(default_factory=Added.none)  # and end caps, that were asked for

    @property
    def instances(self) -> int:
        return len(self.cell_record)


@dataclass(frozen=True)
class DefDesign(Design):
    """Its cells are its instances, and then its IO pins."""

    source: DefSource = field(kw_only=True)

    @property
    def instance_masters(self) -> Names:
        """(instances,) their names"""
        return self.master_names[self.cell_master[: self.source.instances]]

    @property
    def net_use(self) -> Names:
        """(nets,) GROUND or POWER for a constant, and otherwise empty."""
        return np.array(["GROUND", "POWER", ""], object)[self.net_level]
