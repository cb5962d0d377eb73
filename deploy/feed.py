"""Publishes the sample stories, then an endless stream of new ones, copies and edits."""

import json
import os
import random
import time
import uuid
from collections import deque
from collections.abc import Iterator

from confluent_kafka import Producer

from firstcopy.demo import FEED

EVENTS_A_SECOND = 20


def stories() -> Iterator[dict[str, str]]:
    samples = [json.loads(line) for line in FEED.read_bytes().splitlines()]
    yield from samples
    words = [word for story in samples for word in story["text"].split() if word.isascii()]
    recent: deque[list[str]] = deque(maxlen=1000)
    while True:
        if recent and random.random() < 0.25:
            story = random.choice(recent).copy()
            for _ in range(random.randrange(8)):
                story[random.randrange(len(story))] = random.choice(words)
        else:
            story = random.choices(words, k=150)
            recent.append(story)
        yield {"id": uuid.uuid4().hex, "title": " ".join(story[:6]), "text": " ".join(story)}


def main() -> None:
    producer = Producer({"bootstrap.servers": os.environ["FIRSTCOPY_BOOTSTRAP_SERVERS"]})
    for story in stories():
        producer.produce(os.environ["FIRSTCOPY_INPUT"], json.dumps(story), story["id"])
        producer.poll(0)
        time.sleep(1 / EVENTS_A_SECOND)


if __name__ == "__main__":
    main()
