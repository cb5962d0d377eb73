"""An id finds every entry that it has, and is not slowed by those that it had."""

import pytest

from firstcopy.store.database import ENTRIES, Database
from tests.matching.helpers import (
    edited,
    event,
    feed,
    follow,
    open_engine,
    reasons,
    story,
    tombstone,
)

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


A, B, C = story("a"), story("b"), story("c")


@pytest.mark.parametrize(
    ("first", "second", "id"), [("wire:0", "desk:0", "x"), ("0.parquet", "1.parquet", "17")]
)
def test_an_id_on_another_input_is_an_edit_only_of_a_related_text(judged, first, second, id):
    verdicts = judged(
        event(A, id=id, partition=first),
        event(B, id=id, partition=second),
        event(A, id="copy", partition=first),
        event(edited(A, 5, 15, 25, 35), id=id, partition=second),  # replaces both
        event(B, id="no-copy", partition=first),
    )
    assert reasons(verdicts) == ["new", "new", "exact", "revision", "new"]


@pytest.mark.parametrize(
    ("first", "second", "id"),
    [("wire:0", "wire:1", "17"), ("may.csv", "june.csv", "x"), ("archive.csv", "wire:0", "x")],
)
def test_where_ids_are_shared_any_text_is_an_edit(judged, first, second, id):
    events = event(A, id=id, partition=first), event(B, id=id, partition=second), event(A)
    assert reasons(judged(*events)) == ["new", "revision", "new"]


def test_a_delete_reaches_another_input_only_if_its_own_has_no_such_id(judged):
    posts = event(A, id="17", partition="in:0"), event(B, id="17", partition="desk:0")
    once = judged(*posts, tombstone("17"), event(A), event(B))
    twice = judged(*posts, tombstone("17"), tombstone("17"), event(A), event(B))
    assert (reasons(once)[-2:], reasons(twice)[-2:]) == (["new", "exact"], ["new", "new"])


def test_an_edit_without_text_on_another_input_forgets_nothing(judged):
    events = event(A, id="17"), event("", id="17", partition="desk:0"), event(A)
    assert reasons(judged(*events)) == ["new", "unchecked", "exact"]


def test_related_texts_are_found_among_more_than_fits_in_memory(judged):
    posts = [event(story(n), id=str(n), partition="a:0") for n in range(40)]
    edits = [event(edited(e.text, 5, 15, 25, 35), id=e.id, partition="b:0") for e in posts]
    assert set(reasons(judged(*posts, *edits, budget={"read_bytes": 1}))[40:]) == {"revision"}


def test_with_revisions_ignore_ids_are_labels_that_a_delete_still_finds(judged):
    events = [event(text, id="1", extra=n) for n, text in enumerate([A, B, edited(A, 9), A])]
    verdicts = judged(*events, tombstone("1"), event(A), event(B), revisions="ignore")
    assert reasons(verdicts) == ["new", "new", "near", "exact", "tombstone", "new", "new"]
    assert reasons(judged(*events[:2], revisions="ignore", table=True)) == ["new", "revision"]


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("stories", [{}, {"stories": "on", "set_aside": "excerpts"}])
def test_what_mode_tag_published_can_be_edited_and_is_no_original(tmp_path, size, stories):
    copies = [event(edited(A, 9), id=id, extra=n) for n, id in enumerate("2234")]
    teaser = event(" ".join(A.split()[:30]), id="5")
    trial, changelog = [event(A, id="1"), *copies, teaser], []
    with open_engine(tmp_path / "owner", mode="tag", **stories) as engine:
        assert reasons(feed(engine, trial, size, changelog=changelog))[1:5] == ["near"] * 4
    later = [
        event(edited(A, 9), id="6"),
        event(edited(A, 9), id="3", extra=2),  # a resend
        copies[3],  # as after a rewind
        event(edited(A, 19), id="2"),
        event(edited(A, 19), id="5"),
    ]
    for replica in ("owner", "standby"):
        with open_engine(tmp_path / replica, **stories) as engine:
            follow(engine, changelog, len(changelog) if replica == "owner" else 0)
            verdicts = feed(engine, later, size, changelog=[])
        assert reasons(verdicts) == ["near"] * 3 + ["revision"] * 2
        assert {verdict.original.id for verdict in verdicts[:3]} == {"1"}
