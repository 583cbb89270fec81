"""Operations on 64-bit sets and on memory that the processor does in a few instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FLAG, _BYTE, _INT, _WORD = map(ir.IntType, (1, 8, 32, 64))
_VECTOR = 32  # bytes


def _is_gpu(builder: Any) -> bool:
    return bool(builder.module.triple.startswith("nvptx"))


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
        if _is_gpu(builder):  # which has other threads to run while it waits for memory
            return context.get_dummy_value()
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, _BYTE.as_pointer()), [arguments[1]])
        for_reading, to_level_2, is_data = map(_INT, (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, to_level_2, is_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


def _is_byte_row(row: Any) -> bool:
    return bool(row.ndim == 1 and row.layout == "C" and row.dtype in (types.int8, types.boolean))


def _vector_at(context: Any, builder: Any, row_type: Any, row: Any, start: Any) -> Any:
    """A pointer to the vector of bytes at `row[start]`."""
    array = context.make_array(row_type)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _WORD(_VECTOR - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    vector = ir.VectorType(_BYTE, _VECTOR)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _as_bytes(context: Any, builder: Any, bits: Any, first: int) -> Any:
    """One vector of bits, from the `first`, as bytes of 0 or 1. AVX-512 has a short way."""
    bytes_type, places = ir.VectorType(_BYTE, _VECTOR), range(first, first + _VECTOR)
    if not _is_gpu(builder) and "+avx512bw" in context.codegen().magic_tuple()[-1]:
        wanted = builder.trunc(builder.lshr(bits, _WORD(first)), _INT)
        return builder.zext(builder.bitcast(wanted, ir.VectorType(_FLAG, _VECTOR)), bytes_type)
    octets = builder.bitcast(bits, ir.VectorType(_BYTE, 8))
    own_octet = ir.Constant(ir.VectorType(_INT, _VECTOR), [place // 8 for place in places])
    own_bit = ir.Constant(bytes_type, [1 << place % 8 for place in places])
    kept = builder.and_(builder.shuffle_vector(octets, octets, own_octet), own_bit)
    return builder.zext(builder.icmp_unsigned("==", kept, own_bit), bytes_type)


def spreader(width: int) -> Any:
    """Make `spread(row, start, bits)`, which writes a set as `width` bytes of 0 or 1.

    That takes two whole vectors, which overlap. An odd length would be compiled byte by byte.
    """

    def spread(typing_context: Any, row: Any, start: Any, bits: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            for first in (0, width - _VECTOR):
                place = builder.add(arguments[1], _WORD(first))
                target = _vector_at(context, builder, row, arguments[0], place)
                builder.store(_as_bytes(context, builder, arguments[2], first), target, align=1)
            return context.get_dummy_value()

        return (types.none(row, types.int64, types.int64), generate) if _is_byte_row(row) else None

    return intrinsic(spread)


def gatherer(width: int) -> Any:
    """Make `gather(row, start)`, which reads `width` bytes as a set."""

    def gather(typing_context: Any, row: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            bits = _WORD(0)
            for first in map(_WORD, (0, width - _VECTOR)):
                place = builder.add(arguments[1], first)
                source = _vector_at(context, builder, row, arguments[0], place)
                vector = builder.load(source, align=1)
                flags = builder.icmp_unsigned("!=", vector, ir.Constant(vector.type, None))
                part = builder.zext(builder.bitcast(flags, _INT), _WORD)
                bits = builder.or_(bits, builder.shl(part, first))
            return bits

        return (types.int64(row, types.int64), generate) if _is_byte_row(row) else None

    return intrinsic(gather)


prefetch: Any = intrinsic(_prefetch)
count: Any = intrinsic(_count)
lowest: Any = intrinsic(_lowest)
highest: Any = intrinsic(_highest)
