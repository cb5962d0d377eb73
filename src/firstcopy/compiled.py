"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Uint32s = NDArray[np.uint32]
Uint64s = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Other threads run while the kernel does."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def brief_kernel(function: Function) -> Function:
    """Like `kernel`, for calls so short that winning the GIL back would cost more than they do."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
