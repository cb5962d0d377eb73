from itertools import count

import pytest

from tests.matching.helpers import feed, open_engine


@pytest.fixture
def linked(tmp_path):
    """The verdicts of events given to a new engine with stories on, together and one by one."""
    runs = count()

    def run(*events, **settings):
        verdicts = []
        for size in (1, 4096):
            with open_engine(tmp_path / str(next(runs)), stories="on", **settings) as engine:
                verdicts.append(feed(engine, list(events), size))
        assert verdicts[0] == verdicts[1]
        return verdicts[0]

    return run
