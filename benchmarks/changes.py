"""A late change to a placed design, as a timing repair makes it: some cells grow where they stand, and as many unplaced
buffers each take over a sink of some net.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

import numpy as np

from netlist_io import Design, Placement, bookshelf, files
from netlist_io.arrays import AnyArray, Indices
from netlist_io.geometry import starts
from netlist_io.lefdef import DefDesign
from netlist_io.lefdef.library import Master

_MOST_PINS = 30  # of a net that gets a buffer


def _logic(design: Design) -> Indices:
    return np.flatnonzero(~design.fixed & ~design.macro & (np.bincount(design.pin_cell, minlength=design.cells) > 0))


def _sinks(design: Design, count: int, random: np.random.Generator) -> Indices:
    """Pins of logic, each on another net."""
    degree = np.diff(design.net_start)
    fits = ((degree > 1) & (degree <= _MOST_PINS) & (design.net_weight > 0))[design.pin_net]
    pins = random.permutation(np.flatnonzero(fits & ~design.pin_drives & np.isin(design.pin_cell, _logic(design))))
    return random.choice(pins[np.unique(design.pin_net[pins], return_index=True)[1]], count, replace=False)


def _signals(master: Master) -> dict[str, bool]:
    return {name: pin.drives for name, pin in master.pins.items() if not pin.supply}


def _stronger(master: Master, library: list[Master]) -> str:
    """The next wider master with the same pins, and a name that is most alike."""
    wider = [
        (-len(commonprefix([each.name, master.name])), each.width, each.name)  # noqa: RUF071
        for each in library
        if each.width > master.width and each.height == master.height and _signals(each) == _signals(master)
    ]
    return min(wider)[2] if wider and min(wider)[0] <= -3 else ""


def changed_def(design: DefDesign, share: float, seed: int, folder: Path) -> tuple[Path, list[str]]:
    """The changed DEF, and the names of the cells that grew."""
    random = np.random.default_rng(seed)
    library = list(design.source.library.masters.values())
    logic = _logic(design)
    count = max(round(share * len(logic)), 1)
    stronger = np.array([_stronger(master, library) for master in design.source.masters], object)[design.cell_master]
    cells = random.choice(logic[stronger[logic] != ""], count, replace=False)
    grown = dict(zip(design.cell_names[cells], stronger[cells], strict=True))
    buffers = (each for each in library if "buf" in each.name.lower() and sorted(_signals(each).values()) == [0, 1])
    buffer = min(buffers, key=lambda each: each.width)
    into, out = sorted(_signals(buffer), key=_signals(buffer).__getitem__)
    pins = _sinks(design, count, random)
    sinks = {f"( {design.cell_names[design.pin_cell[pin]]} {design.pin_names[pin]} )": k for k, pin in enumerate(pins)}

    def extended(
        text: str, section: str, pattern: str, change: Callable[[re.Match[str]], str], records: list[str]
    ) -> str:
        found = re.search(rf"^{section} (\d+) ;(.*?)^END {section}", text, re.MULTILINE | re.DOTALL)
        assert found
        body = re.sub(pattern, change, found[2]) + "".join(f"- {record} ;\n" for record in records)
        head = f"{section} {int(found[1]) + len(records)} ;"
        return f"{text[: found.start()]}{head}{body}END {section}{text[found.end() :]}"

    text = extended(
        files.read_bytes(design.sources[0]).decode(),
        "COMPONENTS",
        r"- (\S+) (\S+)",
        lambda found: f"- {found[1]} {grown.get(found[1], found[2])}",
        [f"repair{k} {buffer.name}" for k in sinks.values()],
    )
    text = extended(
        text,
        "NETS",
        r"\( \S+ [A-Za-z]\S* \)",
        lambda found: f"( repair{sinks[found[0]]} {into} )" if found[0] in sinks else found[0],
        [f"repaired{k} ( repair{k} {out} ) {sink}" for sink, k in sinks.items()],
    )
    (path := folder / f"{design.name}.def").write_text(text)
    return path, list(grown)


def changed_bookshelf(design: Design, share: float, seed: int, folder: Path) -> tuple[Path, list[str]]:
    """Likewise. Cells grow by half, and a buffer is as wide as the median cell."""
    random = np.random.default_rng(seed)
    logic = _logic(design)
    count = max(round(share * len(logic)), 1)
    grown = random.choice(logic, count, replace=False)
    model = logic[np.argsort(design.size[logic, 0])[len(logic) // 2]]
    source = np.append(np.arange(design.cells), np.full(count, model))
    size = design.size[source]
    size[grown, 0] += np.ceil(size[grown, 0] / design.rows.pitch.max() / 2) * design.rows.pitch.max()
    sinks = _sinks(design, count, random)
    pin_net = np.concatenate([design.pin_net, design.pin_net[sinks], design.nets + np.arange(count)])
    pin_net[sinks] = pin_net[-count:]
    order = np.argsort(pin_net, kind="stable")

    def with_pins(old: AnyArray, added: AnyArray) -> AnyArray:
        return np.concatenate([old, added])[order]

    changed = replace(
        design,
        cell_names=np.append(design.cell_names, [f"repair{k}" for k in range(count)]),
        size=size,
        fixed=design.fixed[source],
        blocking=design.blocking[source],
        given=Placement(np.vstack([design.given.xy, np.zeros((count, 2))]), design.given.orientation[source]),
        net_start=starts(np.bincount(pin_net)),
        net_weight=np.append(design.net_weight, np.ones(count)),
        pin_cell=with_pins(design.pin_cell, np.tile(design.cells + np.arange(count), 2)),
        pin_offset=with_pins(design.pin_offset, np.zeros((2 * count, 2))),
        pin_drives=with_pins(design.pin_drives, np.repeat([False, True], count)),
    )
    return bookshelf.write_design(folder / design.name, changed), list(design.cell_names[grown])
