"""Short vectors for kernels, held in registers.

`load(array, start, 8)` gives eight lanes, on which `+`, `*`, `==`, `<=` and `&` work lane by lane,
with a number on the right standing for itself in every lane. They become LLVM's own vectors, which
it maps to whatever the CPU has. Counts must be constants, and nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = config.CPU_FEATURES or codegen.get_host_cpu_features()
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16

_primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic(prefer_literal=True)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} x {dtype}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


@_primitive
def load(_typing: Any, array: Any, start: Any, count: Any) -> Any:
    """`array.flat[start : start + count]`."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, lanes, args), align=1)

    return lanes(array, types.intp, count), build


@_primitive
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, lanes, args), align=1)

    return (types.void(array, types.intp, lanes), build) if array.dtype == lanes.dtype else None


@_primitive
def repeat(_typing: Any, number: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = Lanes(number, count.literal_value)

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], number, lanes)

    return lanes(number, count), build


@_primitive
def where(_typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    return no(condition, no, no), lambda _context, builder, _signature, args: builder.select(*args)


def _address(context: Any, builder: Any, array: Any, lanes: Lanes, args: Any) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if kind == lanes:
        return value
    blank = context.get_value_type(lanes)(ir.Undefined)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), lanes.count)(None))


def _define(function: Any, emit: Callable[..., Any], dtype: Any = None) -> None:
    def result(left: Any, _right: Any) -> Lanes | None:
        return Lanes(dtype or left.dtype, left.count) if isinstance(left, Lanes) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        return emit(builder, args[0], _spread(context, builder, args[1], right, left))

    type_callable(function)(lambda _typing: result)
    lower_builtin(function, Lanes, types.Any)(build)


def _is_float(value: Any) -> bool:
    return not isinstance(value.type.element, ir.IntType)


_define(operator.add, lambda b, x, y: b.fadd(x, y) if _is_float(x) else b.add(x, y))
_define(operator.and_, lambda b, x, y: b.and_(x, y))
_define(operator.eq, lambda b, x, y: b.icmp_signed("==", x, y), types.boolean)
_define(operator.le, lambda b, x, y: b.icmp_signed("<=", x, y), types.boolean)
