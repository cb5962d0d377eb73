"""A seeded feed of unrelated stories and planted copies. Headers say which story each tells."""

import random
import string
import time
from collections import deque

from tests.support.cluster import Message

WORDS = 48  # copies differ in the last word at most, so any two have a similarity of 45/47 or more
TENANTS = 16
AUTHORS = 50  # for each tenant


def window(events):
    """Events are a second apart, so the feed is three windows long and originals expire."""
    return f"{events // 3}s"


def feed(events, seed):
    chance = random.Random(seed)
    vocabulary = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(20_000)]
    recent = deque(maxlen=max(1, events // 20))  # well within the window
    start = int(time.time()) - events
    for number in range(events):
        draw = chance.random()
        if draw < 0.25 and recent:
            # Half of the copies follow at once, so that they race their originals.
            reach = len(recent) if chance.random() < 0.5 else min(20, len(recent))
            story, tenant, text = recent[-1 - chance.randrange(reach)]
            if chance.random() < 0.8:
                text = f"{text.rpartition(' ')[0]} {chance.choice(vocabulary)}"
        else:
            story, tenant = str(number), f"tenant-{chance.randrange(TENANTS)}"
            text = " ".join(chance.choices(vocabulary, k=WORDS))
        value = f'{{"id": "event-{number}", "text": "{text}"}}'
        if draw > 0.998:
            story, value = "unreadable", value[:-9]
        elif draw > 0.996:
            story, value = "tombstone", None
        elif story == str(number):
            recent.append((story, tenant, text))
        key = f"{tenant}/{chance.randrange(AUTHORS)}"
        yield Message(value, key, [("tenant", tenant), ("story", story)], (start + number) * 1000)
