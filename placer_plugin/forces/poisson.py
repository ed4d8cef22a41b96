"""Poisson's equation for each resource's charge, with no flux through the core's edge."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from netlist_io.arrays import Floats
from placer_plugin.devices.cpu import Array, Device

_BINS_PER_THREAD = 100_000  # With fewer, waking a thread takes longer than its share.


def solver(device: Device, grid: Array, pitch: Floats) -> Callable[[], None]:
    """Each call turns the charge in `grid` into its potential. `pitch` is a bin's width and height."""
    rows, columns = grid.shape[1:]
    if device.is_gpu:
        # Torch has no cosine transform. A grid beside its mirror images is periodic, and has no flux between them.
        factor = device.floats(_weights(fft.rfftfreq(2 * columns, pitch[0]), fft.fftfreq(2 * rows, pitch[1])))
        torch = device.xp

        def by_fourier() -> None:
            wide = torch.cat([grid, grid.flip(2)], 2)
            coefficients = torch.fft.rfft2(torch.cat([wide, wide.flip(1)], 1)) * factor
            grid.copy_(torch.fft.irfft2(coefficients, s=(2 * rows, 2 * columns))[:, :rows, :columns])

        return by_fourier
    weights = _weights(np.arange(columns) / (2 * columns * pitch[0]), np.arange(rows) / (2 * rows * pitch[1]))
    workers = min(device.threads, max(grid.size // _BINS_PER_THREAD, 1))

    def by_cosines() -> None:
        coefficients = fft.dctn(grid, axes=(1, 2), overwrite_x=True, workers=workers)
        coefficients *= weights
        grid[:] = fft.idctn(coefficients, axes=(1, 2), overwrite_x=True, workers=workers)

    return by_cosines


def _weights(x: Floats, y: Floats) -> Floats:
    """From the charge's coefficients to the potential's, at those frequencies in cycles per unit of length."""
    squared = (2 * np.pi * x) ** 2 + (2 * np.pi * y[:, None]) ** 2
    squared[0, 0] = np.inf
    return (1 / squared).astype(np.float32)
