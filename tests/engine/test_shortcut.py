"""The compiled shortcut for plain copies, against the judge's rules applied to every event."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from firstcopy.matching import judge
from firstcopy.matching.shortcut import Shortcut
from tests.engine.helpers import edited, event, feed, open_engine, reasons, story
from tests.engine.test_model import crowded_stream, stream
from tests.signing.stories import SITES


class LongWay:
    def __init__(self, settings, batch, search):
        self.contested = search.contested

    def copies(self):
        return ()


def footers_and_figures():
    rng, events = random.Random(3), []
    for number in range(600):
        site = rng.choice(list(SITES.values()))
        body = rng.choice([site.story, *(f"{article}\n{site.footer}" for article in site.articles)])
        events.append(
            event(
                rng.choice([f"{body} {rng.randrange(3)}{rng.choice('., ')}5", "short", "!"]),
                title=rng.choice(["", *site.headlines, *site.story_headlines]),
                scope=f"tenant{number // 60}",
                released=rng.random() < 0.03,
            )
        )
    # Read again after a rewind, and with the text in a header that has changed meanwhile.
    return events + events[::7] + [replace(e, text=f"{e.text} more") for e in events[::11]]


STREAMS = {"edits": lambda: stream(4, 1500), "crowded": crowded_stream, "text": footers_and_figures}


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize(
    "settings",
    [{}, {"numbers": "strict"}, {"boilerplate": "off", "threshold": 0.5}, {"table": True}],
    ids=str,
)
def test_the_shortcut_changes_no_verdict_and_no_state(tmp_path, monkeypatch, name, settings):
    events, results = STREAMS[name](), []
    for way in (Shortcut, LongWay):
        monkeypatch.setattr(judge, "Shortcut", way)
        with open_engine(tmp_path / way.__name__, **settings) as engine:
            results.append((feed(engine, events, 200), engine.store.digest()))
    assert results[0] == results[1]
    assert {"new", "exact", "replay"} <= set(reasons(results[0][0]))


def test_plain_copies_never_reach_the_rules(tmp_path, monkeypatch):
    monkeypatch.delattr(judge.Judge, "_verdict")
    texts = [story(number, 200) for number in range(50)]
    events = list(map(event, texts + texts + [edited(text, 0) for text in texts]))
    with open_engine(tmp_path) as engine:
        assert Counter(reasons(feed(engine, events, 70))) == {"new": 50, "exact": 50, "near": 50}
