"""Operations on 64-bit sets and on memory that the processor does in a few instructions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FLAG, _BYTE, _INT, _WORD = map(ir.IntType, (1, 8, 32, 64))
_FLOAT = ir.FloatType()
_VECTOR = 32  # bytes
_BYTES = ir.VectorType(_BYTE, _VECTOR)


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


def _vector_at(
    context: Any, builder: Any, row_type: Any, row: Any, start: Any, vector: Any = _BYTES
) -> Any:
    """A pointer to the vector at `row[start]`."""
    array = context.make_array(row_type)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _WORD(vector.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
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


def table(name: str, values: np.ndarray) -> Any:
    """Make `look_up(index)` for small whole numbers, as many as a power of two.

    The index wraps round, so it needs no test. Numba would copy an array into each of its users.
    """
    entry, data = ir.IntType(8 * values.itemsize), bytearray(values.tobytes())

    def look_up(typing_context: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if not (stored := builder.module.globals.get(name)):
                contents = ir.Constant(ir.ArrayType(_BYTE, len(data)), data)
                stored = cgutils.global_constant(builder, name, contents, "linkonce_odr")
                stored.align = values.itemsize
            place = builder.and_(arguments[0], _WORD(len(values) - 1))
            address = builder.gep(builder.bitcast(stored, entry.as_pointer()), [place])
            return builder.zext(builder.load(address), _WORD)

        return types.int64(types.int64), generate

    return intrinsic(look_up)


def comparer(width: int, pairs: Sequence[tuple[int, int]]) -> Any:
    """Make `compare(bits)`, for up to eight pairs of places of numbers that are `width` bits each.

    In the result's low byte are the pairs whose first is larger, and in the next byte the reverse.
    """
    words, padded = ir.VectorType(_WORD, 8), [*pairs, *[(0, 0)] * (8 - len(pairs))]

    def compare(typing_context: Any, bits: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            one = builder.insert_element(words(None), arguments[0], _INT(0))
            every = builder.shuffle_vector(one, one, ir.VectorType(_INT, 8)(None))
            shifts = [words([width * pair[side] for pair in padded]) for side in (0, 1)]
            sides = [builder.and_(builder.lshr(every, by), words(2**width - 1)) for by in shifts]
            larger, smaller = (
                builder.zext(builder.bitcast(builder.icmp_signed(sign, *sides), _BYTE), _WORD)
                for sign in "><"
            )
            return builder.or_(larger, builder.shl(smaller, _WORD(8)))

        return types.int64(types.int64), generate

    return intrinsic(compare)


def _put_ratios(typing_context: Any, row: Any, start: Any, ratios: Any) -> Any:
    """Write a tuple as `float32` from `row[start]` on, and return where it ends.

    A ratio is two whole numbers, `(amount, unit)`, or a lone one whose unit is 1.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def as_float(number: Any, kind: Any) -> Any:
            return context.cast(builder, number, kind, types.float32)

        places = ir.ArrayType(_FLOAT, len(ratios))
        target = _vector_at(context, builder, row, arguments[0], arguments[1], places)
        for place, kind in enumerate(ratios):
            ratio = builder.extract_value(arguments[2], place)
            if isinstance(kind, types.Tuple | types.UniTuple):
                amount, unit = map(as_float, cgutils.unpack_tuple(builder, ratio, 2), kind.types)
                ratio = builder.fmul(amount, builder.fdiv(_FLOAT(1), unit))  # mostly a constant
            else:
                ratio = as_float(ratio, kind)
            builder.store(ratio, builder.gep(target, [_INT(0), _INT(place)]))
        return builder.add(arguments[1], _WORD(len(ratios)))

    return (types.int64(row, types.int64, ratios), generate) if row == types.float32[::1] else None


put_ratios: Any = intrinsic(_put_ratios)
prefetch: Any = intrinsic(_prefetch)
count: Any = intrinsic(_count)
lowest: Any = intrinsic(_lowest)
highest: Any = intrinsic(_highest)
