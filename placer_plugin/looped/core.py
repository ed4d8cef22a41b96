"""Encode once, apply one shared processor many times, read out."""

from typing import Any

from torch import Tensor, nn

from placer_plugin.looped.controller import Controller

Hidden = tuple[Tensor, ...]  # one (rows, width) tensor for each kind of node


class LoopedNetwork(nn.Module):
    """The task supplies three modules: `encoder(inputs)`, `processor(hidden, inputs)` and `readout(hidden, inputs)`."""

    def __init__(self, encoder: nn.Module, processor: nn.Module, readout: nn.Module, controller: Controller) -> None:
        super().__init__()
        self.encoder, self.processor, self.readout, self.controller = encoder, processor, readout, controller

    def loop(self, hidden: Hidden, inputs: Any, nodes: int, index: int, signals: Tensor | None = None) -> Hidden:
        """One loop. A task whose inputs change from loop to loop calls this itself."""
        return self.processor(self.controller(hidden, nodes, index, signals), inputs)

    def forward(self, inputs: Any, nodes: int, loops: int) -> Any:
        hidden = self.encoder(inputs)
        for index in range(loops):
            hidden = self.loop(hidden, inputs, nodes, index)
        return self.readout(hidden, inputs)
