import os

import pytest


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("FIRSTCOPY_")]:
        monkeypatch.delenv(name)
