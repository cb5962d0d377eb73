"""Functions that only kernels call. Called from Python, they stay plain Python."""

from typing import cast

from numba.extending import register_jitable

from firstcopy.kernels.compiling import Function


def routine(function: Function) -> Function:
    """It only borrows arrays, so it counts no references: half of the work, and of compiling."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def owning_routine(function: Function) -> Function:
    """For one that makes an array, returns one, or is returned one."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=True)(function))
