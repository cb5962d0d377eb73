"""Settings of the interpreter and the allocator, for a process that is ours alone."""

import ctypes
import gc
import mmap
import os
import sys
import threading
import time
from functools import cache
from pathlib import Path

from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.files import InputSettings

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
MIB = 2**20
ROOMY = 1024 * MIB  # from this --memory on, the allocator may spend some on speed
NEAR = 0.82  # of --memory, beyond which it no longer may
GENEROUS, FRUGAL = 32 * MIB, 4 * MIB  # the largest block that it keeps for use again
WATCH_SECONDS = 0.2
USAGE = Path("/proc/self/statm")  # the second figure is the resident pages


def prepare_process(settings: EngineSettings) -> None:
    """Before any thread starts, and before numpy is imported."""
    # A batch is many small objects without cycles, and so is what is imported. By default the
    # collector would walk them again and again.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # they would only spin
    # Threads that share a heap wait for its lock. Apart, each keeps as much as it ever needed.
    # There is room for that over files, but not beside Kafka's clients.
    if settings.memory < ROOMY or not isinstance(settings, InputSettings):
        _set_malloc_option(M_ARENA_MAX, 1)


def tune_interpreter(memory: int) -> None:
    """For a process that runs stages on threads within so many bytes, once its imports are done."""
    # A stage that returns from a kernel waits this long for another to give up the GIL.
    # At Python's default of 5 ms, those waits add up in a small batch or a check.
    sys.setswitchinterval(0.001)
    if not gc.get_freeze_count():  # a second time, it would keep the first command's garbage
        gc.freeze()
    # Each batch has arrays of megabytes. Given back to the system, they must be cleared again for
    # the next.
    _keep_blocks(GENEROUS if memory >= ROOMY else FRUGAL)
    if memory >= ROOMY:
        trim_when_near(memory)


@cache  # one thread will do
def trim_when_near(memory: int) -> None:
    """What the allocator keeps for later goes back to the system, whenever room is short."""

    def watch() -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            if int(USAGE.read_bytes().split()[1]) * mmap.PAGESIZE > NEAR * memory:
                _keep_blocks(FRUGAL)  # or each heap would keep its free end
                libc.malloc_trim(0)

    if hasattr(libc := ctypes.CDLL(None), "malloc_trim") and USAGE.exists():
        threading.Thread(target=watch, name="trim", daemon=True).start()


def _keep_blocks(largest: int) -> None:
    _set_malloc_option(M_MMAP_THRESHOLD, largest)
    _set_malloc_option(M_TRIM_THRESHOLD, 2 * largest)


def _set_malloc_option(option: int, value: int) -> None:
    if hasattr(libc := ctypes.CDLL(None), "mallopt"):  # glibc
        libc.mallopt(option, value)
