"""Settings of one scope, and --distinct-by."""

import random

import pytest

from firstcopy import Deduplicator
from tests.matching.helpers import DAY, START, edited, event, feed, open_engine, reasons, story

TEXT = story(1)


def judged(events, **settings):
    with Deduplicator(**settings) as deduplicator:
        return reasons(deduplicator.add_all(events))


FOOTER = story(2, 40)
SECTIONS = {
    "strict": {"threshold": 0.95},
    "loose": {"threshold": 0.5},
    "brief": {"window": "1d"},
    "news": {"preset": "news"},
    "plain": {"preset": "plain"},
    "figures": {"numbers": "strict", "allow": "figure"},
    "crawler": {"revisions": "compare"},
    "trial": {"mode": "tag"},
    "footer": {"ignore": [FOOTER]},
    "pattern": {"ignore-pattern": [r"(?s)FOOTER.*"]},
    "stories": {"stories": "on", "set-aside": "excerpts"},
}


def varied(scope):
    """Events on which each section has a say."""
    chance, events = random.Random(1), []
    for number in range(25):
        text = story(100 + number, 120)
        versions = [
            text, edited(text, 50), edited(text, *range(5, 100, 12)), f"{text} {story(number, 12)}",
            f"{text} FOOTER {FOOTER}", f"{text} {FOOTER}", f"{text} costs 5", f"{text} costs 6",
            " ".join(text.split()[20:70]),
        ]  # fmt: skip
        for turn, version in enumerate([text, *chance.sample(versions, 6)]):
            id, time = f"{number}.{chance.randrange(8)}", START + chance.choice([0, 0, 2 * DAY])
            events.append(event(version, id=id, scope=scope, time=time, offset=number * 9 + turn))
    return events


def test_each_scope_gets_the_verdicts_of_a_run_with_its_settings(tmp_path):
    scopes = ["other", *SECTIONS]
    mixed = [one for turn in zip(*map(varied, scopes), strict=True) for one in turn]
    with open_engine(tmp_path / "all", scope="tenant", scopes=SECTIONS) as engine:
        together = feed(engine, mixed, size=500)

    alone = {}
    for position, scope in enumerate(scopes):
        settings = {key.replace("-", "_"): one for key, one in SECTIONS.get(scope, {}).items()}
        with open_engine(tmp_path / scope, **settings) as engine:
            alone[scope] = feed(engine, varied(scope))
        assert together[position :: len(scopes)] == alone[scope], scope
    assert [scope for scope in SECTIONS if alone[scope] == alone["other"]] == ["trial"]


def test_a_scope_with_a_longer_window_keeps_its_originals(tmp_path):
    others = [event(story(n + 9), scope="a", time=START + n * DAY // 50) for n in range(1000)]
    late = event(TEXT, scope="archive", time=START + 20 * DAY)
    settings = {"scope": "tenant", "window": "1d", "scopes": {"archive": {"window": "30d"}}}
    with open_engine(tmp_path, **settings) as engine:
        assert feed(engine, [event(TEXT, scope="archive"), *others, late])[-1].reason == "exact"


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({"city": "Oslo"}, {"city": "Bergen"}, "new"),
        ({"city": "Oslo"}, {"city": " Oslo "}, "exact"),
        ({"city": "Oslo"}, {}, "exact"),
        ({}, {"city": "Oslo"}, "exact"),
        ({"city": "Oslo"}, {"city": ""}, "exact"),
        ({"city": "Oslo"}, {"offer": {"sku": 7}}, "exact"),
        ({"city": "Oslo", "offer": {"sku": 7}}, {"city": "Oslo", "offer": {"sku": 8}}, "new"),
        ({"offer": {"sku": 7}}, {"offer": {"sku": "7"}}, "exact"),
        ({"city": ["Oslo", "Bergen"]}, {"city": ["Bergen", "Oslo"]}, "exact"),
    ],
)
@pytest.mark.parametrize("text", [TEXT, "Cook wanted"])
def test_events_are_distinct_if_both_have_a_field_and_it_differs(first, second, reason, text):
    with Deduplicator(distinct_by="city,offer.sku") as deduplicator:
        deduplicator.add({"text": text, **first})
        assert deduplicator.add({"text": text, **second}).reason == reason
    events = [{"text": text, **fields} for fields in (first, second)]
    assert judged(events, distinct_by="city,offer.sku") == ["new", reason]


def test_one_advertisement_in_many_cities_still_meets_its_copies():
    texts = TEXT, TEXT, edited(TEXT, 59)
    events = [{"text": text, "city": city} for text in texts for city in range(200)]
    assert judged(events, distinct_by="city") == ["new"] * 200 + ["exact"] * 200 + ["near"] * 200


def test_distinct_events_are_not_of_one_story():
    text = story(3, 120)
    excerpt = " ".join(text.split()[20:70])
    events = [{"text": text, "city": "a"}, *({"text": excerpt, "city": city} for city in "ba")]
    settings = {"distinct_by": "city", "stories": "on", "set_aside": "excerpts"}
    assert judged(events, **settings) == ["new", "new", "excerpt"]


def test_a_scope_has_its_own_fields():
    events = [{"text": TEXT, "tenant": t, "city": city} for t in ("jobs", "news") for city in "ab"]
    settings = {"scope": "tenant", "scopes": {"jobs": {"distinct-by": ["city"]}}}
    assert judged(events, **settings) == ["new", "new", "new", "exact"]
