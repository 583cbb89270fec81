"""Operations on 64-bit sets and on memory that the processor does in a few instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FLAG, _BYTE, _INT, _WORD = map(ir.IntType, (1, 8, 32, 64))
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


def ratio_writer(bound: float) -> Any:
    """Make `put(row, start, ratios)`, which writes a tuple as `float32` and returns where it ends.

    A ratio is two whole numbers, `(amount, unit)`, or a lone one whose unit is 1. They are all
    divided, and clipped at `bound`, as one vector.
    """

    def put(typing_context: Any, row: Any, start: Any, ratios: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            size = len(ratios)
            floats, wholes = ir.VectorType(ir.FloatType(), size), ir.VectorType(_INT, size)
            terms = [ir.Constant(wholes, 1), ir.Constant(wholes, 1)]  # the amounts, and the units
            for place, ratio in enumerate(cgutils.unpack_tuple(builder, arguments[2], size)):
                kind = ratios[place]
                is_pair = isinstance(kind, types.BaseTuple)
                parts = cgutils.unpack_tuple(builder, ratio, 2) if is_pair else [ratio]
                for term, part in enumerate(parts):
                    whole = context.cast(
                        builder, part, kind[term] if is_pair else kind, types.int32
                    )
                    terms[term] = builder.insert_element(terms[term], whole, _INT(place))
            vector = builder.fdiv(*(builder.sitofp(term, floats) for term in terms))
            for within, limit in (("<", bound), (">", -bound)):
                limits = ir.Constant(floats, limit)
                vector = builder.select(
                    builder.fcmp_ordered(within, vector, limits), vector, limits
                )
            target = _vector_at(context, builder, row, arguments[0], arguments[1], floats)
            builder.store(vector, target, align=4)
            return builder.add(arguments[1], _WORD(size))

        fits = row == types.float32[::1]
        return (types.int64(row, types.int64, ratios), generate) if fits else None

    return intrinsic(put)


prefetch: Any = intrinsic(_prefetch)
count: Any = intrinsic(_count)
lowest: Any = intrinsic(_lowest)
highest: Any = intrinsic(_highest)
