"""The kernels as plain Python, where an index past the end raises, on short and odd texts."""

import random

import numpy as np

from firstcopy.matching.stories import candidates, relation, votes
from firstcopy.store import anchors
from tests.matching.helpers import event, feed, open_engine
from tests.matching.rules.fuzz import relatives


def odd_events():
    for seed in range(25):
        for one in relatives(random.Random(seed)):
            words = f"{one.title} {one.text}".split()
            yield one
            yield event(" ".join(words[: seed % 9]))
            yield event(" ".join(words[len(words) // 2 :]), title=one.title)


def test_the_kernels_stay_within_their_arrays_and_agree_with_plain_python(tmp_path, monkeypatch):
    events = list(odd_events())
    with open_engine(tmp_path / "compiled", stories="on") as engine:
        expected = feed(engine, events, 50)
    assert {"excerpt", "extension"} <= {verdict.relation for verdict in expected}

    monkeypatch.setattr(anchors, "_anchor_all", anchors._anchor_all.py_func)
    monkeypatch.setattr(candidates, "rank_candidates", votes.rank_candidates.py_func)
    monkeypatch.setattr(relation, "_relate_all", relation._relate_all.py_func)
    monkeypatch.setattr(relation, "borrowed", lambda arrays: arrays)
    with np.errstate(over="ignore"), open_engine(tmp_path / "plain", stories="on") as engine:
        assert feed(engine, events, 50) == expected
