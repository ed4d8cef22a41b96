"""What each type of cell takes up on an UltraScale device, whether or not a contest's library lists it."""

import re
from typing import NamedTuple

RESOURCES = ("LUT", "FF", "CARRY8", "DSP48E2", "RAMB36E2", "URAM288", "IO")
LUT, FF, CARRY, DSP, BRAM, URAM, IO = range(len(RESOURCES))
MACROS = (DSP, BRAM, URAM)
SLICE_SLOTS = 16  # of LUTs, and of flip-flops
PAIR_INPUTS = 5  # the distinct inputs that two LUTs may have and still share a pair of slots
SET_RESET = ("R", "S", "CLR", "PRE")
CLOCK_PINS = ("C", "CLK", "WCLK")
_OUTPUT = re.compile(r"O\d?|Q\d*|CO|P|PCOUT|[SD]PO|DO\w*|\w+OUT")


class Primitive(NamedTuple):
    resource: int
    slots: int = 1  # A carry site has two, and a LUT6 takes a pair.
    mux: bool = False  # It takes no slots itself, but joins the LUTs in that many.
    asynchronous: bool = False


def _all(names: str, primitive: Primitive) -> dict[str, Primitive]:
    return dict.fromkeys(names.split(), primitive)


PRIMITIVES = {
    **_all("LUT1 LUT2 LUT3 LUT4 LUT5 INV", Primitive(LUT)),
    **_all("LUT6 LUT6_2 CFGLUT5 SRL16E SRLC16E SRLC32E RAM32X1S RAM64X1S", Primitive(LUT, 2)),
    **_all("RAM32X1D RAM64X1D RAM128X1S", Primitive(LUT, 4)),
    **_all("RAM32M RAM64M RAM128X1D RAM256X1S", Primitive(LUT, 8)),
    **_all("RAM32M16 RAM64M8 RAM256X1D RAM512X1S RAM32X16DR8 RAM64X8SW", Primitive(LUT, 16)),
    "MUXF7": Primitive(LUT, 4, mux=True),
    "MUXF8": Primitive(LUT, 8, mux=True),
    "MUXF9": Primitive(LUT, 16, mux=True),
    **_all("FDRE FDSE", Primitive(FF)),
    **_all("FDCE FDPE", Primitive(FF, asynchronous=True)),
    "CARRY4": Primitive(CARRY),
    "CARRY8": Primitive(CARRY, 2),
    **_all("DSP48E2 DSP48E1", Primitive(DSP)),
    **_all("RAMB36E2 RAMB36E1 RAMB18E2 RAMB18E1 FIFO36E2 FIFO18E2", Primitive(BRAM)),
    **_all("URAM288 URAM288_BASE", Primitive(URAM)),
    **_all("IBUF IBUFG IBUFDS OBUF OBUFT OBUFDS IOBUF BUFG BUFGCE BUFGCTRL", Primitive(IO)),
}
CONSTANTS = ("GND", "VCC")


def looks_like_output(pin: str) -> bool:
    return bool(_OUTPUT.fullmatch(pin.partition("[")[0]))
