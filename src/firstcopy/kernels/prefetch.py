"""A hint to the processor, for kernels whose time goes into cache misses."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 16  # rows: about as many misses as a core can wait for at once


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, table: Any, row: Any) -> Any:
    """In a kernel, `prefetch(table, row)` starts to load a row of a two-dimensional array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        index = [arguments[1], cgutils.intp_t(0)]
        address = cgutils.get_item_pointer(context, builder, table, array, index)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = word(0), word(3), word(1)
        builder.call(
            hint, [builder.bitcast(address, cgutils.voidptr_t), for_reading, keep_close, as_data]
        )

    return types.void(table, types.intp), generate
