from contextlib import ExitStack

import pytest

from firstcopy.web.http import check
from tests.web.http.replica import STORIES, Replica


@pytest.fixture
def start(tmp_path_factory, monkeypatch):
    """Starts a server with these settings, on an engine of its own."""
    monkeypatch.setattr(check, "TIMEOUT_SECONDS", 120)  # the first check may compile kernels
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            Replica(tmp_path_factory.mktemp("state"), **settings)
        )


@pytest.fixture
def replica(start):
    """It has kept the sample's press release, and nothing else."""
    replica = start()
    replica.publish(STORIES["ferry-release"])
    return replica
