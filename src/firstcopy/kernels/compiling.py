"""The one way in which kernels are compiled."""

import re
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

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (firstcopy[\w.]+) import", re.MULTILINE)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Other threads run while the kernel does."""
    return _compiled(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Like `kernel`, for calls so short that winning the GIL back would cost more than they do."""
    return _compiled(function, nogil=False)


def _compiled(function: Function, nogil: bool) -> Function:
    # numba would notice a change to the kernel's own file, but not to what it calls in another.
    function.__qualname__ += f"_{_edition(function.__module__)}"
    compile_it = partial(numba.njit, function, nogil=nogil, error_model="numpy")
    try:
        return cast(Function, compile_it(cache=True))
    except RuntimeError:  # nowhere is writable
        return cast(Function, compile_it())


@cache
def _edition(module: str) -> str:
    """A hash of the module's source, and of all ours that it imports, at any remove."""
    source = _SOURCES.joinpath(*module.split(".")).with_suffix(".py")
    text = source.read_bytes() if source.exists() else b""
    editions = [_edition(name.decode()) for name in _IMPORT.findall(text)]
    return xxh32_hexdigest(text + "".join(editions).encode())
