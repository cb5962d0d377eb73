"""Which story an event gets, as events are copied, edited, deleted, released and read again."""

import tarfile

import pytest
from msgspec.structs import replace

from tests.matching.helpers import (
    DAY,
    START,
    event,
    feed,
    follow,
    open_engine,
    reasons,
    story,
    tombstone,
)
from tests.matching.stories.texts import END, HEADLINE, LEAD, MIDDLE, RELEASE, REWRITE, reworded
from tests.store.test_stored_format import STORED


def stories(verdicts):
    return [verdict.story for verdict in verdicts]


def test_every_compared_event_has_a_story_and_a_link_removes_nothing(linked):
    nameless = event(story(1))
    verdicts = linked(
        event(LEAD, id="teaser"),
        event(RELEASE, id="release"),
        event(REWRITE, id="rewrite"),
        event(REWRITE, id="copy"),
        event(END, id="quote"),
        nameless,
        event("", id="empty"),
        tombstone("gone"),
    )
    assert stories(verdicts) == ["teaser"] * 5 + [nameless.record.source, None, None]
    assert [(one.reason, one.relation, one.original.id) for one in verdicts[1:5]] == [
        ("new", "extension", "teaser"),
        ("new", "rewrite", "release"),
        ("exact", None, "rewrite"),
        ("new", "excerpt", "release"),
    ]


def test_only_the_named_kind_is_set_aside(linked):
    events = event(RELEASE), event(LEAD), event(REWRITE)
    assert reasons(linked(*events, set_aside="excerpts")) == ["new", "excerpt", "new"]
    assert reasons(linked(*events, set_aside="rewrites")) == ["new", "new", "rewrite"]


def test_a_copy_of_what_was_set_aside_names_a_kept_original(linked):
    copies = [event(f"{LEAD} {MIDDLE}", id=f"teaser-{number}") for number in range(40)]
    more = event(f"{LEAD} {MIDDLE} Kingsport paid 9 million.", id="more")
    whole = event(f"{RELEASE} {story(1)}", id="release")
    verdicts = linked(whole, *copies, more, set_aside="excerpts")
    assert reasons(verdicts) == ["new"] + ["excerpt"] * 40 + ["new"]
    assert {verdict.original.id for verdict in verdicts[1:]} == {"release"}


def test_a_difference_starts_a_story_and_a_correction_does_not(linked):
    other = event(RELEASE.replace("84", "48"), id="other")
    correction = event(RELEASE.replace("350", "380"), id="fix", title=f"CORRECTED-{HEADLINE}")
    first = event(RELEASE, id="first", title=HEADLINE)
    assert stories(linked(first, other)) == ["first", "other"]
    verdict = linked(first, correction)[1]
    assert (verdict.story, verdict.difference, verdict.relation) == ("first", "correction", None)


def test_a_chain_of_rewrites_leaves_the_story_when_it_has_left_its_first_event(linked):
    chain = [story(1, 200)]
    for step in range(5):
        chain.append(reworded(chain[-1], range(step, 200, 5), f"step {step}"))
    verdicts = linked(*(event(text, id=str(step)) for step, text in enumerate(chain)))
    assert stories(verdicts) == ["0", "0", "0", "0", "4", "4"]


def test_a_chain_of_excerpts_and_extensions_does_not_drift(linked):
    parts = [story(seed, 60) for seed in range(4)]
    chain = [parts[:2], parts[1:2], parts[1:3], parts[2:3], parts[2:4]]
    verdicts = linked(*(event(" ".join(text), id=str(at)) for at, text in enumerate(chain)))
    assert stories(verdicts) == ["0", "0", "2", "2", "4"]


def test_a_story_stays_one_when_its_retellings_crowd_its_anchors(linked):
    first = story(1, 120)
    common = reworded(first, range(0, 120, 4), "common")
    retold = [reworded(common, range(2 + 4 * (n % 2), 120, 8), f"one {n}") for n in range(80)]
    assert set(stories(linked(event(first, id="first"), *map(event, retold)))) == {"first"}


def test_a_passage_of_many_variants_joins_the_earliest(linked):
    variants = [event(RELEASE.replace("84", str(price)), id=str(price)) for price in range(84, 92)]
    assert stories(linked(*variants, event(END)))[-2:] == ["91", "84"]


def test_scopes_and_the_window_hold(linked):
    verdicts = linked(
        event(RELEASE, id="release", scope="red"),
        event(LEAD, id="blue", scope="blue"),
        event(MIDDLE, id="late", scope="red", time=START + 30 * DAY + 1),
        event(END, id="early", scope="red", time=START - 30 * DAY),
    )
    assert stories(verdicts) == ["release", "blue", "late", "release"]


