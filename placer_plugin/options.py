"""The options of reading, placing and adapting, with their defaults and limits."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from placer_plugin.looped.schemes import SCHEMES

if TYPE_CHECKING:
    from netlist_io import Design

FileName = str | os.PathLike[str]
Progress = Callable[[str, float], None]  # is told a stage's name, and the share of it that is done
STAGES = ("global", "macros", "legal", "detailed")
UNLEGALIZED = STAGES[:2]  # After these, only the macros are legal.
FORMATS = ("pl", "def", "tcl")
OBJECTIVES = ("wirelength", "timing", "reference")
UNTRAINED = "untrained"  # in place of a model: the fixed rules alone
MOST_LOOPS = 10_000
LEAST_UTILIZATION = 0.001
ROUTABLE_DENSITY = 0.7  # the default on LEF libraries, as in OpenROAD
_PAD = re.compile(r"(?:(.+)=)?([0-9]{1,3}|1000)(?::([0-9]{1,3}|1000))?")
_LENGTH = r"([0-9]{1,6}\.?[0-9]*|\.[0-9]+)"
_LENGTHS = re.compile(f"{_LENGTH}(?::{_LENGTH})?")


class Pad(NamedTuple):
    name: str  # of masters or cells; empty for all
    left: int  # sites
    right: int


@dataclass(frozen=True)
class Effort:
    depth: float  # a factor on the loops of each start
    moves: float  # a factor on the refinement's tries


EFFORTS = {"low": Effort(0.4, 0.2), "default": Effort(1, 1), "high": Effort(1, 6)}


def silent(stage: str, share: float) -> None:
    """The `Progress` that shows nothing."""


def paths_of(named: FileName | Sequence[FileName]) -> list[Path]:
    return [Path(named)] if isinstance(named, str | os.PathLike) else list(map(Path, named))


def lengths_of(given: float | str | None) -> tuple[float, float] | None:
    """Along x and along y, from `X[:Y]`."""
    found = _LENGTHS.fullmatch(str(given))
    return (float(found[1]), float(found[2] or found[1])) if found else None


def unknown_choice(values: Mapping[str, object], **choices: Collection[str]) -> str | None:
    for name, known in choices.items():
        if values[name] not in known:
            return f"{name} is {values[name]!r}; choose one of {', '.join(known)}"
    return None


@dataclass(frozen=True)
class Reading:
    lef: Sequence[FileName] | FileName = ()
    floorplan: FileName | None = None
    fpga: FileName | None = None
    top: str | None = None
    utilization: float = 0.6  # These two shape a floorplan that has to be made.
    aspect: float = 1.0
    net_weights: FileName | None = None
    layers: str | None = None  # LOW:HIGH, for signals
    track_share: float | str | None = None  # of their tracks; or a list such as "0.75,metal2=0.5"
    pins: FileName | None = None  # constraints on IO pins; for an FPGA, an XDC file

    def problem(self) -> str | None:
        """What is wrong with these options, if anything."""
        if not LEAST_UTILIZATION <= self.utilization <= 1:
            return f"utilization is {self.utilization}; choose a share from {LEAST_UTILIZATION} to 1, such as 0.6"
        if not 0.01 <= self.aspect <= 100:
            return f"aspect is {self.aspect}; choose a value from 0.01 to 100"
        return None


@dataclass(frozen=True)
class Clocking:
    """What timing needs. Without `lib`, nothing is timed."""

    lib: Sequence[FileName] | FileName = ()
    sdc: FileName | None = None
    clock_period: float | None = None  # ns
    wire_rc: tuple[float, float] | None = None  # ohms and fF per micron
    assume_buffering: bool = False

    def problem(self) -> str | None:
        """What is wrong with these options, if anything."""
        if self.clock_period is not None and not 0 < self.clock_period < 1e9:
            return f"clock_period is {self.clock_period}; choose a time in ns above 0"
        if self.wire_rc is not None and not (len(self.wire_rc) == 2 and all(0 <= each < 1e6 for each in self.wire_rc)):
            return f"wire_rc is {self.wire_rc}; give two values from 0 to 1e6: ohms and fF per micron"
        return None

    def lack(self) -> str | None:
        """What the given options need besides, if anything."""
        given = [name for name, value in vars(self).items() if value]
        if given and not self.lib:
            return f"{given[0]} is for timing, which needs the cells' Liberty files; give them with --lib"
        if given and not self.sdc and not self.clock_period:
            return "lib is for timing, which needs a clock; give --sdc or --clock-period"
        return None


@dataclass(frozen=True)
class Options:
    stage: str = "detailed"
    effort: str = "default"
    density: float | None = None  # None leaves this and the next to the kind of design.
    routability: bool | None = None
    padding: Sequence[int | str] | int | str = ()  # each `[NAME=]LEFT[:RIGHT]`, in sites
    arrays: bool | None = None  # of blocks. None follows `routability`.
    halo: float | str | None = None  # These two are `X[:Y]`, in microns.
    channel: float | str | None = None
    tap: str | None = None  # This and `endcap` are masters.
    tap_distance: float | None = None  # microns
    endcap: str | None = None
    fill: bool = False
    like: FileName | Design | None = None
    keep: bool = False
    hold_clock: bool | None = None  # None holds it if a tree has been built.
    clear_straps: bool = False
    loops: int | None = None
    adapter: Sequence[FileName] | FileName = ()  # The first that is for the design's family is used.
    model: FileName | None = None
    device: str = "auto"
    threads: int | None = None
    seed: int = 0

    @property
    def pads(self) -> list[Pad]:
        found = filter(None, map(_PAD.fullmatch, self._paddings))
        return [Pad(pad[1] or "", int(pad[2]), int(pad[3] or pad[2])) for pad in found]

    @property
    def _paddings(self) -> list[str]:
        return list(map(str, self.padding if isinstance(self.padding, list | tuple) else [self.padding]))

    def problem(self) -> str | None:
        """What is wrong with these options, if anything."""
        if problem := unknown_choice(vars(self), stage=STAGES, effort=EFFORTS):
            return problem
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", str(self.device)):
            return f"device is {self.device!r}; choose auto, cpu, cuda, or cuda:N for GPU number N"
        if self.density is not None and not 0 < self.density <= 1:
            return f"density is {self.density}; choose a value above 0 and at most 1"
        if self.fill and self.stage in UNLEGALIZED:
            return "fill needs a legal placement; leave it out, or choose a later stage"
        if self.keep and self.stage in UNLEGALIZED:
            return f"stage is {self.stage!r}, but what is kept must be legal; choose legal or detailed"
        for pad in self._paddings:
            if not _PAD.fullmatch(pad):
                return f"padding is {pad}; give sites from 0 to 1000, as in 1, 0:2 or DFF*=1:2"
        for name in ("halo", "channel"):
            if getattr(self, name) is not None and not lengths_of(getattr(self, name)):
                return f"{name} is {getattr(self, name)}; give microns, as in 2, or 2:0.5 for x and y"
        if self.tap_distance is not None and not 0 < self.tap_distance < 1e9:
            return f"tap_distance is {self.tap_distance}; choose a length in microns above 0"
        limits = ("loops", 1, MOST_LOOPS), ("threads", 1, 4096), ("seed", 0, 2**63)
        for name, low, high in limits:
            value = getattr(self, name)
            left_open = value is None and getattr(Options, name) is None
            if not left_open and not (isinstance(value, Integral) and low <= int(value) <= high):
                return f"{name} is {value}; choose a whole number from {low} to {high}"
        return None


@dataclass(frozen=True)
class Adapting:
    scheme: str = "lfs"
    objective: str | None = None  # None is "timing" if there are Liberty files, and else "wirelength".
    minutes: float = 10.0
    generations: int | None = None

    def problem(self) -> str | None:
        """What is wrong with these options, if anything."""
        if problem := unknown_choice(
            vars(self) | {"objective": self.objective or OBJECTIVES[0]}, scheme=SCHEMES, objective=OBJECTIVES
        ):
            return problem
        if not 0 < self.minutes <= 1e6:
            return f"minutes is {self.minutes}; choose a time above 0"
        if self.generations is not None and self.generations < 1:
            return f"generations is {self.generations}; choose at least 1"
        return None
