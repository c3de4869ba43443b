"""Vector operations for kernels, written as LLVM's own, which it maps to whatever the processor has.

numba vectorises long loops only, and these are 16 or 64 elements long. None checks its bounds, and each
rounds as the plain loop would. A position `at` counts elements from the start of a contiguous array.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from hammerprice.ensemble.compilation import allocating

LINE = 64  # bytes in a cache line
WIDTH = 16  # float64 numbers in a vector
BITS = 64  # rows, or grid points, in a bit mask

Primitive = Callable[..., Any]
Vector = Any  # a VectorType, which exists only inside kernels


@allocating
def aligned(rows: int, columns: int, dtype: Any) -> Any:
    """An empty matrix that starts on a cache line, so that no vector straddles two."""
    room = np.empty(rows * columns + LINE, dtype)
    skip = (-np.int64(room.ctypes.data) & (LINE - 1)) // room.itemsize
    return room[skip : skip + rows * columns].reshape(rows, columns)


def _primitive(definition: Primitive) -> Primitive:
    return cast("Primitive", intrinsic(definition))


class VectorType(types.Type):  # type: ignore[misc]
    """WIDTH float64 numbers, held in registers. Vectors add, subtract, multiply and divide."""


VECTOR = VectorType("Vector")
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_MASK = ir.VectorType(ir.IntType(1), BITS)
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, length: int) -> Any:
    """The `length` elements at `arguments[0][arguments[1]]`, as a pointer to one vector."""
    kind = signature.args[0]
    first = builder.gep(context.make_array(kind)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), length).as_pointer())


def _repeat(builder: Any, value: Any, length: int) -> Any:
    index = ir.IntType(32)
    single = builder.insert_element(ir.VectorType(value.type, length)(ir.Undefined), value, index(0))
    return builder.shuffle_vector(single, single, ir.VectorType(index, length)(None))


@_primitive
def splat(_: Any, number: Any) -> Any:
    """A vector with `number` in every place."""
    return VECTOR(types.float64), lambda _, builder, __, arguments: _repeat(builder, arguments[0], WIDTH)


@_primitive
def load(_: Any, array: Any, at: Any) -> Any:
    """`array[at : at + WIDTH]`"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, WIDTH), align=8)

    return VECTOR(array, types.intp), build


@_primitive
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """`array[at : at + WIDTH] = vector`"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, WIDTH), align=8)

    return types.void(array, types.intp, VECTOR), build


@_primitive
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's numbers, by adding halves."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        rest, index = arguments[0], ir.IntType(32)
        while half := rest.type.count // 2:
            picks = (ir.VectorType(index, half)(list(range(at, at + half))) for at in (0, half))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, pick) for pick in picks))
        return builder.extract_element(rest, index(0))

    return types.float64(VECTOR), build


@_primitive
def exceeding(_: Any, keys: Any, at: Any, threshold: Any) -> Any:
    """The bit mask of `keys[at : at + BITS] > threshold`, for uint32 keys."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, arguments, BITS), align=4)
        above = builder.icmp_unsigned(">", loaded, _repeat(builder, arguments[2], BITS))
        return builder.bitcast(above, ir.IntType(BITS))

    return types.int64(keys, types.intp, types.uint32), build


@_primitive
def add_where(_: Any, array: Any, at: Any, mask: Any, number: Any) -> Any:
    """Add `number` to those of `array[at : at + BITS]` whose bit is set in `mask`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, BITS)
        old = builder.load(address, align=8)
        new = builder.fadd(old, _repeat(builder, arguments[3], BITS))
        builder.store(builder.select(builder.bitcast(arguments[2], _MASK), new, old), address, align=8)

    return types.void(array, types.intp, types.int64, types.float64), build


@_primitive
def move_on(_: Any, places: Any, at: Any, place: Any, left: Any, mask: Any) -> Any:
    """The bytes in `places[at : at + BITS]` that equal `place` become `left` plus their bit of `mask`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, BITS)
        old = builder.load(address, align=1)
        place, left = (_repeat(builder, byte, BITS) for byte in arguments[2:4])
        new = builder.add(left, builder.zext(builder.bitcast(arguments[4], _MASK), old.type))
        builder.store(builder.select(builder.icmp_unsigned("==", old, place), new, old), address, align=1)

    return types.void(places, types.intp, types.uint8, types.uint8, types.int64), build


@_primitive
def touch(_: Any, array: Any, at: Any) -> Any:
    """Bring `array[at]` into the cache. A prefetch hint would be dropped when many are pending."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        builder.load_atomic(address, "monotonic", align=1)  # a plain load would be dropped as unused

    return types.void(array, types.intp), build


def _define(operation: Primitive, instruction: str) -> None:
    @_primitive
    def apply(_: Any, a: Any, b: Any) -> Any:
        return VECTOR(a, b), lambda _, builder, __, arguments: getattr(builder, instruction)(*arguments)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == VECTOR else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
