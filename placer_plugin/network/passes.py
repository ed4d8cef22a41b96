"""A frozen network at work on one design: what `PlacementNetwork` computes, in kernels and in place."""

import math
from dataclasses import replace

import numpy as np

from netlist_io.arrays import Floats
from placer_plugin.devices.cpu import Array, Device, Launch
from placer_plugin.looped.conditions import LONGEST_UNROLL, size_condition
from placer_plugin.network import messages
from placer_plugin.network.frozen import FrozenNetwork
from placer_plugin.network.gates import Gates, Readout
from placer_plugin.network.graph import CELL, KINDS, PASS
from placer_plugin.network.inputs import CONTEXT, OVERFLOW, Inputs


def _widened(network: FrozenNetwork) -> dict[str, Floats]:
    """The weights for a width that the kernels take. The added columns stay zero."""
    architecture = network.architecture
    shapes = replace(architecture, width=-(-architecture.width // messages.LANES) * messages.LANES).shapes
    weights = {}
    for name, array in network.weights.items():
        parts = np.split(array, 2 if name.startswith("controller.head") else 1)  # the scale, and the shift
        room = np.subtract((shapes[name][0] // len(parts), *shapes[name][1:]), parts[0].shape)
        weights[name] = np.concatenate([np.pad(part, [(0, more) for more in room]) for part in parts])
    return weights


class Passes:
    """The controller's scale and shift are folded into each map that reads a state from before the pass."""

    def __init__(self, network: FrozenNetwork, inputs: Inputs, device: Device) -> None:
        weights = _widened(network)
        width = len(weights["processor.cell.own"])
        self._device = device
        self._inputs = inputs
        self._controller = {name: device.floats(each) for name, each in weights.items() if "controller" in name}
        self.hidden = [device.zeros(len(part), width) for part in inputs.nodes]
        self._heard = device.zeros(max(map(len, inputs.nodes)), width)
        self._readout = Readout(weights, self.hidden, inputs, device)
        for kind in PASS:
            affine = np.vstack([np.zeros((width, width)), weights[f"encoder.embed.{kind}.bias"]])
            self._update(kind, device.floats(affine), weights[f"encoder.embed.{kind}.weight"].T)()

        self._launches: list[Launch] = []
        self._maps = device.zeros(sum(1 + len(relations) for relations in PASS.values()), width + 1, width)
        matrices = np.zeros((len(self._maps), width, width))
        on_context = np.zeros((len(self._maps), width, CONTEXT + 1))
        reads_old = np.ones((len(self._maps), 1))
        unused = iter(range(len(self._maps)))
        for turn, (kind, relations) in enumerate(PASS.items()):
            own = {name.split(".", 2)[2]: each for name, each in weights.items() if f".{KINDS[kind]}." in name}
            for matrix, (name, source), k in zip(own["messages"], relations, unused, strict=False):
                matrices[k] = matrix
                reads_old[k] = source not in list(PASS)[:turn]
                self._launches += self._listen(name, source, self._maps[k])
            k = next(unused)
            matrices[k] = own["own"]
            on_context[k] = np.column_stack([own["context.weight"], own["context.bias"]])
            self._launches.append(self._update(kind, self._maps[k], own["inputs"]))
        self._matrices, self._on_context, self._reads_old = map(device.floats, (matrices, on_context, reads_old))

    def _listen(self, name: str, source: int, affine: Array) -> list[Launch]:
        device = self._device
        relation = getattr(self._inputs.graph, name)
        arguments = self._heard, self.hidden[source], *device.put(relation), affine
        launches = [device.bind(messages.listen, *arguments, device.longest_sum)]
        if len(crowded := np.flatnonzero(np.diff(relation.start) > device.longest_sum)):
            launches.append(device.bind(messages.listen_to_many, *arguments, crowded))
        return launches

    def _update(self, kind: int, affine: Array, on_inputs: Floats) -> Launch:
        inputs = self._inputs.nodes[kind], self._device.floats(on_inputs)
        return self._device.bind(messages.update, self.hidden[kind], self._heard, affine, *inputs)

    def _film(self, index: Array) -> Array:
        """The controller's scale and shift."""
        xp = self._device.xp
        phase = index / LONGEST_UNROLL
        size = xp.full_like(phase, size_condition(len(self.hidden[CELL])))
        turn = math.tau * phase
        value = xp.stack([size, phase, xp.sin(turn), xp.cos(turn), self._inputs.context[OVERFLOW]])
        for layer in ("condition.0", "condition.2", "head"):
            value = (
                self._controller[f"controller.{layer}.weight"] @ value + self._controller[f"controller.{layer}.bias"]
            )
            value = value.reshape(2, -1) if layer == "head" else value / (1 + xp.exp(-value))
        return value

    def loop(self, index: Array) -> Gates[Array]:
        """Take the pass of that loop. It only launches kernels and changes arrays in place."""
        scale, shift = self._film(index)
        context = self._on_context[..., :CONTEXT] @ self._inputs.context + self._on_context[..., CONTEXT]
        self._maps[:, :-1] = self._matrices * (1 + self._reads_old * scale)[..., None]
        self._maps[:, -1] = self._reads_old * (shift @ self._matrices) + context
        for launch in self._launches:
            launch()
        return self._readout()
