"""What a design keeps of its LEF, DEF and Verilog, to be written back."""

from dataclasses import dataclass

from netlist_io.design import Array
from netlist_io.lefdef.boundary import Slots
from netlist_io.lefdef.deffile import DefFile
from netlist_io.lefdef.library import Library, Master
from netlist_io.lefdef.rows import RowPlan


@dataclass(frozen=True)
class DefSource:
    """The design's cells are its instances, and then its IO pins."""

    file: DefFile  # with the die and rows that were made for it, if any
    library: Library
    plan: RowPlan
    masters: list[Master]
    cell_master: Array  # (instances,)
    cell_record: Array  # (instances,) among the file's COMPONENTS, or NONE
    port_record: Array  # (ports,) among its PINS, or NONE
    port_direction: Array
    slots: Slots | None
    net_record: Array  # (nets,) the one of that name among its NETS, or NONE
    pin_names: Array  # (pins,)
    removed_fillers: dict[str, int]  # master -> count
    from_verilog: bool
    made_die: bool

    @property
    def instances(self) -> int:
        return len(self.cell_master)

    @property
    def abstract(self) -> bool:
        """Its sizes are made up, as no LEF was given."""
        return not self.library.paths
