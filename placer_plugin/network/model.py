"""The placement network in PyTorch, for training: encoder, DE-HNN processor and readout on the looped core."""

import torch
from torch import nn

from placer_plugin.looped.controller import Controller
from placer_plugin.looped.core import Hidden, LoopedNetwork
from placer_plugin.network.dehnn import DehnnLayer
from placer_plugin.network.frozen import Architecture, FrozenNetwork
from placer_plugin.network.gates import DESIGN_GATES, KNOTS, NODE_GATES
from placer_plugin.network.inputs import CONTEXT, Inputs, input_columns


class Encoder(nn.Module):
    def __init__(self, width: int, columns: tuple[int, ...]) -> None:
        super().__init__()
        self.embed = nn.ModuleList(nn.Linear(count, width) for count in columns)
        self.start = nn.Parameter(torch.zeros(2, 2))

    def forward(self, inputs: Inputs) -> Hidden:
        return tuple(embed(part).clamp(-1, 1) for embed, part in zip(self.embed, inputs.nodes, strict=True))


class Processor(DehnnLayer):
    def forward(self, hidden: Hidden, inputs: Inputs) -> Hidden:  # type: ignore[override]
        return super().forward(hidden, inputs.nodes, inputs.context, inputs.graph)


class _DirectWeights(nn.Module):
    def __init__(self, columns: tuple[int, ...]) -> None:
        super().__init__()
        self.direct = nn.ParameterList(torch.zeros(2, *shape) for shape in zip(NODE_GATES, columns, strict=True))
        self.schedule = nn.Parameter(torch.zeros(DESIGN_GATES, KNOTS + 2))


class ReadoutWeights(_DirectWeights):
    """Those of `gates.Readout`. They are trained by evolution."""

    def __init__(self, width: int, columns: tuple[int, ...]) -> None:
        super().__init__(columns)
        self.hidden = nn.ParameterList(torch.zeros(2, gates, width) for gates in NODE_GATES)
        self.pool = nn.Parameter(torch.zeros(DESIGN_GATES, width))
        self.by_depth = nn.Parameter(torch.zeros_like(self.schedule))
        self.steered = _DirectWeights(columns)


class PlacementNetwork(LoopedNetwork):
    encoder: Encoder
    readout: ReadoutWeights

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        """An untrained network."""
        width = architecture.width
        columns = input_columns(architecture.cell_groups, architecture.net_groups)
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            torch.default_generator.manual_seed(seed)
            processor = Processor(width, columns, CONTEXT, architecture.messages)
            encoder = Encoder(width, columns)
            controller = Controller(width, signals=1, own_width=architecture.controller_width)
            super().__init__(encoder, processor, ReadoutWeights(width, columns), controller)
        self.architecture = architecture
        self.float()

    def frozen(self) -> FrozenNetwork:
        return FrozenNetwork(self.architecture, {name: each.numpy() for name, each in self.state_dict().items()})

    @classmethod
    def thawed(cls, frozen: FrozenNetwork) -> PlacementNetwork:
        network = cls(frozen.architecture)
        network.load_state_dict({name: torch.tensor(array, device="cpu") for name, array in frozen.weights.items()})
        return network
