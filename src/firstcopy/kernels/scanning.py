"""Find the few items of an array that match, many at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from firstcopy.kernels.compiling import Int64s, Uint32s
from firstcopy.kernels.llvm import address_of, spread
from firstcopy.kernels.routines import routine

LANES = 64
EVERY_BIT = 2**32 - 1


@routine
def find_all(items: Uint32s, mask: int, value: int, found: Int64s) -> int:
    """Put in `found` each place where `item & mask == value`, and give their count."""
    count, whole = np.uint64(0), len(items) // LANES * LANES
    for start in range(0, whole + LANES * (len(items) > whole > 0), LANES):
        first = min(start, len(items) - LANES)  # the last step overlaps the one before
        bits = _matches(items, first, np.uint32(mask), np.uint32(value)) >> np.uint64(start - first)
        while bits:
            found[count] = start + lowest_bit(bits)
            count, bits = count + np.uint64(1), bits & bits - np.uint64(1)
    for at in range(0 if whole else len(items)):
        found[count] = at
        count += np.uint64(items[at] & mask == value)
    return int(np.int64(count))


@routine
def longest(bounds: Int64s) -> int:
    most = 0
    for at in range(1, len(bounds)):
        most = max(most, bounds[at] - bounds[at - 1])
    return most


@routine
def lowest_bit(bits: np.uint64) -> int:
    return int(np.int64(trailing_zeros(bits)))


@intrinsic  # type: ignore[untyped-decorator]
def _matches(_: Any, items: Any, start: Any, mask: Any, value: Any) -> Any:
    """A bit for each of the LANES items from `start` on."""
    assert items.layout == "C" and items.dtype == types.uint32

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        address = address_of(
            context, builder, items, arguments[0], arguments[1], vector.as_pointer()
        )
        loaded = builder.load(address, align=4)
        masked = builder.and_(loaded, spread(builder, vector, arguments[2]))
        equal = builder.icmp_unsigned("==", masked, spread(builder, vector, arguments[3]))
        return builder.bitcast(equal, ir.IntType(LANES))

    return types.uint64(items, types.intp, mask, value), generate
