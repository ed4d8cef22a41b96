"""A device whose arrays are torch's tensors."""

from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from netlist_io.arrays import AnyArray
from placer_plugin.devices.cpu import Device, converted


class TensorDevice(Device):
    xp = torch

    def put(self, value: Any) -> Any:
        return converted(lambda array: torch.from_numpy(array).to(self.name), np.ndarray, super().put(value))

    def fetch(self, array: Tensor) -> AnyArray:
        return array.cpu().numpy()

    def zeros(self, *shape: int, dtype: DTypeLike = np.float32) -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, np.dtype(dtype).name), device=self.name)

    def _views(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return converted(self._view, Tensor, self.put(arguments))

    def _view(self, tensor: Tensor) -> Any:
        return tensor.numpy()
