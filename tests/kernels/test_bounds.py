import os
import subprocess
import sys

import pytest

FUZZED = [
    "tests/events/test_scanner.py",
    "tests/kernels/test_strings.py",
    "tests/store/test_entry.py",
    "tests/signing/test_shingles.py::test_shingles_and_digests_stand_for_what_the_twin_spells_out",
    "tests/signing/test_shingles.py::test_an_event_signs_alike_in_any_batch",
    "tests/signing/test_shingles.py::test_a_text_may_grow_eighteenfold_in_folding",
]


@pytest.mark.timeout(900)
def test_no_kernel_from_bytes_to_entries_goes_out_of_bounds_on_the_plainest_processor(pytestconfig):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CPU_NAME": "generic"}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *FUZZED],
        env=os.environ | checked,
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
