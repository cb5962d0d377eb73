from types import SimpleNamespace

import pytest

from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings


@pytest.fixture
def clock():
    return SimpleNamespace(now=1000.0)


@pytest.fixture
def metrics(tmp_path, clock):
    return Metrics(
        ServiceSettings(input="news"),
        group="news",
        shard=0,
        state_dir=tmp_path / "not" / "made" / "yet",
        clock=lambda: clock.now,
    )
