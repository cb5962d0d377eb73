"""The engine's verdict on the last of a few events. Nothing is stored."""

import atexit
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.matching.helpers import event, open_engine

_scratch = TemporaryDirectory(prefix="firstcopy-rules-")


@cache
def _engine(settings):
    engine = open_engine(Path(_scratch.name, str(abs(hash(settings)))), **dict(settings))
    atexit.register(engine.close)
    return engine


def verdicts(*texts, **settings):
    """Each is a text, a title and a text, or those and the links in its markup."""
    parts = [("", text) if isinstance(text, str) else text for text in texts]
    events = [event(text, title=title, links=tuple(links)) for title, text, *links in parts]
    engine = _engine(tuple(sorted(({"threshold": 0.5} | settings).items())))
    return engine.judge(engine.sign(events)).verdicts


def found(*texts, **settings):
    """The difference that keeps the last, or else its reason."""
    verdict = verdicts(*texts, **settings)[-1]
    return verdict.difference or verdict.reason


def both_ways(one, other, **settings):
    return {found(one, other, **settings), found(other, one, **settings)}
