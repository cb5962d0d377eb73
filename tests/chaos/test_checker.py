from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import pytest

from tests.chaos.checker import check
from tests.chaos.feed import feed
from tests.support.cluster import Message


def event(offset, story):
    return Message(b"%d" % offset, b"key", [("story", story.encode())], 1000, 0, offset, "in")


def published(record, **lineage):
    named = {"source": record.source} | lineage
    headers = [(f"firstcopy.{name}", value.encode()) for name, value in named.items()]
    return replace(record, headers=record.headers + headers, topic="out")


INPUTS = [event(0, "0"), event(1, "1"), event(2, "0"), event(3, "unreadable")]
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
        ("wrong verdict", {"duplicates": [published(COPY, original_source=SECOND.source)]}),
        (
            "wrong verdict",
            {"clean": KEPT[:1], "dead_letters": [published(SECOND), published(UNREADABLE)]},
        ),
        ("matched itself", {"clean": [KEPT[0], published(SECOND, reason="replay")]}),
        ("replicas differ", {"digests": [["a", "a", "a"], ["b", "c", "b"]]}),
    ],
)
def test_each_wrong_is_found(kind, wrong):
    assert list(check(**RIGHT | wrong)) == [kind]


def test_any_two_tellings_of_a_story_have_a_similarity_of_at_least_nine_tenths():
    tellings = defaultdict(list)
    for message in feed(5000, seed=1):
        if (story := dict(message.headers)["story"]).isdigit():
            words = message.json["text"].split()
            tellings[story].append(set(zip(words, words[1:], words[2:], strict=False)))
    pairs = [pair for story in tellings.values() for pair in combinations(story, 2)]
    assert len(pairs) > 1000
    assert min(len(one & other) / len(one | other) for one, other in pairs) >= 0.9
