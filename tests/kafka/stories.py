"""Seeded feeds whose verdicts are known in advance, and the checks that every run must pass."""

import random
from collections import defaultdict

from tests.support.cluster import Message
from tests.support.words import with_wrong_letter, word

OUTPUTS = ("clean", "duplicates", "dead-letter")


def story(number, *, edit=0, words=80):
    """An event. Stories share no shingle; edits of one story differ by a typing error."""
    generator = random.Random(number)
    text = [word(f"{generator.getrandbits(30):08x}") for _ in range(words)]
    if edit:
        text[-1] = with_wrong_letter(text[-1], edit)
    return {"id": f"{number}.{edit}", "text": " ".join(text)}


def feed(count, *, first=0, seed=0):
    """Keyed messages, of which about a third are edits of an earlier story."""
    generator = random.Random(seed)
    messages, stories = [], first
    for place in range(count):
        if stories and generator.random() < 0.33:
            event = story(generator.randrange(stories), edit=first + place + 1)
        else:
            event, stories = story(stories), stories + 1
        messages.append(Message(event, key=f"author-{generator.randrange(50)}"))
    return messages


def outputs_of(topic):
    return [f"{topic}.{output}" for output in OUTPUTS]


def verdicts(messages):
    """Each event's reason, or the id of its original, by id."""
    return {m.json["id"]: m.lineage.get("original_id") or m.lineage["reason"] for m in messages}


def assert_exactly_once(kafka, topic):
    """For a topic of stories: all published once and untouched, and each story kept once."""
    inputs = {message.source: message for message in kafka.read(topic)}
    published = kafka.read(*outputs_of(topic), count=len(inputs))
    assert sorted(message.lineage["source"] for message in published) == sorted(inputs)

    offsets_by_key = defaultdict(list)
    for message in published:
        sent = inputs[message.lineage["source"]]
        assert (message.key, message.value) == (sent.key, sent.value)
        assert message.timestamp == sent.timestamp
        offsets_by_key[message.topic, sent.partition, message.key].append(sent.offset)
    assert all(offsets == sorted(offsets) for offsets in offsets_by_key.values())

    clean = {m.lineage["source"]: m for m in published if m.topic == f"{topic}.clean"}
    assert sorted(map(_number, clean.values())) == sorted(set(map(_number, inputs.values())))
    assert {message.lineage["reason"] for message in clean.values()} == {"new"}
    for message in published:
        if message.lineage["source"] not in clean:
            assert _number(clean[message.lineage["original_source"]]) == _number(message)


def _number(message):
    return message.json["id"].partition(".")[0]
