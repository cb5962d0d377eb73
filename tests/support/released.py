"""The code of the last release, taken from git's history, to run beside today's."""

import fcntl
import subprocess
from pathlib import Path

from tests.support.tools import CACHE, unavailable

COMMIT = "fcb6cdb"
_ROOT = Path(__file__).parents[2]


def released_code():
    """A directory for PYTHONPATH. It is kept, so that its kernels are compiled once."""
    tree = CACHE / f"released-{COMMIT}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "released.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tree.exists():
            archive = subprocess.run(
                ["git", "archive", COMMIT, "src"], cwd=_ROOT, capture_output=True
            )
            if archive.returncode:
                unavailable(f"commit {COMMIT} is missing: use a clone with its whole history")
            partial = tree.with_suffix(".partial")
            partial.mkdir(exist_ok=True)
            subprocess.run(["tar", "-x"], input=archive.stdout, cwd=partial, check=True)
            partial.rename(tree)
    return tree / "src"
