"""What the intrinsics share. numba has no vectors and no prefetch, but LLVM has."""

from typing import Any

from numba.core import cgutils


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointer: Any) -> Any:
    """Where an item or a row of an array starts, as that type of pointer."""
    indices = [index] + [cgutils.intp_t(0)] * (kind.ndim - 1)
    items = context.make_array(kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, items, indices), pointer
    )


def spread(builder: Any, vector: Any, scalar: Any) -> Any:
    """A vector of 32-bit lanes, with the scalar in each."""
    first = builder.insert_element(vector(None), scalar, vector.element(0))
    return builder.shuffle_vector(first, first, vector(None))
