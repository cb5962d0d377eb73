"""Whole-process figures, and tables of them."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median_low


@dataclass(frozen=True, order=True)
class Usage:
    wall: float  # seconds
    cpu: float
    peak_mib: float


def usage_of(*arguments):
    """Runs Python with these arguments, from start to exit."""
    os.sync()  # so that it does not pay for what the last one wrote
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    complaint = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed:\n{complaint.decode()}")
    wall = time.perf_counter() - started
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def typical(run, times):
    """The run with the median wall time."""
    return median_low(run() for _ in range(times))


def table(title, header, rows):
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
