from itertools import count

import pytest

from tests.matching.helpers import feed, open_engine


@pytest.fixture(params=[1, 4096], ids=["one-by-one", "one-batch"])
def judged(request, tmp_path):
    """The verdicts of events given to a new engine, whether or not they share a batch."""
    runs = count()

    def run(*events, **settings):
        with open_engine(tmp_path / str(next(runs)), **settings) as engine:
            return feed(engine, list(events), request.param)

    return run
