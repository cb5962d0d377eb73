"""Settings of the interpreter and the allocator, for a process that is ours alone."""

import ctypes
import gc
import platform
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def tune_interpreter(memory: int) -> None:
    """For a process that runs stages on threads within so many bytes, once its imports are done."""
    # A stage that returns from a kernel waits this long for another to give up the GIL.
    # At Python's default of 5 ms, those waits add up in a small batch or a check.
    sys.setswitchinterval(0.001)
    # A batch is many small objects without cycles. By default the collector would walk them, and
    # all that was imported, again and again.
    gc.freeze()
    gc.set_threshold(100_000)
    # Each batch has arrays of megabytes. By default glibc would give them back to the system, which
    # would have to clear them again for the next. Keeping them costs up to 80 MiB.
    if memory >= 2**30 and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 64 * 2**20)
