from dataclasses import replace

import pytest
import torch

from placer_plugin.looped.schemes import SCHEMES
from placer_plugin.studies import learning
from placer_plugin.studies.networks import _SymmetricProduct, graph_network
from placer_plugin.studies.presets import PRESETS
from placer_plugin.studies.synthetic import _batches
from placer_plugin.studies.tasks import Task

TASK = Task("diam", 0.9)
BATCHES = _batches(TASK, (100, 200), 8, 2, 8, 0)


def test_the_fast_product_has_the_dense_ones_gradient():
    matrix = BATCHES[0].adjacency
    values = torch.arange(2.0 * len(matrix)).cos().view(-1, 2).requires_grad_()
    products = _SymmetricProduct.apply(matrix, values), matrix.to_dense() @ values
    torch.testing.assert_close(*(torch.autograd.grad((product**3).sum(), values) for product in products))


@pytest.mark.parametrize("scheme", SCHEMES.values())
def test_adapting_changes_the_schemes_parts_and_no_others(scheme):
    base = graph_network(BATCHES[0], 8, None if scheme.looped else 5, 0)
    new = learning.adapted(base, scheme, BATCHES, TASK.horizon, True, PRESETS["quick"], 0).state_dict()
    assert {name.split(".")[0] for name, old in base.state_dict().items() if not old.equal(new[name])} == set(
        scheme.parts
    )


def test_after_aligned_pretraining_a_larger_graph_gets_more_loops():
    preset = replace(PRESETS["quick"], width=16, pretraining_steps=300)
    network = learning.pretrained(BATCHES, True, True, preset, 0)
    small, large = (_batches(TASK, (n, n), 2, 1, 0, 1) for n in (100, 3000))
    depths = [learning.chosen_depth(network, SCHEMES["loop"], graphs, 24) for graphs in (small, large)]
    assert depths[0] <= 5 < 8 <= depths[1]
