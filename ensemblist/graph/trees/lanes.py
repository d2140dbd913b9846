"""Short vectors for kernels, held in registers.

`load(array, start, 8)` gives eight lanes. Floats have `+` and `<`, and signed integers `+`, `&`,
`==` and `<=`, all lane by lane; a number on the right stands in every lane. They become LLVM's own
vectors, which it maps to whatever the CPU has. Counts must be constants. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ensemblist.graph.jit import inlined

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16
# The instruction that looks a register of bytes up in a table, and the size of that table.
_SHUFFLE, TABLE_BYTES = (
    ("llvm.x86.avx512.permvar.qi.512", 64) if "+avx512vbmi" in _FEATURES
    else ("llvm.x86.avx512.pshuf.b.512", 16) if REGISTER_BYTES == 64
    else ("llvm.x86.avx2.pshuf.b", 16) if REGISTER_BYTES == 32
    else ("", 16)
)  # fmt: skip
HAS_SHUFFLE = bool(_SHUFFLE)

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
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Ask for `array.flat[index]` to be brought into the cache. Any index is safe."""

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address = _address(context, builder, array, types.int8, args)
        hints = map(ir.IntType(32), (0, 2, 1))  # To be read, into the second level, as data.
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.intp), build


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


@_primitive
def count_true(_typing: Any, condition: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(condition.count))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(condition), build


@_primitive
def look_up(_typing: Any, table: Any, indices: Any) -> Any:
    """`table[indices]`, for TABLE_BYTES bytes and a register of indices, all within the table."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entries, wanted = args
        if HAS_SHUFFLE:
            order = [lane % TABLE_BYTES for lane in range(REGISTER_BYTES)]
            tiled = builder.shuffle_vector(entries, entries, _positions(order))
            return _call(builder, _SHUFFLE, wanted.type, tiled, wanted)
        found = wanted
        for lane in map(ir.IntType(32), range(REGISTER_BYTES)):
            entry = builder.extract_element(entries, builder.extract_element(wanted, lane))
            found = builder.insert_element(found, entry, lane)
        return found

    return indices(table, indices), build


@_primitive
def zip_floats(_typing: Any, planes: Any) -> Any:
    """The floats whose nth bytes are in the nth of eight registers, each at its `zipped_place`."""
    lanes = Lanes(types.float64, REGISTER_BYTES)
    # Two registers' bytes by turns, within each 16: moving them further costs several times more.
    low = [i // 16 * 16 + i % 16 // 2 + i % 2 * REGISTER_BYTES for i in range(REGISTER_BYTES)]
    halves = _positions(low), _positions([i + 8 for i in low])

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        parts, shuffle = cgutils.unpack_tuple(builder, args[0]), builder.shuffle_vector
        for _ in range(3):
            parts = [shuffle(parts[i], parts[i + 4], half) for i in range(4) for half in halves]
        while len(parts) > 1:
            end_to_end = _positions(list(range(2 * parts[0].type.count)))
            parts = [shuffle(*parts[i : i + 2], end_to_end) for i in range(0, len(parts), 2)]
        return builder.bitcast(parts[0], context.get_value_type(lanes))

    return lanes(planes), build


@inlined
def zipped_place(lane: int) -> int:
    """Where `zip_floats` puts a lane's float, counting on through the results of several calls."""
    within = lane % REGISTER_BYTES
    return lane - within + lane % 16 // 2 * (REGISTER_BYTES // 8) + within // 16 * 2 + lane % 2


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _positions(order: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(order))(order)


def _address(context: Any, builder: Any, array: Any, kind: Any, args: Any) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(kind).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if kind == lanes:
        return value
    blank = context.get_value_type(lanes)(ir.Undefined)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _positions([0] * lanes.count))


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
_define(operator.lt, lambda b, x, y: b.fcmp_ordered("<", x, y), types.boolean)
_define(operator.le, lambda b, x, y: b.icmp_signed("<=", x, y), types.boolean)
