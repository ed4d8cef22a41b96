"""Compile each kernel that a placement launches for a GPU, with the types that it is launched with."""

from types import SimpleNamespace
from unittest import mock

import numba
from cuda.bindings import nvjitlink

from placer_plugin.devices import cuda
from tests.gpu.shaped import Shaped

_HOPPER = 9, 0


class Compiling(Shaped):
    def __init__(self):
        super().__init__()
        self.ptx = {}

    def bind(self, kernel, *arguments):
        if kernel.__name__ not in self.ptx:
            types = tuple(map(numba.typeof, self._views(arguments)))
            hopper = SimpleNamespace(compute_capability=_HOPPER)
            with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=hopper):
                function = cuda.for_gpu(kernel).py_func
                self.ptx[kernel.__name__] = cuda.cuda.compile_ptx(
                    function, types, device=False, abi="numba", cc=_HOPPER
                )[0]
        return super().bind(kernel, *arguments)


def assemble(ptx):
    """The size of the machine code. It raises if, say, the kernel's arguments are too large."""
    linker = nvjitlink.create(1, ["-arch=sm_90"])
    nvjitlink.add_data(linker, nvjitlink.InputType.PTX, ptx.encode(), len(ptx), "kernel")
    nvjitlink.complete(linker)
    size = nvjitlink.get_linked_cubin_size(linker)
    nvjitlink.destroy(linker)
    return size