@pytest.mark.parametrize("change", [tombstone("release"), event(story(1), id="release")])
def test_nothing_links_to_what_was_deleted_or_edited_away(linked, change):
    events = event(RELEASE, id="release"), event(LEAD, id="before"), change, event(END, id="after")
    verdicts = linked(*events, set_aside="excerpts")
    assert [(one.reason, one.story) for one in verdicts[1::2]] == [
        ("excerpt", "release"),
        ("new", "after"),
    ]


def test_an_edit_is_linked_anew_but_never_to_itself_and_is_not_set_aside(linked):
    versions = [event(f"{RELEASE} Edit {number}.", id="first") for number in range(8)]
    events = event(LEAD, id="first"), *versions, event(story(1), id="b"), event(END, id="b")
    verdicts = linked(*events, set_aside="excerpts")
    assert [(one.story, one.relation) for one in verdicts[:9]] == [("first", None)] * 9
    last = verdicts[-1]
    assert (last.reason, last.story) == ("revision", "first")
    assert last.original.source == versions[-1].record.source


def test_a_released_event_stays_in_its_story_and_so_does_its_replay(linked):
    teaser = event(LEAD, id="teaser")
    events = event(RELEASE, id="first"), teaser, replace(teaser, released=True), teaser
    verdicts = linked(*events, set_aside="excerpts")
    assert reasons(verdicts) == ["new", "excerpt", "released", "replay"]
    assert set(stories(verdicts)) == {"first"}


def test_after_a_rewind_nothing_is_set_aside_for_an_event_that_came_later(tmp_path):
    short = event(f"{LEAD} {MIDDLE}", id="short", offset=0)
    events = [event(short.text + " Subscribe", id="copy", offset=1), event(RELEASE, offset=2)]
    with open_engine(tmp_path, stories="on", set_aside="excerpts") as engine:
        feed(engine, [short, *events, tombstone("short")])
        again = engine.judge(engine.sign(events), unread={"in:0": 1}).verdicts
    assert reasons(again) == ["new", "replay"]


def test_switching_on_and_off_works_from_then_on(tmp_path):
    with tarfile.open(STORED / "1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")

    def judged(switch, *events):
        with open_engine(tmp_path / "state", stories=switch) as engine:
            return feed(engine, list(events), changelog=[])

    old = story(1, 200)
    assert stories(judged("off", event(old, id="old"))) == [None]
    verdicts = judged("on", event(old), event(old[:400], id="part"), event(RELEASE, id="release"))
    assert stories(verdicts) == ["old", "part", "release"]
    assert [(one.story, one.original) for one in judged("off", event(LEAD))] == [(None, None)]
    assert stories(judged("on", event(END))) == ["release"]


def test_a_standby_with_stories_off_or_another_threshold_loses_none(tmp_path):
    changelog = []
    with open_engine(tmp_path / "owner", stories="on") as owner:
        feed(owner, [event(LEAD, id="teaser"), event(RELEASE)], changelog=changelog)
    with open_engine(tmp_path / "standby") as standby:
        follow(standby, changelog)
    with open_engine(tmp_path / "standby", stories="on", threshold=0.9) as standby:
        assert standby.preview(event(END), 0)[0].story == "teaser"


def test_a_look_up_links_to_what_was_indexed_whatever_the_ids(tmp_path):
    with open_engine(tmp_path, stories="on", set_aside="excerpts") as engine:
        engine.index(engine.sign([event(RELEASE, id="1")]))
        asked = [event(LEAD, id="1"), event(story(1, 200), id="2"), event(story(1, 50), id="3")]
        verdicts, _ = engine.look_up(engine.sign(asked))
    assert (reasons(verdicts), stories(verdicts)) == (["excerpt", "new", "new"], ["1", "2", "3"])


@pytest.mark.parametrize("size", [1, 4096])
def test_after_a_rewind_later_updates_do_not_hide_the_story_of_a_teaser(tmp_path, size):
    updates = [f"{LEAD} It costs {number} crowns. {story(number, 200)}" for number in range(14)]
    texts = [
        f"{LEAD} It costs 99 crowns. {story(99, 200)}",
        f"{LEAD} It costs 99 crowns.",
        *updates,
    ]
    events = [event(text, offset=offset) for offset, text in enumerate(texts)]
    with open_engine(tmp_path, stories="on", set_aside="excerpts") as engine:
        assert reasons(feed(engine, events))[:2] == ["new", "excerpt"]
        again = [
            verdict
            for start in range(0, len(events), size)
            for verdict in engine.judge(
                engine.sign(events[start : start + size]), unread={"in:0": start}
            ).verdicts
        ]
    assert reasons(again) == ["replay", "excerpt", *["replay"] * 14]
