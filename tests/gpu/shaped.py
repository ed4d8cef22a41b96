"""The CPU, with the work cut up as for a GPU."""

from importlib.util import find_spec
from unittest import mock

import pytest

import placer_plugin
from placer_plugin.devices import choice
from placer_plugin.devices.tensors import TensorDevice

needs_the_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")


class Shaped(TensorDevice):
    """It has a GPU's tensors, fixed-point sums, Fourier transforms, small tiles and batches."""

    is_gpu = True
    longest_sum = 16  # so that small designs have nets above it

    def __init__(self):
        super().__init__(threads=2)


def place_on(device, design, **options):
    with mock.patch.object(choice, "choose_device", return_value=device):
        return placer_plugin.place(design, **options)
