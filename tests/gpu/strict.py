"""A stand-in for a GPU that has its rules: its memory is apart from the host's, and a replay runs no Python."""

from contextlib import contextmanager
from functools import partial

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from tests.gpu.shaped import Shaped

APART, HOST = torch.device("meta"), torch.device("cpu")
_COPIES = torch.ops.aten._to_copy.default, torch.ops.aten.copy_.default


class _Apart(torch.Tensor):
    """It claims to be on another device, and keeps its `values` out of reach."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        self = cls._make_wrapper_subclass(cls, values.shape, values.stride(), dtype=values.dtype, device=APART)
        self.values_ = values
        return self

    @classmethod
    def __torch_dispatch__(cls, operation, *_):
        raise AssertionError(f"{operation} outside `in_use`")


def _again(operation, arguments, keywords, results):
    for old, new in zip(tree_leaves(results), tree_leaves(operation(*arguments, **keywords)), strict=True):
        old.copy_(new)


class _Rules(TorchDispatchMode):
    tape = None  # while recording, what a replay has to do

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords = keywords or {}
        tensors = [each for each in tree_leaves((arguments, keywords)) if isinstance(each, torch.Tensor)]
        if keywords.get("device") != APART and not any(isinstance(each, _Apart) for each in tensors):
            assert self.tape is None, f"{operation} ran on the host during a recording"
            return operation(*arguments, **keywords)
        from_host = [each for each in tensors if not isinstance(each, _Apart)]
        to_host = keywords.get("device") == HOST or operation == torch.ops.aten._local_scalar_dense.default
        assert operation in _COPIES or not any(each.ndim for each in from_host), f"{operation} mixes devices"
        assert self.tape is None or not (to_host or from_host), f"{operation} waits for the host during a recording"
        keywords = keywords | {"device": HOST} if keywords.get("device") else keywords
        arguments, keywords = tree_map_only(_Apart, lambda each: each.values_, (arguments, keywords))
        results = operation(*arguments, **keywords)
        if self.tape is not None and not operation.is_view:
            self.tape.append(partial(_again, operation, arguments, keywords, results))
        return results if to_host else tree_map_only(torch.Tensor, _Apart, results)


class Strict(Shaped):
    def __init__(self):
        super().__init__()
        self.name, self.replays, self.queues, self._rules = str(APART), 0, [], _Rules()

    @contextmanager
    def in_use(self):
        with super().in_use(), self._rules:
            yield

    def queue(self, number):
        self.queues.append(number)
        return super().queue(number)

    @contextmanager
    def replaying(self, work):
        tape = []

        def launch():
            if tape:
                self.replays += 1
                for step in tape:
                    step()
            else:
                self._rules.tape = tape
                work()
                self._rules.tape = None

        yield launch

    def bind(self, kernel, *arguments):
        bound = super().bind(kernel, *arguments)

        def launch():
            if self._rules.tape is not None:
                self._rules.tape.append(bound)
            bound()

        return launch

    def _view(self, tensor):
        assert tensor.values_.is_contiguous()
        return tensor.values_.numpy()
