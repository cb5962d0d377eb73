import platform
import subprocess
import sys

import pytest

# Every other block is freed, so the heap cannot shrink by itself.
FRAGMENTS = """
import sys, time
from firstcopy.cli import interpreter

def resident():
    return int(interpreter.USAGE.read_bytes().split()[1])

blocks = [b"x" * size for _ in range(2000) for size in (100_000, 1000)]
del blocks[::2]
before = resident()
interpreter.trim_when_near(int(sys.argv[1]) * 2**20)
deadline = time.monotonic() + float(sys.argv[2])
while resident() > before / 2 and time.monotonic() < deadline:
    time.sleep(0.05)
print(resident() <= before / 2)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="another allocator")
@pytest.mark.parametrize(("mebibytes", "patience", "trimmed"), [(200, 60, True), (2000, 1, False)])
def test_free_memory_goes_back_only_near_the_limit(mebibytes, patience, trimmed):
    command = [sys.executable, "-c", FRAGMENTS, str(mebibytes), str(patience)]
    assert subprocess.check_output(command, text=True) == f"{trimmed}\n"
