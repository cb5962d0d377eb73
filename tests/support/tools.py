"""Finds the outside programs that tests run."""

import os
import shutil
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firstcopy-tests"
_INSTALLED = [CACHE / "conda/bin", CACHE / "debian/usr/bin"]
SEARCH_PATH = os.pathsep.join([*map(str, _INSTALLED), *os.get_exec_path()])
_PACKAGES = {
    "java": "Debian's default-jre-headless (17 or later)",
    "mvn": "Debian's maven",
    "openssl": "Debian's openssl",
    "kcat": "Debian's kcat",
    "chromium": "Debian's chromium",
    "prometheus": "Debian's prometheus",
    "promtool": "Debian's prometheus",
    "helm": "conda-forge's kubernetes-helm",
    "kube-apiserver": "conda-forge's kubernetes-server",
    "kubectl": "conda-forge's kubernetes-client",
    "weed": "conda-forge's seaweedfs",
    "etcd": "conda-forge's etcd",
    "docker-compose": "conda-forge's docker-compose",
}


def require(tool):
    """The path of a program. Without it the test is skipped, or fails under CI=true."""
    advice = f"{tool} is missing: run scripts/install-test-tools, or install {_PACKAGES[tool]}"
    return shutil.which(tool, path=SEARCH_PATH) or unavailable(advice)


def unavailable(advice):
    """Skips the test, or fails it under CI=true."""
    if os.environ.get("CI") == "true":
        pytest.fail(advice, pytrace=False)
    pytest.skip(advice)
