import os
import subprocess
import sys
from typing import get_args

import pytest

from firstcopy.matching.verdict import Difference


@pytest.mark.timeout(900)
def test_no_kernel_reads_or_writes_out_of_bounds(tmp_path, pytestconfig):
    # Kernels with these checks are kept apart, and compiled once.
    environment = os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "0",  # compiles sooner
    }
    run = subprocess.run(
        [sys.executable, "-m", "tests.matching.rules.fuzz", "1000", tmp_path / "states"],
        env=environment,
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert {*get_args(Difference), "boilerplate"} <= set(run.stdout.split())  # all were reached
