"""A hint to the processor, for kernels whose time goes into cache misses."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from firstcopy.kernels.llvm import address_of

AHEAD = 16  # rows: about as many misses as a core can wait for at once


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """In a kernel, `prefetch(table, row)` starts to load a row of a two-dimensional array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, table, arguments[0], arguments[1], cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = word(0), word(3), word(1)
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return types.void(table, types.intp), generate
