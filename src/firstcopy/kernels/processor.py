"""The processor that kernels are compiled for when they must run on other machines."""

import os
import platform
from functools import cache

import llvmlite.binding as llvm

# What LLVM may use for that level: Intel since 2013, and AMD since 2015.
_X86_64_V3 = (
    "avx", "avx2", "bmi", "bmi2", "cx16", "f16c", "fma", "lzcnt", "movbe", "popcnt", "sahf",
    "sse3", "sse4.1", "sse4.2", "ssse3", "xsave",
)  # fmt: skip


@cache
def portable_processor() -> str:
    """LLVM's name for a widespread processor whose code runs here at full speed."""
    if platform.machine() == "x86_64" and all(map(llvm.get_host_cpu_features().get, _X86_64_V3)):
        return "x86-64-v3"
    return "generic"


def aim_portably() -> None:
    """Have this process compile for that one. Call it before numba is imported."""
    os.environ.update(NUMBA_CPU_NAME=portable_processor(), NUMBA_CPU_FEATURES="")
