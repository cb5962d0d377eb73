from collections import Counter, defaultdict
from itertools import combinations

from tests.chaos.feed import YEAR_2100, Hurried, feed


def test_any_two_tellings_of_a_story_have_a_similarity_of_at_least_nine_tenths():
    tellings = defaultdict(list)
    for message in feed(5000, seed=1, rough=False):
        if message.value and (story := dict(message.headers)["story"]).isdigit():
            words = message.json["text"].split()
            tellings[story].append(set(zip(words, words[1:], words[2:], strict=False)))
    pairs = [pair for story in tellings.values() for pair in combinations(story, 2)]
    assert len(pairs) > 1000
    assert min(len(one & other) / len(one | other) for one, other in pairs) >= 0.9


def test_a_short_rough_feed_has_every_kind_of_event():
    messages = list(feed(20_000, seed=1))
    expected = {dict(each.headers).get("expect") for each in messages}
    assert expected == {None, "new", "duplicate", "revision", "tombstone", "dead letter"}
    times = Counter(each.timestamp for each in messages)
    assert times[1000] > 5 and times[YEAR_2100 * 1000] > 200
    assert any(len(each.value or "") > 300_000 for each in messages)
    assert sum(type(each) is Hurried for each in messages) > 800
