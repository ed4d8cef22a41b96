"""The DE-HNN layer (Luo et al., AISTATS 2024) in PyTorch, which gives its gradients."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from placer_plugin.looped.core import Hidden
from placer_plugin.network.graph import CELL, KINDS, NET, PASS, VIRTUAL, Hypergraph, Relation


def _mean(relation: Relation, values: Tensor) -> Tensor:
    start, sources = map(torch.from_numpy, relation)
    return functional.embedding_bag(sources, values, start, mode="mean", include_last_offset=True)


class Update(nn.Module):
    """h' = clamp(h A + x B + sum over messages of m C + c), where the context c is alike for all rows."""

    def __init__(self, width: int, inputs: int, messages: int, context: int) -> None:
        super().__init__()
        self.own = nn.Parameter(torch.eye(width) / 2)
        self.inputs = nn.Parameter(torch.randn(inputs, width) / (2 * inputs**0.5))
        self.messages = nn.Parameter(torch.randn(messages, width, width) / (4 * width**0.5))
        self.context = nn.Linear(context, width)

    def forward(self, hidden: Tensor, inputs: Tensor, context: Tensor, *messages: Tensor) -> Tensor:
        # Accumulating in place spares the concatenation, which at this width costs more than the products.
        total = torch.addmm(self.context(context), hidden, self.own).addmm_(inputs, self.inputs)
        for k, message in enumerate(messages):
            total.addmm_(message, self.messages[k])
        return total.clamp_(-1, 1)


class DehnnLayer(nn.Module):
    """Nets hear their driver and sinks; cells then hear those nets and their virtual node, and it hears them."""

    def __init__(self, width: int, inputs: tuple[int, ...], context: int, messages: bool = True) -> None:
        """Without `messages`, each node sees only itself."""
        super().__init__()
        self.messages = messages
        for kind in (CELL, NET, VIRTUAL):
            self.add_module(KINDS[kind], Update(width, inputs[kind], len(PASS[kind]) * messages, context))

    def forward(self, hidden: Hidden, inputs: Hidden, context: Tensor, graph: Hypergraph) -> Hidden:
        """`hidden` and `inputs` are for cells, nets and virtual nodes."""
        state = list(hidden)
        for kind, relations in PASS.items():
            heard = (_mean(getattr(graph, name), state[source]) for name, source in relations if self.messages)
            state[kind] = self.get_submodule(KINDS[kind])(state[kind], inputs[kind], context, *heard)
        return tuple(state)
