import os
import subprocess
import sys


def test_no_kernel_reads_or_writes_out_of_bounds(tmp_path, pytestconfig):
    # Cached kernels were compiled without the checks, so this run needs a cache of its own.
    environment = os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NUMBA_OPT": "0",  # compiles sooner
    }
    run = subprocess.run(
        [sys.executable, "-m", "tests.signing.fuzz", "2000"],
        env=environment,
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 0  # pairs found to be boilerplate: the rule's far end was reached
