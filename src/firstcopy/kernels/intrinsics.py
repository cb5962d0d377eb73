"""What LLVM has and numba lacks: vectors, copying and prefetching.

The vectors are LLVM's own, which it fits to any processor. Under NUMBA_BOUNDSCHECK, the ranges
that these functions touch are checked like any index.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
AHEAD = 16  # rows to prefetch: about as many misses as a core can wait for at once


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointer: Any) -> Any:
    """Where an item or a row of an array starts, as that type of pointer."""
    indices = [index] + [cgutils.intp_t(0)] * (kind.ndim - 1)
    items = context.make_array(kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, items, indices), pointer
    )


def spread(builder: Any, vector: Any, scalar: Any) -> Any:
    """A vector with the scalar in each lane."""
    first = builder.insert_element(vector(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


def _range_of(context: Any, builder: Any, kind: Any, array: Any, start: Any, count: Any) -> Any:
    """The address of `count` items from `start` on."""
    assert kind.layout == "C" and kind.ndim == 1
    if context.enable_boundscheck:
        size = context.make_array(kind)(context, builder, array).nitems
        for index in (start, builder.add(start, count)):
            cgutils.do_boundscheck(context, builder, index, builder.add(size, size.type(1)))
    return address_of(context, builder, kind, array, start, cgutils.voidptr_t)


@intrinsic  # type: ignore[untyped-decorator]
def match_lanes(_: Any, items: Any, start: Any, patterns: Any) -> Any:
    """A bit for each of LANES items, set if `item & mask == value` for any pair in `patterns`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(items.dtype.bitwidth), LANES)
        address = _range_of(
            context, builder, items, arguments[0], arguments[1], cgutils.intp_t(LANES)
        )
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        found = ir.VectorType(ir.IntType(1), LANES)(None)
        for pattern in cgutils.unpack_tuple(builder, arguments[2]):
            mask, value = (
                spread(builder, vector, builder.trunc(number, vector.element))
                for number in cgutils.unpack_tuple(builder, pattern)
            )
            equal = builder.icmp_unsigned("==", builder.and_(loaded, mask), value)
            found = builder.or_(found, equal)
        return builder.bitcast(found, ir.IntType(LANES))

    return types.uint64(items, types.intp, patterns), generate


@intrinsic  # type: ignore[untyped-decorator]
def copy_bytes(_: Any, source: Any, start: Any, target: Any, to: Any, size: Any) -> Any:
    """As `target[to : to + size] = source[start : start + size]`, between two arrays of bytes."""
    assert source.dtype == target.dtype == types.uint8

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        read = _range_of(context, builder, source, arguments[0], arguments[1], arguments[4])
        written = _range_of(context, builder, target, *arguments[2:])
        cgutils.raw_memcpy(builder, written, read, arguments[4], 1)

    return types.void(source, types.intp, target, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def borrowed(_: Any, value: Any) -> Any:
    """The same arrays, also within tuples, without a count of references.

    Each slice of an array takes two atomic steps to keep that count. Use this only on arrays that
    outlive what it gives: a kernel's arguments, or those that it returns at its end.
    """

    def without_count(context: Any, builder: Any, kind: Any, item: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, item)
            array.meminfo, array.parent = array.meminfo.type(None), array.parent.type(None)
            return array._getvalue()
        if isinstance(kind, types.BaseTuple):
            items = zip(kind, cgutils.unpack_tuple(builder, item), strict=True)
            return context.make_tuple(
                builder, kind, [without_count(context, builder, *one) for one in items]
            )
        return item

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return without_count(context, builder, value, arguments[0])

    return value(value), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """Start to load a row of an array, for a kernel whose time goes into cache misses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, table, arguments[0], arguments[1], cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = word(0), word(3), word(1)
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return types.void(table, types.intp), generate
