from dataclasses import replace

import pytest

from tests.chaos.checker import check, check_limits
from tests.chaos.pauses import Pause
from tests.support.cluster import Message


def event(offset, story, expect=None):
    headers = [("story", story.encode())] + ([("expect", expect.encode())] if expect else [])
    return Message(b"%d" % offset, b"key", headers, 1000, 0, offset, "in")


def published(record, **lineage):
    named = {"source": record.source} | lineage
    headers = [(f"firstcopy.{name}", value.encode()) for name, value in named.items()]
    return replace(record, headers=record.headers + headers, topic="out")


INPUTS = [event(0, "0"), event(1, "1"), event(2, "0"), event(3, "unreadable", "dead letter")]
FIRST, SECOND, COPY, UNREADABLE = INPUTS
KEPT = [published(FIRST, reason="new"), published(SECOND, reason="new")]
RIGHT = {
    "inputs": INPUTS,
    "clean": KEPT,
    "duplicates": [published(COPY, original_source=FIRST.source)],
    "dead_letters": [published(UNREADABLE)],
    "digests": [["a", "a", "a"], ["b", "b", "b"]],
}


def test_a_right_run_passes():
    assert check(**RIGHT) == {}


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        ("lost", {"dead_letters": []}),
        ("doubled", {"duplicates": RIGHT["duplicates"] * 2}),
        ("invented", {"inputs": INPUTS[:-1]}),
        ("changed", {"clean": [KEPT[0], replace(KEPT[1], value=b"1 ")]}),
        ("changed", {"clean": [KEPT[0], replace(KEPT[1], timestamp=1001)]}),
        ("out of order", {"clean": KEPT[::-1]}),
        ("out of order", {"clean": [KEPT[0], replace(KEPT[1], partition=1)]}),
        ("copy let through", {"clean": [*KEPT, published(COPY, reason="new")], "duplicates": []}),
        ("original not in clean", {"duplicates": [published(COPY, original_source=COPY.source)]}),
        ("wrong original", {"duplicates": [published(COPY, original_source=SECOND.source)]}),
        (
            "wrong verdict",
            {"clean": KEPT[:1], "dead_letters": [published(SECOND), published(UNREADABLE)]},
        ),
        ("wrong verdict", {"clean": [KEPT[0], published(SECOND, reason="revision")]}),
        ("matched itself", {"clean": [KEPT[0], published(SECOND, reason="replay")]}),
        ("replicas differ", {"digests": [["a", "a", "a"], ["b", "c", "b"]]}),
    ],
)
def test_each_wrong_is_found(kind, wrong):
    assert list(check(**RIGHT | wrong)) == [kind]


def test_a_rewound_record_is_published_twice_with_one_verdict():
    again = [published(SECOND, reason="replay")]
    rewound = RIGHT | {"rewinds": [{0: range(1, 3)}], "clean": KEPT + again}
    twice = {"duplicates": RIGHT["duplicates"] * 2}
    assert check(**rewound | twice) == {}
    assert check(**rewound) == {"lost": [COPY.source]}
    assert check(**rewound | twice | {"clean": KEPT + again * 2}) == {"doubled": [SECOND.source]}
    as_an_edit = {"clean": [*KEPT, *again, published(COPY, reason="revision")]}
    assert list(check(**rewound | as_an_edit)) == ["another verdict after a rewind"]


@pytest.mark.parametrize(("last", "found"), [("revision", []), ("new", [COPY.source])])
def test_a_rewind_may_keep_a_copy_only_if_its_original_has_since_been_replaced(last, found):
    later = event(3, "2", last)
    again = [published(COPY, reason="new"), published(later, reason="replay")]
    run = RIGHT | {"inputs": [FIRST, SECOND, COPY, later], "dead_letters": []}
    run |= {"clean": [*KEPT, published(later, reason=last), *again], "rewinds": [{0: range(2, 4)}]}
    assert check(**run) == ({"another verdict after a rewind": found} if found else {})


def test_a_repost_that_is_set_aside_behind_a_deleted_event_is_found():
    delete = replace(event(1, "0", "tombstone"), value=None)
    repost = event(2, "1", "new")
    run = {"inputs": [FIRST, delete, repost], "dead_letters": [], "digests": []}
    clean = [KEPT[0], published(delete, reason="tombstone")]
    assert check(**run, clean=[*clean, published(repost, reason="new")], duplicates=[]) == {}
    dropped = [published(repost, original_source=FIRST.source)]
    assert "wrong verdict" in check(**run, clean=clean, duplicates=dropped)


def test_with_shards_only_a_tombstone_may_overtake():
    first, second = (replace(each, value=b'{"tenant": "a"}') for each in (FIRST, SECOND))
    delete = replace(event(2, "0", "tombstone"), value=None)
    kept = [published(each, reason="new") for each in (first, second)]
    deleted = published(delete, reason="tombstone")
    run = {"inputs": [first, second, delete], "duplicates": [], "dead_letters": [], "digests": []}
    assert check(**run, clean=[deleted, *kept], sharded=True) == {}
    assert list(check(**run, clean=[deleted, *kept])) == ["out of order"]
    assert list(check(**run, clean=[*kept[::-1], deleted], sharded=True)) == ["out of order"]


WITHIN_LIMITS = {
    "pause": Pause(raw=45, leaderless=10, deserted=5),
    "peaks": {"a": 300, "b": 512},
    "memory": 512,
    "held": 50,
    "kept": 100,
}


@pytest.mark.parametrize(
    ("kinds", "breach"),
    [
        ([], {}),
        (["paused too long"], {"pause": Pause(raw=45, leaderless=10, deserted=4)}),
        (["over --memory"], {"peaks": {"a": 300, "b": 513}}),
        (["expiry stopped"], {"held": 90}),
        (["too much forgotten"], {"held": 0}),
    ],
)
def test_each_broken_limit_is_found(kinds, breach):
    assert list(check_limits(**WITHIN_LIMITS | breach)) == kinds
