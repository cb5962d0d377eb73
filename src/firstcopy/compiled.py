"""The one way in which kernels are compiled."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_hexdigest

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Uint16s = NDArray[np.uint16]
Uint32s = NDArray[np.uint32]
Uint64s = NDArray[np.uint64]

KERNEL_SOURCES = (
    "signing/*.py", "index/*.py", "boilerplate.py", "compiled.py", "prefetch.py", "shortcut.py",
)  # fmt: skip

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Other threads run while the kernel does."""
    return _compiled(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Like `kernel`, for calls so short that winning the GIL back would cost more than they do."""
    return _compiled(function, nogil=False)


def _compiled(function: Function, nogil: bool) -> Function:
    # numba would notice a change to the kernel's own file, but not to what it calls in another.
    function.__qualname__ += f"_{_edition()}"
    compile_it = partial(numba.njit, function, nogil=nogil, error_model="numpy")
    try:
        return cast(Function, compile_it(cache=True))
    except RuntimeError:  # nowhere is writable
        return cast(Function, compile_it())


@cache
def _edition() -> str:
    package = Path(__file__).parent
    sources = sorted(file for pattern in KERNEL_SOURCES for file in package.glob(pattern))
    return xxh32_hexdigest(b"".join(file.read_bytes() for file in sources))
