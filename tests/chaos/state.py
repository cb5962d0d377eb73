"""What a stopped replica's state directory holds."""

from typing import NamedTuple

from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings


class State(NamedTuple):
    digest: str
    originals: int
    scheme: str


def state_of(replica, settings):
    with Engine(EngineSettings(**settings), replica.state_dir) as engine:
        return State(engine.store.digest(), engine.store.originals, engine.store.summary.scheme)
