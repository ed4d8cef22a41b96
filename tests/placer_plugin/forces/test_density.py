import numpy as np
import pytest
from numba import njit

from placer_plugin.devices.cpu import CPU
from placer_plugin.forces import density, poisson
from tests.gpu.shaped import Shaped

ROWS, COLUMNS = 7, 13
SCALE = np.float32([0.5, 2])
PADDED = 2, ROWS + density.PAD_ROWS, COLUMNS + density.PAD_COLUMNS


def bodies(count=60):
    random = np.random.default_rng(1)
    size = random.uniform(1, [COLUMNS, ROWS], (count, 2))
    size[0] = COLUMNS, ROWS
    footprint = np.column_stack([size, random.random(count), random.integers(2, size=count)])
    return np.float32(random.uniform(0, [COLUMNS, ROWS], (count, 2)) / SCALE), np.float32(footprint)


def slow_charge(centre, footprint):
    grid, size = np.zeros((2, ROWS, COLUMNS)), footprint[:2]
    low = np.clip(centre * SCALE - size / 2, 0, [COLUMNS, ROWS] - size)
    for row, column in np.ndindex(ROWS, COLUMNS):
        shared = np.minimum(low + size, [column + 1, row + 1]) - np.maximum(low, [column, row])
        grid[int(footprint[3]), row, column] = shared.clip(0).prod() * footprint[2]
    return grid


@pytest.mark.parametrize(("grids", "sums", "unit", "runs"), [(3, np.float32, 1, 1), (1, np.int64, 2**24, 4)])
def test_deposit_agrees_with_intersecting_every_bin(grids, sums, unit, runs):
    xy, footprint = bodies()
    layers, base = np.zeros((grids, *PADDED), sums), np.full((2, ROWS, COLUMNS), -3, np.float32)
    total, excess = np.zeros_like(base), np.zeros(ROWS, sums)
    is_large = np.arange(len(xy)) == 0
    density.deposit(xy, footprint, is_large, 0, len(xy), 3, SCALE, layers)
    density.deposit_large(xy, footprint, np.flatnonzero(is_large), SCALE, layers)
    density.collect(layers, base, runs, total, excess)
    expected = base + sum(map(slow_charge, xy, footprint, strict=True))
    np.testing.assert_allclose(total, expected, atol=1e-4)
    np.testing.assert_allclose(excess / unit, (expected - 1).clip(0).sum((0, 2)), atol=1e-3)
    np.testing.assert_allclose(layers / unit, 0, atol=1e-5)


def test_the_field_is_gathered_over_the_same_bins():
    xy, footprint = bodies()
    slopes = np.float32(np.random.default_rng(2).normal(size=(2, *PADDED)))
    gather = njit(lambda *arguments: density.field_on_node(*arguments))
    for node in range(len(xy)):
        expected = (slopes[:, :, :ROWS, :COLUMNS] * slow_charge(xy[node], footprint[node])).sum((1, 2, 3))
        for parts in (1, 3):
            found = [gather(xy, footprint, node, SCALE, *slopes, part, parts) for part in range(parts)]
            np.testing.assert_allclose(np.sum(found, 0), expected, atol=1e-4)


@pytest.mark.parametrize(("device", "runs"), [(CPU, 1), (Shaped(), 7)])
def test_the_field_of_a_cosine_is_the_known_one(device, runs):
    bins, pitch = np.array([96, 64]), np.array([2, 0.5])
    k = np.pi * np.array([2, 1]) / (bins * pitch)
    x, y = np.meshgrid(*((np.arange(n) + 0.5) * p for n, p in zip(bins, pitch, strict=True)))
    charge = np.float32(5 + np.cos(k[0] * x) * np.cos(k[1] * y))[None]
    slopes = np.zeros((2, *charge.shape), np.float32)
    poisson.solver(device, device.put(charge), pitch)()
    density.differentiate(charge, np.float32(1 / pitch), runs, *slopes)
    expected = [k[0] * np.sin(k[0] * x) * np.cos(k[1] * y), k[1] * np.cos(k[0] * x) * np.sin(k[1] * y)]
    np.testing.assert_allclose(slopes[:, 0], -np.array(expected) / (k @ k) * pitch.prod(), atol=0.01)
