"""A longer feed made of the sample's stories: many sites, each with edited copies of its own.

`python -m tests.corpus.tune.feed > news.jsonl` gives the feed in the documentation's picture.
"""

import json
import random
import re

from firstcopy.demo import FEED

STORIES = [json.loads(line) for line in FEED.read_bytes().splitlines()]
ORIGINALS = [
    story
    for story in STORIES
    if story["id"] in ("ferry-release", "comet", "buses", "ferry-follow-up", "bakery-fr", "bees-ja")
]
OPENINGS = ["(Placeholder Wire) -", "UPDATE 1:", "For immediate release."]
CLOSINGS = ["More follows.", "Photographs are available on request.", "Share this with a friend."]
SYNONYMS = {
    "today": "on Tuesday", "ordered": "bought", "carry": "hold", "said": "told reporters",
    "noticed": "saw", "meeting": "hearing", "due": "expected", "worth": "valued at",
}  # fmt: skip
START = 1_700_000_000


def edited(text, chance):
    sentences = re.split(r"(?<=\.) ", text)
    for _ in range(chance.choice([0, 0, 1, 1, 2, 3])):
        if len(sentences) > 3:
            sentences.pop(chance.randrange(1, len(sentences)))
    parts = chance.sample(OPENINGS, chance.randrange(2)) + sentences
    parts += chance.sample(CLOSINGS, chance.randrange(3))
    words = " ".join(parts).split(" ")
    return " ".join(SYNONYMS.get(w, w) if chance.random() < 0.4 else w for w in words)


def feed(sites, seed=1):
    """An event a minute. Judge them with `--scope site --time time`."""
    chance, events = random.Random(seed), []
    for site in range(sites):
        for story in ORIGINALS:
            copies = range(chance.choice([0, 0, 0, 0, 0, 1, 1, 4]))
            for text in [story["text"], *(edited(story["text"], chance) for _ in copies)]:
                place = {"id": len(events) + 1, "site": site, "time": START + 60 * len(events)}
                events.append(place | {"title": story["title"], "text": text})
    return events


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


if __name__ == "__main__":
    print(lines(feed(sites=1000)), end="")
