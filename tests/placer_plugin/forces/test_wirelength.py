from itertools import pairwise

import numpy as np
import pytest
import torch

from netlist_io.geometry import starts
from placer_plugin.forces import wirelength


@pytest.mark.parametrize("most_pins", [150, 4])
def test_agrees_with_autograd_on_the_textbook_formula(most_pins):
    random = np.random.default_rng(0)
    start = starts(np.array([2, 2, 3, 5, 17, 150])).astype(np.uint32)
    xy, pin_node = np.float32(random.uniform(0, 20, (40, 2))), random.integers(40, size=start[-1], dtype=np.uint32)
    offset, (weight, sharpness) = (
        np.float32(random.normal(size=(start[-1], 2))),
        np.float32(random.uniform(0.5, 2, (2, 6))),
    )
    gradient, span = np.zeros_like(offset), np.zeros_like(weight)
    wires = xy, pin_node, offset, weight, sharpness, np.float32([3]), gradient, span
    wirelength.wire_gradient(*wires, start, np.uint32([0, 4, 6]), most_pins)
    pieces = wirelength.pieces_of_large_nets(np.int32(start), most_pins)
    parts = np.zeros((len(pieces), 3, 4), np.float32)
    for phase in wirelength.PHASES:
        wirelength.wire_gradient_in_pieces(*wires, pieces, parts, phase)

    pins = torch.tensor(xy[pin_node] + offset, dtype=torch.float64, requires_grad=True)
    for net, (first, last) in enumerate(pairwise(start)):
        at, scale = pins[first:last], float(sharpness[net]) / 3
        (float(weight[net]) * (at * ((at * scale).softmax(0) - (-at * scale).softmax(0))).sum()).backward()
        np.testing.assert_allclose(span[net], np.ptp(at.detach().numpy(), axis=0).sum(), rtol=1e-5)
    np.testing.assert_allclose(gradient, pins.grad, atol=0.06)  # The kernel's exponential is an approximation.
    assert np.linalg.norm(gradient - pins.grad.numpy()) < 0.03 * np.linalg.norm(gradient)
