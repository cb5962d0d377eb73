"""One small kernel, in processes of its own, since a process reads the cache only once."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

import firstcopy
from firstcopy.kernels.processor import portable_processor

KERNEL = """
from firstcopy.kernels.compiling import kernel

@kernel
def triple(number):
    return 3 * number

print(triple(14), "loaded" if triple.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "small.py").write_text(KERNEL)
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}

    def start(prelude="", **variables):
        command = [sys.executable, "-B", "-c", f"{prelude}\nimport small"]
        variables = inherited | {"XDG_CACHE_HOME": str(tmp_path / "home")} | variables
        run = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout.strip()

    return start


def test_a_damaged_file_is_compiled_again_and_mended(start, tmp_path):
    def with_a_hole(content):
        code = content.find(b"\x7fELF") + 64
        return content[:code] + bytes(64) + content[code + 64 :]

    assert start() == "42 compiled"
    for damage in (lambda content: b"", with_a_hole):
        for path in (tmp_path / "__pycache__").iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert start() == "42 compiled"
    assert start() == "42 loaded"


def test_a_change_of_source_or_of_checks_compiles_again(start, tmp_path):
    start()
    (tmp_path / "small.py").write_text(
        KERNEL.replace("3 *", "FACTOR *").replace("@", "FACTOR = 3\n@")
    )
    assert start() == "42 compiled"
    assert start(NUMBA_BOUNDSCHECK="1") == "42 compiled"


def test_a_directory_that_cannot_be_written_is_passed_over(start, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert [start(), start()] == ["42 compiled", "42 loaded"]


def test_kernels_in_a_zip_file_are_cached(start, tmp_path):
    sources = Path(firstcopy.__file__).parent
    with ZipFile(tmp_path / "code.zip", "w") as code:
        for path in (sources / "kernels").glob("*.py"):
            code.write(path, f"firstcopy/kernels/{path.name}")
        code.writestr("firstcopy/__init__.py", "")
        code.writestr("small.py", KERNEL)
    (tmp_path / "small.py").unlink()
    zipped = {"PYTHONPATH": str(tmp_path / "code.zip")}
    assert [start(**zipped), start(**zipped)] == ["42 compiled", "42 loaded"]


def test_portable_kernels_are_loaded_only_where_they_can_run(start, tmp_path):
    if portable_processor() != "x86-64-v3":
        pytest.skip("needs a processor with AVX2")
    elsewhere = {"NUMBA_CACHE_DIR": str(tmp_path / "elsewhere")}
    without_avx2 = (
        "import llvmlite.binding as llvm\n"
        "features = llvm.get_host_cpu_features()\n"
        "features['avx2'] = False\n"
        "llvm.get_host_cpu_features = lambda: features"
    )
    start("from firstcopy.kernels.processor import aim_portably; aim_portably()")
    assert start(**elsewhere) == "42 loaded"
    assert start(without_avx2, **elsewhere) == "42 compiled"
