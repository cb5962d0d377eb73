"""An id finds every entry that it has, and is not slowed by those that it had."""

import pytest

from firstcopy.store.database import ENTRIES, Database
from tests.engine.helpers import event, feed, open_engine, reasons, story, tombstone

PLACES = {"recent": {}, "runs": {"recent_postings": 20_000}, "merged": {"recent_postings": 3000}}


@pytest.mark.parametrize("scopes", [40, 1500])
@pytest.mark.parametrize("place", PLACES)
def test_a_delete_without_a_scope_reaches_every_scope(tmp_path, place, scopes):
    posts = [event(story(n, 8), id="one", scope=f"s{n}") for n in range(scopes)]
    edits = [event(story(-n - 1, 8), id="one", scope="s0") for n in range(300)]
    others = [event(story(f"other{n}", 8), id=f"other{n}", scope="s0") for n in range(1500)]
    with open_engine(tmp_path, budget=PLACES[place]) as engine:
        feed(engine, posts + edits + others, 100)
        engine.store.settle()
        assert engine.store.originals == scopes + len(others)
        feed(engine, [tombstone("one", scope=None)])
        assert engine.store.originals == len(others)


def test_a_delete_reaches_every_scope_within_its_own_batch(judged):
    posts = [event(story(n), id="one", scope=f"s{n}") for n in range(40)]
    reposts = [event(post.text, id="two", scope=post.scope) for post in posts]
    assert set(reasons(judged(*posts, tombstone("one", scope=None), *reposts)[41:])) == {"new"}


@pytest.mark.parametrize("place", PLACES)
def test_an_id_that_was_edited_very_often_costs_few_reads(tmp_path, monkeypatch, place):
    reads, get = [], Database.get

    def counting(database, family, keys):
        reads.extend(keys if family == ENTRIES else ())
        return get(database, family, keys)

    with open_engine(tmp_path, budget=PLACES[place]) as engine:
        feed(engine, [event(f"price {n}", id="one") for n in range(5000)], 250)
        engine.store.settle()
        monkeypatch.setattr(Database, "get", counting)
        assert reasons(feed(engine, [event("sold", id="one")])) == ["revision"]
        assert len(reads) < 600
        assert engine.store.originals == 1
