"""--prefer, and what becomes of copies when a compacted input deletes their original."""

import random

import pytest

from firstcopy.matching.lineage import retractions_of
from firstcopy.matching.promotion import with_promotions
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

TEXT = story(1)
PREFER = {"prefer": "cms,wire,rss"}


def of(topic, id, text=TEXT, **more):
    return event(text, id=id, partition=f"{topic}:0", **more)


def named(verdicts):
    return [(one.reason, one.original and one.original.id) for one in verdicts]


@pytest.mark.parametrize("size", [1, 3, 100])
def test_a_copy_from_a_better_origin_is_the_original_from_then_on(tmp_path, size):
    origins = ["blog", "forum", "rss", "rss", "cms", "wire", "cms", "blog"]
    events = [
        of(name, f"{n}", edited(TEXT, 59) if n == 4 else TEXT) for n, name in enumerate(origins)
    ]
    with open_engine(tmp_path, **PREFER) as engine:
        assert named(feed(engine, events, size)) == [
            ("new", None), ("exact", "0"), ("preferred", "0"), ("exact", "2"), ("preferred", "2"),
            ("near", "4"), ("near", "4"), ("near", "4"),
        ]  # fmt: skip
        assert engine.store.originals == 1


def test_the_origin_field_comes_before_the_topic_and_outlasts_a_restart(tmp_path):
    with open_engine(tmp_path, origin="site", **PREFER) as engine:
        feed(engine, [of("cms", "a", origin="rss")])
    with open_engine(tmp_path, origin="site", **PREFER) as engine:
        [verdict] = feed(engine, [preferred := of("wire", "b")])
        lineage = engine.lineage(preferred, verdict)
    wanted = {"reason": "preferred", "replaces": "a", "origin": "wire", "original_origin": "rss"}
    assert wanted.items() <= lineage.items()


def test_only_a_copy_replaces(tmp_path):
    events = [of("rss", "a", f"{TEXT} costs 5"), of("cms", "b", f"{TEXT} costs 6")]
    with open_engine(tmp_path, **PREFER) as engine:
        assert reasons(feed(engine, events)) == ["new", "differs"]
        assert engine.store.originals == 2


def test_a_copy_of_a_better_original_does_not_replace_a_closer_one(tmp_path):
    one, other = edited(TEXT, 5, 25), edited(TEXT, 35, 45, 55)
    events = [of("rss", "a", one), of("cms", "b", other), of("wire", "c")]
    with open_engine(tmp_path, **PREFER) as engine:
        assert named(feed(engine, events)) == [("new", None), ("new", None), ("near", "b")]


def test_a_worse_origin_does_not_overwrite_an_event_under_its_id(tmp_path):
    events = [of("cms", "url"), of("rss", "url", extra="crawled"), of("cms", "url", extra="edited")]
    with open_engine(tmp_path, **PREFER) as engine:
        assert reasons(feed(engine, events)) == ["new", "exact", "revision"]


def test_a_preferred_copy_stays_in_the_story(tmp_path):
    text = story(2, 120)
    events = [of("rss", "a", text), of("cms", "b", text), of("rss", "c", text[100:500])]
    with open_engine(tmp_path, stories="on", **PREFER) as engine:
        verdicts = feed(engine, events)
    assert [one.story for one in verdicts] == ["a"] * 3
    assert named(verdicts)[1:] == [("preferred", "a"), ("new", "b")]


def published(engine, events, size, changelog=None, live=None, unread=None):
    """What goes to clean and to the retractions, as the service puts it together."""
    by_source = {one.record.source: one for one in live or events}
    engine.read_again = lambda sources: [by_source[one] for one in sources if one in by_source]
    clean, retractions = [], []
    for start in range(0, len(events), size):
        batch = engine.sign(events[start : start + size])
        judgement = engine.judge(batch, unread=unread)
        if changelog is not None:
            changelog.append(judgement.delta.encode())
        engine.store.apply(judgement.delta)
        both = with_promotions(batch.events, judgement.verdicts, judgement.promotions)
        clean += [(e, v.reason) for e, v in zip(*both, strict=True) if v.outcome == "clean"]
        retractions += retractions_of(*both, judgement.promotions, engine.settings)
    return clean, retractions


@pytest.mark.parametrize("size", [1, 100])
def test_the_best_live_copy_is_promoted(tmp_path, size):
    events = [
        of("cms", "a"), of("rss", "b"), of("wire", "deleted"), of("wire", "edited"),
        of("wire", "c"), of("wire", "d"), tombstone("deleted"), of("wire", "edited", story(2)),
        tombstone("a"), tombstone("c"), tombstone("d"), tombstone("b"), of("rss", "e"),
    ]  # fmt: skip
    with open_engine(tmp_path, table=True, **PREFER) as engine:
        clean, retractions = published(engine, events, size)
    assert [f"{one.id} {reason}" for one, reason in clean] == [
        "a new", "deleted tombstone", "edited new", "a tombstone", "c promoted", "c tombstone",
        "d promoted", "d tombstone", "b promoted", "b tombstone", "e new",
    ]  # fmt: skip
    assert not retractions


