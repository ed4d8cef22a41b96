"""Four float32 lanes as one value inside kernels, so that a formula runs as single SIMD instructions.

A point is held as (x, y, -x, -y). The lane-wise maximum of some points is then their bounding box, and
the sum of its lanes is the half-perimeter. Loads and stores check no bounds. A GPU needs them aligned.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Float4 = Any  # The annotation for a float4; numba infers the real type.
_FLOAT = ir.FloatType()
_LANE = ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, 4)


class _Float4Type(types.Type):
    def __init__(self) -> None:
        super().__init__("Float4")


FLOAT4 = _Float4Type()


@register_model(_Float4Type)
class _Float4Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def is_for_gpu(builder: Any) -> bool:
    return builder.module.triple.startswith("nvptx")


def _alignment(builder: Any, lanes: int) -> int:
    """A GPU moves aligned lanes in one instruction, and others one by one."""
    return 4 * lanes if is_for_gpu(builder) else 4


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_LANE, len(lanes)), lanes))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A float4 as it is, or a number in all four lanes."""
    if kind == FLOAT4:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), _LANE(0))
    return _shuffle(builder, first, first, [0] * 4)


def address(context: Any, builder: Any, signature: Any, args: Any, stride: int = 1) -> Any:
    """For an intrinsic whose first arguments are an array and a flat index."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(array.data, [builder.mul(index, index.type(stride))])


def _lanes_at(context: Any, builder: Any, signature: Any, args: Any, stride: int, lanes: int = 4) -> Any:
    element = address(context, builder, signature, args, stride)
    return builder.bitcast(element, ir.VectorType(_FLOAT, lanes).as_pointer())


def _is_packed(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def float4(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _VECTOR(None)
        for k, (value, kind) in enumerate(zip(args, signature.args, strict=True)):
            vector = builder.insert_element(vector, context.cast(builder, value, kind, types.float32), _LANE(k))
        return vector

    return FLOAT4(a, b, c, d), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The number in every lane."""
    return FLOAT4(value), lambda context, builder, signature, args: _widen(context, builder, args[0], value)


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    return types.float32(value, index), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def total(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = builder.fadd(args[0], _shuffle(builder, args[0], args[0], [2, 3, 0, 1]))
        return builder.fadd(builder.extract_element(halves, _LANE(0)), builder.extract_element(halves, _LANE(1)))

    return types.float32(value), emit


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Four consecutive elements, from a flat index that is a multiple of four."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_lanes_at(context, builder, signature, args, 1), align=_alignment(builder, 4))

    return (FLOAT4(array, index), emit) if _is_packed(array) else None


@intrinsic
def load_unaligned(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_lanes_at(context, builder, signature, args, 1), align=4)

    return (FLOAT4(array, index), emit) if _is_packed(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _lanes_at(context, builder, signature, args, 1), align=_alignment(builder, 4))

    return (types.void(array, index, value), emit) if _is_packed(array) else None


@intrinsic
def point(_: Any, array: Any, row: Any) -> Any:
    """(x, y, -x, -y) from one row of an (n, 2) array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = builder.load(_lanes_at(context, builder, signature, args, 2, lanes=2), align=_alignment(builder, 2))
        negated = builder.fsub(pair.type([-0.0, -0.0]), pair)  # NVIDIA's compiler has no `fneg`.
        return _shuffle(builder, pair, negated, [0, 1, 2, 3])

    return (FLOAT4(array, row), emit) if _is_packed(array) else None


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start loading an element, or a row of an (n, 2) array. A GPU has other threads to run instead."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if not is_for_gpu(builder):
            at = address(context, builder, signature, args, array.ndim)
            kind = ir.FunctionType(ir.VoidType(), [at.type, _LANE, _LANE, _LANE])
            to_read = _LANE(0)
            keep = _LANE(3)
            data = _LANE(1)
            builder.call(
                cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [at, to_read, keep, data]
            )

    return (types.void(array, row), emit) if array.layout == "C" else None


@intrinsic
def where_at_least(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a >= b else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">=", args[0], args[1]), args[2], args[3])

    return FLOAT4(a, b, then, otherwise), emit


def _lane_wise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two float4s; a number in place of one stands for all four lanes."""

    @intrinsic
    def function(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return instruction(builder, _widen(context, builder, args[0], a), _widen(context, builder, args[1], b))

        return FLOAT4(a, b), emit

    return function


def _define_operator(python_operator: Any, instruction: str) -> None:
    function = _lane_wise(lambda builder, a, b: getattr(builder, instruction)(a, b))

    # Numba wants the same signature on both functions, and a lambda has no annotations.
    @overload(python_operator, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        return (lambda a, b: function(a, b)) if FLOAT4 in (a, b) else None


larger = _lane_wise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _lane_wise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
