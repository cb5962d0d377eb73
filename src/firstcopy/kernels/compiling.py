"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from firstcopy.kernels.cache import KernelCache
from firstcopy.kernels.linking import KernelCompiler, RoutineCompiler

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Uint16s = NDArray[np.uint16]
Uint32s = NDArray[np.uint32]
Uint64s = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Other threads run while the kernel does."""
    return _compiled(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Like `kernel`, for calls so short that winning the GIL back would cost more than they do."""
    return _compiled(function, nogil=False)


def _compiled(function: Function, nogil: bool) -> Function:
    dispatcher = numba.njit(function, nogil=nogil, pipeline_class=KernelCompiler, **_OPTIONS)
    dispatcher._cache = KernelCache(function)  # as `cache=True` does with numba's own
    return cast(Function, dispatcher)


def routine(function: Function) -> Function:
    """A function that only kernels call. Called from Python, it stays plain Python.

    It only borrows arrays, so it counts no references: half of the work, and of compiling.
    """
    return _linked(function, _nrt=False)


def inlined_routine(function: Function) -> Function:
    """A routine that becomes part of its caller. Use it where a measurement shows that it pays."""
    return _linked(function, _nrt=False, forceinline=True)


def owning_routine(function: Function) -> Function:
    """A routine that makes an array, returns one, or is returned one."""
    return _linked(function, _nrt=True)


def _linked(function: Function, **options: bool) -> Function:
    register = register_jitable(pipeline_class=RoutineCompiler, **_OPTIONS, **options)
    return cast(Function, register(function))
