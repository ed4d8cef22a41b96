"""Designs with several blocks, on the library of `tests.library`."""

import numpy as np

from tests.library import def_text, macro, rows

_PINS = {f"D[{k}]": (0.05, 1.03 + 0.5 * k) for k in range(8)}
BLOCKS = "".join(
    [
        macro("SRAM", 20.1, 30.3, _PINS, "BLOCK", None, rails=(), layer="m3"),
        macro("WIDE", 60.5, 35, _PINS, "BLOCK", None, rails=(), layer="m3"),
        macro("TURNS", 12, 50, _PINS, "BLOCK", None, "X Y R90", rails=(), layer="m3"),
        macro("RIGID", 15, 15, _PINS, "BLOCK", None, "", rails=(), layer="m3"),
        macro("CAP", 0.4, 2, {}, kind="ENDCAP PRE"),
    ]
)


def with_blocks(blocks, cells=400, side=240, seed=0, floor=None, **more):
    """A mesh of gates, with `blocks` along its rim. Each is a master, and any options of a component."""
    random, across = np.random.default_rng(seed), int(cells**0.5)
    gates = np.arange(across**2).reshape(across, across)
    loads = {gate: [] for gate in gates.ravel()}
    for pin, drivers, sinks in (("A", gates[:, :-1], gates[:, 1:]), ("B", gates[:-1], gates[1:])):
        for driver, sink in zip(drivers.ravel(), sinks.ravel(), strict=True):
            loads[driver].append(f"( u{sink} {pin} )")
    rim = np.concatenate([gates[0], gates[:, -1], gates[-1, ::-1], gates[::-1, 0]])
    for k in range(len(blocks)):
        for bit in range(8):
            near = (k * len(rim) // len(blocks) + random.integers(8)) % len(rim)
            loads[rim[near]].append(f"( b{k} D[{bit}] )")
    components = [f"u{gate} NAND" for gate in loads] + [f"b{k} {block}" for k, block in enumerate(blocks)]
    nets = [f"n{gate} ( u{gate} Y ) {' '.join(sinks)}" for gate, sinks in loads.items()]
    floor = rows(side // 2, side * 5) if floor is None else floor
    return def_text(components, nets, floor=floor, die=(1000 * side + 2000,) * 2, **more)
