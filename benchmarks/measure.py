"""Whole-process figures, and tables of them."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from statistics import median_low

from click import ClickException

USAGE = ["events a second", "wall, s", "CPU, s", "peak memory, MiB"]


@dataclass(frozen=True, order=True)
class Usage:
    wall: float  # seconds
    cpu: float
    peak_mib: float
    output: str

    def cells(self, events):
        rate, peak = f"{events / self.wall:,.0f}", f"{self.peak_mib:,.0f}"
        return [rate, f"{self.wall:.1f}", f"{self.cpu:.1f}", peak]


def usage_of(*arguments, under=()):
    """Runs Python with these arguments, from start to exit. `under` is a command to run it with."""
    command = list(map(str, [*under, sys.executable, *arguments]))
    os.sync()  # so that it does not pay for what the last one wrote
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise ClickException(f"{' '.join(command)} failed:\n{output}")
    wall = time.perf_counter() - started
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def apart(function, *arguments):
    """Calls it in another process: Linux counts this one's peak memory in its later children's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def typical(run, times):
    """The run with the median wall time."""
    return median_low(run() for _ in range(times))


def table(title, header, rows):
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