@pytest.mark.parametrize("size", [1, 100])
def test_of_copies_with_one_time_the_first_in_the_input_is_promoted(tmp_path, size):
    events = [
        of("rss", "a"), of("rss", "b"), of("wire", "c"), of("rss", "d"),
        tombstone("a"), tombstone("c"),
    ]  # fmt: skip
    with open_engine(tmp_path, table=True, **PREFER) as engine:
        clean, _ = published(engine, events, size)
    assert [one.id for one, reason in clean if reason == "promoted"] == ["b"]


def test_copies_that_do_not_copy_each_other_are_both_promoted(tmp_path):
    texts = TEXT, edited(TEXT, 5, 15, 25), edited(TEXT, 35, 45, 55)
    events = [*(of("in", id, text) for id, text in zip("abc", texts, strict=True)), tombstone("a")]
    with open_engine(tmp_path, table=True) as engine:
        clean, _ = published(engine, events, 100)
    assert [reason for _, reason in clean] == ["new", "tombstone", "promoted", "promoted"]


def test_a_replaced_original_comes_back(tmp_path):
    events = [of("rss", "a"), of("rss", "b"), of("cms", "c"), tombstone("c"), tombstone("a")]
    with open_engine(tmp_path, table=True, **PREFER) as engine:
        clean, retractions = published(engine, events, 100)
    assert [one.id for one, reason in clean if reason == "promoted"] == ["a", "b"]
    causes = [(one.id, one.cause, one.replaced_by_id, one.lifts) for one in retractions]
    assert causes == [("a", "replaced", "c", None), ("a", "lifted", None, "replaced")]


@pytest.mark.parametrize("size", [1, 100])
def test_a_replaced_original_comes_back_from_its_last_resend(tmp_path, size):
    """Compaction has removed its earlier records."""
    sent = [of("rss", "a") for _ in range(3)]
    events = [*sent, of("cms", "b"), tombstone("b"), of("rss", "c")]
    with open_engine(tmp_path, table=True, **PREFER) as engine:
        clean, retractions = published(engine, events, size, live=events[2:])
        assert engine.store.originals == 2  # and one is the copy that waits
    assert [reason for _, reason in clean] == ["new", "preferred", "tombstone", "promoted"]
    assert clean[-1][0].record == sent[-1].record
    assert [one.source for one in retractions] == [sent[0].record.source]


@pytest.mark.parametrize("partition", ["in:0", "in:1"])
def test_a_replaced_original_comes_back_after_a_rewind(tmp_path, partition):
    events = [
        event(TEXT, id="a", origin="rss"),
        event(TEXT, id="b", origin="cms", partition=partition),
    ]
    with open_engine(tmp_path, table=True, origin="site", **PREFER) as engine:
        published(engine, events, 100)
        published(engine, events, 100, unread={"in:0": 0, "in:1": 0})
        clean, retractions = published(engine, [tombstone("b")], 100, live=events)
    assert [(one.id, reason) for one, reason in clean] == [("b", "tombstone"), ("a", "promoted")]
    assert [(one.id, one.cause) for one in retractions] == [("a", "lifted")]


@pytest.mark.parametrize("seed", range(3))
def test_each_live_story_shows_its_best_copy_once_whatever_the_batches(tmp_path, seed):
    chance, events, live = random.Random(seed), [], {}
    origins = ["cms", "wire", "rss"]
    for number in range(600):
        if live and chance.random() < 0.4:
            events.append(tombstone(key := chance.choice(sorted(live))))
            del live[key]
        else:
            events.append(of(chance.choice(origins), f"{number}", story(chance.randrange(25))))
            live[f"{number}"] = events[-1]

    results, changelog = [], []
    for size in (600, 37, 1):
        with open_engine(tmp_path / f"{size}", table=True, **PREFER) as engine:
            clean, retractions = published(engine, events, size, changelog if size == 37 else None)
            results.append((clean, retractions, engine.store.digest()))
    assert results[0] == results[1] == results[2]
    with open_engine(tmp_path / "standby", table=True) as standby:
        follow(standby, changelog)
        assert standby.store.digest() == results[0][2]

    hidden = {one.source for one in {r.source: r for r in retractions}.values() if not one.lifts}
    latest = {one.id: one for one, _ in clean}.values()
    shown = [one for one in latest if one.text and one.record.source not in hidden]
    best = {}
    for one in sorted(live.values(), key=lambda one: origins.index(one.record.partition[:-2])):
        best.setdefault(one.text, one.record.partition)
    assert sorted((one.text, one.record.partition) for one in shown) == sorted(best.items())
    assert all(one.id in live for one in shown)
