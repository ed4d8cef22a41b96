import torch
from torch import nn

from placer_plugin.looped.controller import Controller
from placer_plugin.looped.core import LoopedNetwork


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def counter(controller):
    """Adds its input to its state in each loop."""
    parts = lambda x: (0 * x,), lambda hidden, given: (hidden[0] + given[0],), lambda hidden, x: hidden[0]
    network = LoopedNetwork(*map(Function, parts), controller)
    return lambda *arguments, **options: list(network.unroll(*arguments, **options))[-1]


def test_the_controller_has_the_papers_parameter_count():
    assert sum(parameter.numel() for parameter in Controller(128).parameters()) == 9664


def test_an_untrained_controller_changes_nothing():
    assert counter(Controller(2))(torch.tensor([[1.0, 2]]), nodes=1, loops=5).tolist() == [[5, 10]]


def test_the_controller_scales_and_shifts_between_loops():
    controller = Controller(2)
    controller.head.bias.data = torch.tensor([1.0, 0, 0, 3])
    assert counter(controller)(torch.tensor([[1.0, 2]]), nodes=1, loops=3).tolist() == [[7, 15]]


def test_the_controller_sees_size_loop_and_signals():
    controller, hidden = Controller(2, signals=1), (torch.ones(1, 2),)
    nn.init.ones_(controller.head.weight)
    contexts = (10, 0, 0.0), (999, 0, 0.0), (10, 50, 0.0), (10, 0, 1.0)
    assert len({controller(hidden, n, k, torch.tensor([s]))[0].sum().item() for n, k, s in contexts}) == 4
