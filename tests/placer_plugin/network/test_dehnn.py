import numpy as np
import pytest
import torch
from torch_geometric.nn import SimpleConv

from placer_plugin.devices.cpu import CPU, Device
from placer_plugin.network.dehnn import DehnnLayer
from placer_plugin.network.frozen import Architecture
from placer_plugin.network.gates import STEERS_GATES
from placer_plugin.network.graph import Hypergraph
from placer_plugin.network.inputs import CONTEXT, OVERFLOW, Advice, Inputs, input_columns
from placer_plugin.network.model import PlacementNetwork
from placer_plugin.network.passes import Passes

CELLS, NETS, VIRTUAL = 30, 25, 6
random = np.random.default_rng(0)
pin_cell, pin_net, drives = random.integers(CELLS, size=80), random.integers(NETS, size=80), random.random(80) < 0.3
cluster, parent = random.integers(3, size=CELLS), np.array([3, 3, 4, 5, 5])
GRAPH = Hypergraph.build(pin_cell, pin_net, drives, NETS, cluster, parent)


def plain_layer(layer, hidden, inputs, context):
    """The same layer, from PyTorch Geometric's message passing and one linear map of a concatenation."""

    def mean(values, source, target, count):
        return SimpleConv("mean")((values, None), torch.tensor(np.stack([source, target])), size=(len(values), count))

    def update(part, *columns):
        weights = torch.cat([part.own, part.inputs, *part.messages])
        return torch.nn.functional.hardtanh(torch.cat(columns, 1) @ weights + part.context(context))

    (cell, net, virtual), cells, children = hidden, np.arange(CELLS), np.arange(VIRTUAL - 1)
    heard = (mean(cell, pin_cell[pins], pin_net[pins], NETS) for pins in (drives, ~drives))
    net = update(layer.net, net, inputs[1], *heard)
    heard = (mean(net, pin_net[pins], pin_cell[pins], CELLS) for pins in (drives, ~drives))
    cell = update(layer.cell, cell, inputs[0], *heard, virtual[cluster])
    tree = mean(virtual, np.r_[children, parent], np.r_[parent, children], VIRTUAL)
    return cell, net, update(layer.virtual, virtual, inputs[2], mean(cell, cells, cluster, VIRTUAL), tree)


def test_values_and_gradients_agree_with_pytorch_geometric():
    torch.manual_seed(0)
    layer, context = DehnnLayer(8, (5, 3, 4), 2), torch.randn(2)
    hidden = tuple(torch.randn(rows, 8, requires_grad=True) for rows in (CELLS, NETS, VIRTUAL))
    inputs = torch.randn(CELLS, 5), torch.randn(NETS, 3), torch.randn(VIRTUAL, 4)
    fast = layer(hidden, inputs, context, GRAPH)
    plain = plain_layer(layer, hidden, inputs, context)
    torch.testing.assert_close(fast, plain)
    gradients = [
        torch.autograd.grad(torch.cat(out).square().sum(), [*hidden, *layer.parameters()]) for out in (fast, plain)
    ]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("width", "messages", "longest_sum"), [(8, True, 1000), (11, True, 2), (4, False, 1000)])
@torch.no_grad()
def test_the_kernels_agree_with_the_network_that_is_trained(monkeypatch, width, messages, longest_sum):
    monkeypatch.setattr(Device, "longest_sum", longest_sum)
    torch.manual_seed(0)
    architecture = Architecture(width, messages=messages)
    network = PlacementNetwork(architecture)
    for parameter in network.parameters():
        parameter.normal_(std=0.2)
    columns = input_columns(architecture.cell_groups, architecture.net_groups)
    nodes, context = tuple(map(torch.randn, (CELLS, NETS, VIRTUAL), columns, strict=True)), torch.rand(CONTEXT)
    inputs = Inputs(GRAPH, nodes, context, None, None)
    advice = Advice(*map(np.ones, (CELLS, NETS, STEERS_GATES)))
    passes = Passes(
        network.frozen(), Inputs(GRAPH, [part.numpy() for part in nodes], context.numpy(), advice, None), CPU
    )
    hidden = network.encoder(inputs)
    for index in (0, 1, 40):
        hidden = network.loop(hidden, inputs, CELLS, index, context[OVERFLOW, None])
        passes.loop(np.float32(index))
        for fast, plain in zip(passes.hidden, hidden, strict=True):
            np.testing.assert_allclose(fast[:, :width], plain, atol=1e-5)
