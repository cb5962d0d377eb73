"""Settings of the interpreter and the allocator, for a process that is ours alone."""

import ctypes
import gc
import os
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
MIB = 2**20
ROOMY = 1024 * MIB  # from this --memory on, the allocator may spend some on speed


def prepare_process(memory: int) -> None:
    """Before any thread starts, and before numpy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # they would only spin
    # Threads that share a heap wait for its lock. Apart, each keeps as much as it ever needed.
    if memory < ROOMY:
        _set_malloc_option(M_ARENA_MAX, 1)


def tune_interpreter(memory: int) -> None:
    """For a process that runs stages on threads within so many bytes, once its imports are done."""
    # A stage that returns from a kernel waits this long for another to give up the GIL.
    # At Python's default of 5 ms, those waits add up in a small batch or a check.
    sys.setswitchinterval(0.001)
    # A batch is many small objects without cycles. By default the collector would walk them, and
    # all that was imported, again and again.
    gc.freeze()
    gc.set_threshold(100_000)
    # Each batch has arrays of megabytes. Given back to the system, they must be cleared again for
    # the next. Keeping them all costs up to 80 MiB.
    largest_kept = 32 * MIB if memory >= ROOMY else 4 * MIB
    _set_malloc_option(M_MMAP_THRESHOLD, largest_kept)
    _set_malloc_option(M_TRIM_THRESHOLD, 2 * largest_kept)


def _set_malloc_option(option: int, value: int) -> None:
    if hasattr(libc := ctypes.CDLL(None), "mallopt"):  # glibc
        libc.mallopt(option, value)
