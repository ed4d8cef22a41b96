"""Choosing between the CPU and a GPU."""

import ctypes
import math
import os
import sys
import warnings
from collections.abc import Callable

from netlist_io.errors import InputError, PlacementError
from placer_plugin.devices.cpu import Device
from placer_plugin.devices.threads import usable

# A GPU is faster from so many cells, times the square root of the CPU's threads.
_CELLS_FOR_A_STARTED_GPU = 4_000
_CELLS_TO_START_A_GPU = 55_000  # Importing torch and starting CUDA take about five seconds.
_NO_DEVICE = 100  # the driver's code, also if CUDA_VISIBLE_DEVICES hides them all


def choose_device(name: str, threads: int | None, cells: float = math.inf) -> Device:
    """`auto` takes a GPU that works, and otherwise the CPU, with a note if a GPU was passed over.

    It keeps work on few `cells` on the CPU. They are counted once for each start.
    """
    name = str(name)  # A `torch.device` will do.
    started = (cuda := sys.modules.get("torch.cuda")) and cuda.is_initialized()
    fewest = _CELLS_FOR_A_STARTED_GPU if started else _CELLS_TO_START_A_GPU
    if name == "cpu" or (name == "auto" and (cells < fewest * usable(threads) ** 0.5 or not _has_gpu())):
        return Device(usable(threads))
    try:
        return _gpu(name, usable(threads))
    except InputError as error:
        if name != "auto":
            raise InputError(f"device {name} cannot be used: {error}, or choose device cpu") from error
        return Device(usable(threads), note=f"Using the CPU, as {error}.")


def _has_gpu() -> bool:
    """It asks NVIDIA's driver, as importing torch to find that there is none would take seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) != _NO_DEVICE


def run_on[T](device: Device, name: str, work: Callable[[Device], T]) -> tuple[T, Device]:
    """The work's result, and the device that gave it. If a GPU that `auto` chose fails, that is the CPU."""
    try:
        with device.in_use():
            return work(device), device
    except InputError, PlacementError:
        raise
    except Exception as error:  # Full memory, and the errors of the driver and the compiler.
        if not device.is_gpu or name != "auto":
            raise
        cause = _first_line(error).partition(";")[0]
    return run_on(Device(device.threads, note=f"Using the CPU, as the GPU failed ({cause})."), name, work)


def _gpu(name: str, threads: int) -> Device:
    import torch

    if not torch.backends.cuda.is_built():
        raise InputError("this torch is built without CUDA; install one with it")
    with warnings.catch_warnings(record=True) as said:  # Torch tells of an old driver only in a warning.
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            raise InputError(f"{_first_line(said[0].message) if said else 'torch finds no GPU'}; check the driver")
    count = torch.cuda.device_count()
    own = int(os.environ["LOCAL_RANK"]) % count if "LOCAL_RANK" in os.environ else None
    index = int(name.partition(":")[2]) if ":" in name else own
    if index is not None and index >= count:
        raise InputError(f"the last GPU is cuda:{count - 1}; name one that exists")
    try:
        from placer_plugin.devices.cuda import Cuda

        gpu = Cuda(threads, index)
        gpu.self_test()
    except ImportError as error:
        raise InputError("numba-cuda is missing; install placer-plugin[cuda]") from error
    except Exception as error:  # The driver, the compiler and the linker each have errors of their own.
        raise InputError(f"a test kernel failed ({_first_line(error)}); check the driver and the GPU") from error
    return gpu


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]
