"""What placement needs of a LEF library. Lengths are in microns."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from netlist_io.errors import InputError
from netlist_io.layers import Layer
from netlist_io.names import listed
from netlist_io.netlist import Netlist, Terminal

Box = tuple[float, float, float, float]
_BUS_BIT = re.compile(r"(.+)[\[<({](-?\d+)[\]>)}]")
# Some libraries give these cells no class of their own.
_TAP_NAME = re.compile("tap|endcap", re.IGNORECASE)
_FILLER_NAME = re.compile("fill|feed", re.IGNORECASE)
_TIE_SIGNS = {
    "POWER": re.compile("tie_?(h|1)|logic_?1| hi? $", re.IGNORECASE),
    "GROUND": re.compile("tie_?(l|0)|logic_?0| lo? $", re.IGNORECASE),
}
_DECAP_NAME = re.compile("cap", re.IGNORECASE)


@dataclass
class Site:
    name: str
    width: float = 0.0
    height: float = 0.0
    is_pad: bool = False
    mirrors: bool = False  # It has SYMMETRY Y, so its cells may be mirrored.
    pattern: list[tuple[str, bool]] = field(default_factory=list)  # its rows from the bottom: site, upside down


@dataclass
class Pin:
    name: str
    use: str = ""
    drives: bool = False
    shapes: list[Box] = field(default_factory=list)  # from the master's lower-left corner
    layers: set[str] = field(default_factory=set)
    shape_layers: list[str] = field(default_factory=list)

    @property
    def supply(self) -> bool:
        return self.use in ("POWER", "GROUND")


@dataclass
class Master:
    name: str
    kind: tuple[str, ...] = ("CORE",)  # the words of its CLASS
    width: float = 0.0
    height: float = 0.0
    site: str = ""
    symmetry: frozenset[str] = frozenset()
    pins: dict[str, Pin] = field(default_factory=dict)
    obstructions: Pin = field(default_factory=lambda: Pin("OBS"), compare=False)
    fault: InputError | None = field(default=None, compare=False)  # It matters only to a design that uses the master.

    @cached_property
    def buses(self) -> dict[str, dict[int, Pin]]:
        buses: dict[str, dict[int, Pin]] = {}
        for name, pin in self.pins.items():
            if bit := _BUS_BIT.fullmatch(name):
                buses.setdefault(bit[1], {})[int(bit[2])] = pin
        return buses

    @property
    def stays_put(self) -> bool:
        """Pads, taps and end caps belong to the floorplan, whatever status a DEF gives them."""
        tap = not self.has_signals and ("WELLTAP" in self.kind or bool(_TAP_NAME.search(self.name)))
        return tap or self.kind[0] in ("PAD", "ENDCAP", "COVER", "RING")

    @property
    def is_physical_only(self) -> bool:
        """A filler or a decap."""
        return self.kind[0] == "CORE" and not self.has_signals and not self.stays_put and not self.fault

    @property
    def is_filler(self) -> bool:
        """It only continues the wells and rails, so a result may do without it."""
        plain = "SPACER" in self.kind or bool(_FILLER_NAME.search(self.name))
        return self.is_physical_only and plain and not _DECAP_NAME.search(self.name)

    @property
    def is_decap(self) -> bool:
        """Or any other cell with only supply pins that may be there for a purpose."""
        return self.is_physical_only and not self.is_filler

    @property
    def is_tie(self) -> bool:
        signals = [pin for pin in self.pins.values() if not pin.supply]
        return self.kind[0] == "CORE" and bool(signals) and all(pin.drives for pin in signals)

    @property
    def has_signals(self) -> bool:
        return not all(pin.supply for pin in self.pins.values())

    def tie_use(self, pin: Pin) -> str:
        """POWER or GROUND, if the class or the names show which level a tie cell's output has."""
        words = " ".join([*self.kind, self.name, pin.name, ""])
        return next((use for use, sign in _TIE_SIGNS.items() if sign.search(words)), "")

    def offset(self, pin: Pin) -> tuple[float, float]:
        """From the master's centre to the centre of the box around the pin's shapes."""
        if not pin.shapes:
            return 0.0, 0.0
        left, bottom, right, top = zip(*pin.shapes, strict=True)
        return (min(left) + max(right) - self.width) / 2, (min(bottom) + max(top) - self.height) / 2

    def rail(self, y: float) -> str:
        """The use of the one supply that lies on the horizontal line at `y`, or nothing."""
        uses = {pin.use for pin in self.pins.values() if pin.supply and any(s[1] <= y <= s[3] for s in pin.shapes)}
        return uses.pop() if len(uses) == 1 else ""

    def pin_for(self, terminal: Terminal) -> Pin | None:
        if not terminal.bit and terminal.port in self.pins:
            return self.pins[str(terminal.port)]
        if not terminal.bit and (bit := _BUS_BIT.fullmatch(str(terminal.port))):  # Each file has its own brackets.
            return self.buses.get(bit[1], {}).get(int(bit[2]))
        bus = self.buses.get(str(terminal.port), {})
        if terminal.subscript is not None:
            return bus.get(terminal.subscript)
        return bus.get(min(bus, default=0) + terminal.bit)


@dataclass
class Library:
    units: int = 0  # to a micron
    grid: float = 0.0
    sites: dict[str, Site] = field(default_factory=dict)
    layers: dict[str, Layer] = field(default_factory=dict)  # from the bottom up
    masters: dict[str, Master] = field(default_factory=dict)
    ambiguous: dict[str, tuple[Path, Path]] = field(default_factory=dict)  # masters that two files define differently
    paths: tuple[Path, ...] = ()
    spaces_edges: bool = False  # It has a table of spacings between the edges of cells.

    @property
    def routing_layers(self) -> list[Layer]:
        return [layer for layer in self.layers.values() if layer.routing]

    def site(self, name: str, user: str) -> Site:
        if name not in self.sites:
            raise InputError(f"no LEF defines the site {name!r} of {user}; add the technology LEF with --lef")
        return self.sites[name]

    def masters_of(self, netlist: Netlist) -> list[Master]:
        """The master of each type of cell."""
        if unknown := [name for name in netlist.types if name not in self.masters]:
            cause = f"no LEF defines {listed(unknown)}; add the LEF of these cells with --lef"
            raise netlist.unknown_type(cause, netlist.types.index(unknown[0]))
        return list(map(self.usable, netlist.types))

    def usable(self, name: str) -> Master:
        if name in self.ambiguous:
            first, second = self.ambiguous[name]
            raise InputError(f"defines {name!r} differently than {first}; leave one of the two out", second)
        if fault := self.masters[name].fault:
            raise fault
        return self.masters[name]


def pins_of(netlist: Netlist, masters: list[Master]) -> list[Pin]:
    """The LEF pin of each terminal."""
    pins = []
    for index, terminal in enumerate(netlist.terminals):
        master = masters[terminal.type]
        if isinstance(terminal.port, int):
            cause = f"{master.name!r} is connected by position, but LEF gives no order; name the ports, or add its stub"
            raise netlist.error_at_terminal(cause, index)
        if (pin := master.pin_for(terminal)) is None:
            what = f"bit {terminal.bit} of {terminal.port!r}" if terminal.bit else f"pin {terminal.port!r}"
            raise netlist.error_at_terminal(f"the LEF of {master.name!r} has no {what}; use the matching LEF", index)
        pins.append(pin)
    return pins
