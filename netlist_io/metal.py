"""What a router has to work with: tracks on layers, and the shapes that are in their way."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from netlist_io.arrays import Boxes, Floats, Indices
from netlist_io.errors import InputError

WAYS = "horizontal", "vertical"


@dataclass(frozen=True)
class Tracks:
    """A layer's, in its own direction. They count as evenly spaced."""

    layer: str
    vertical: bool
    first: float
    pitch: float
    count: int
    share: float  # that signals may use
    used: bool = True


@dataclass(frozen=True)
class Shapes:
    boxes: Boxes = field(default_factory=lambda: np.zeros((0, 4)))
    level: Indices = field(default_factory=lambda: np.zeros(0, np.int32))  # into `Metal.tracks`


@dataclass(frozen=True)
class Metal:
    tracks: tuple[Tracks, ...]  # from the bottom up
    die: Boxes
    gcell: tuple[float, float]  # the size of a global router's bins
    fixed: Shapes = field(default_factory=Shapes)  # wires and blockages
    porosity: float = 0.0  # the share of a shape's tracks that stays free
    # Each master's pins and obstructions. They are from its centre and in shares of its size, so that they also fit
    # a cell that stands in for it.
    of_masters: Shapes = field(default_factory=Shapes)
    master: Indices = field(default_factory=lambda: np.zeros(0, np.int32))  # of each of those shapes, ascending

    @classmethod
    def even(cls, die: Boxes, gcell: tuple[float, float], pitches: Iterable[float]) -> Metal:
        """Horizontal and vertical tracks of those pitches all over the die."""
        tracks = (
            Tracks(name, bool(k), die[1 - k] + pitch / 2, pitch, round((die[3 - k] - die[1 - k]) / pitch), 1.0)
            for k, (name, pitch) in enumerate(zip(WAYS, pitches, strict=True))
        )
        return cls(tuple(tracks), die, gcell)

    @property
    def settings(self) -> dict[str, str]:
        """`layers` and `track_share`, as a user would type them."""
        shares = {tracks.layer: tracks.share for tracks in self.tracks if tracks.used}
        usual = max(shares.values(), key=list(shares.values()).count)
        others = [f"{layer}={share:g}" for layer, share in shares.items() if share != usual]
        first, last = (list(shares)[k] for k in (0, -1))
        return {"layers": f"{first}:{last}", "track_share": ",".join([f"{usual:g}", *others])}

    def with_settings(self, layers: str | None, track_share: float | str | None) -> Metal:
        """`layers` is LOW:HIGH. `track_share` lists, with commas, a share for all layers or LAYER=SHARE for some."""
        tracks = list(self.tracks)
        if layers is not None:
            ends = [self._levels(name) for name in str(layers).split(":")]
            if len(ends) != 2 or ends[0][0] > ends[1][-1]:
                raise InputError(f"layers is {layers!r}; give the lowest and the highest, as in {self._example}")
            tracks = [replace(each, used=ends[0][0] <= k <= ends[1][-1]) for k, each in enumerate(tracks)]
        parts = [] if track_share is None else [part.rpartition("=") for part in str(track_share).split(",")]
        for name, _, share in sorted(parts, key=lambda part: bool(part[0])):
            for k in self._levels(name) if name else range(len(tracks)):
                tracks[k] = replace(tracks[k], share=_share(share))
        for vertical, way in enumerate(WAYS):
            if not any(each.used and each.share and each.vertical == vertical for each in tracks):
                raise InputError(f"layers and track_share leave no {way} track; give more, such as {self._example}")
        return replace(self, tracks=tuple(tracks))

    def scaled(self, factors: Floats) -> Metal:
        """With all lengths along x and y multiplied."""
        across = [factors[int(not tracks.vertical)] for tracks in self.tracks]
        tracks = (replace(t, first=t.first * f, pitch=t.pitch * f) for t, f in zip(self.tracks, across, strict=True))
        both = np.tile(factors, 2)
        fixed = replace(self.fixed, boxes=self.fixed.boxes * both)
        return replace(self, tracks=tuple(tracks), die=self.die * both, gcell=tuple(factors * self.gcell), fixed=fixed)

    @property
    def _example(self) -> str:
        return f"--layers {self.settings['layers']}"

    def _levels(self, name: str) -> list[int]:
        names = [tracks.layer for tracks in self.tracks]
        if levels := [k for k, known in enumerate(names) if known.lower() == name.strip().lower()]:
            return levels
        raise InputError(f"{name!r} is no routing layer; choose among {', '.join(dict.fromkeys(names))}")


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise InputError(f"a track share is {text!r}; choose a share from 0 to 1, such as 0.75")
    return share
