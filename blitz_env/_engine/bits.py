"""Operations on 64-bit sets and on memory that the processor does in a few instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BYTE, _WORD, _FLAG = ir.IntType(8), ir.IntType(64), ir.IntType(1)


def _count(typing_context: Any, bits: Any) -> Any:
    """The number of members."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _lowest(typing_context: Any, bits: Any) -> Any:
    """The lowest member; 64 for the empty set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _FLAG(0))

    return types.int64(types.int64), generate


def _highest(typing_context: Any, bits: Any) -> Any:
    """The highest member; -1 for the empty set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(_WORD(63), builder.ctlz(arguments[0], _FLAG(0)))

    return types.int64(types.int64), generate


def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line `offset` bytes into an array. Past its end, that does nothing."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, _BYTE.as_pointer()), [arguments[1]])
        for_writing, keep_close, is_data = map(ir.IntType(32), (1, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[is_data.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_writing, keep_close, is_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


def _is_byte_row(row: Any) -> bool:
    return bool(row.ndim == 1 and row.layout == "C" and row.dtype in (types.int8, types.boolean))


def _vector_at(context: Any, builder: Any, row_type: Any, row: Any, start: Any, width: int) -> Any:
    """A pointer to `row[start : start + width]` as one vector."""
    array = context.make_array(row_type)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _WORD(width - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    vector = ir.VectorType(_BYTE, width)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def spreader(width: int) -> Any:
    """Make `spread(row, start, bits)`, which writes a set as `width` bytes of 0 or 1."""

    def spread(typing_context: Any, row: Any, start: Any, bits: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            flags = builder.bitcast(arguments[2], ir.VectorType(_FLAG, 64))
            wide = builder.zext(flags, ir.VectorType(_BYTE, 64))
            first = ir.Constant(ir.VectorType(ir.IntType(32), width), list(range(width)))
            target = _vector_at(context, builder, row, arguments[0], arguments[1], width)
            builder.store(builder.shuffle_vector(wide, wide, first), target, align=1)
            return context.get_dummy_value()

        return (types.none(row, types.int64, types.int64), generate) if _is_byte_row(row) else None

    return intrinsic(spread)


def gatherer(width: int) -> Any:
    """Make `gather(row, start)`, which reads `width` bytes as a set."""

    def gather(typing_context: Any, row: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            source = _vector_at(context, builder, row, arguments[0], arguments[1], width)
            vector = builder.load(source, align=1)
            flags = builder.icmp_unsigned("!=", vector, ir.Constant(vector.type, None))
            return builder.zext(builder.bitcast(flags, ir.IntType(width)), _WORD)

        return (types.int64(row, types.int64), generate) if _is_byte_row(row) else None

    return intrinsic(gather)


prefetch: Any = intrinsic(_prefetch)
count: Any = intrinsic(_count)
lowest: Any = intrinsic(_lowest)
highest: Any = intrinsic(_highest)
