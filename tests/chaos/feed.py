"""A seeded feed of unrelated stories, planted copies, edits and deletes.

The header `story` says which story an event tells. Events whose order is certain, since they share
a key, also say in `expect` what must become of them.
"""

import heapq
import random
import string
import time
from collections import deque
from itertools import count
from typing import NamedTuple

from tests.support.cluster import Message
from tests.support.words import with_wrong_letter

WORDS = 48  # copies differ in the last letter at most: any two have a similarity of 45/47 or more
LARGE_WORDS = 43_000  # 300 KB
FLOOD_WORDS = 730  # 5 KB
PARTITIONS = 6
TENANTS = 16
AUTHORS = 48  # for each tenant
YEAR_2100 = 4_102_444_800  # times are in seconds
SCOPE = "tenant"


class Hurried(Message):
    """Part of a burst, which is sent at once whatever the pace."""


class Author(NamedTuple):
    key: str
    tenant: str
    partition: int


class Draft(NamedTuple):
    author: Author
    value: str | None
    story: str
    expect: str | None = None
    time: int | None = None  # unless it is the author's clock's
    kind: type = Message


def window(events):
    """Events are a second apart, so the feed is three windows long and originals expire."""
    return f"{events // 3}s"


def feed(events, seed, rough=True):
    """A `rough` feed also has wild times, large documents and a flood of one text."""
    return iter(_Feed(events, random.Random(seed), rough))


class _Feed:
    def __init__(self, events, chance, rough):
        self._events = events
        self._chance = chance
        self._rough = rough
        self._words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(20_000)]
        self._recent = deque(maxlen=max(1, events // 20))  # well within the window
        self._serials = count()
        self._planned = []  # a heap of (when it is due, serial, draft)
        self._number = 0
        self._now = int(time.time())

    def __iter__(self):
        # Each partition's clock is behind by up to an eighth of the window.
        starts = [
            self._now - self._events - self._chance.randint(0, self._events // 24)
            for _ in range(PARTITIONS)
        ]
        if self._rough:
            self._plan_bursts()
        for number in range(self._events):
            self._number = number
            due = self._planned and self._planned[0][0] <= number
            draft = heapq.heappop(self._planned)[2] if due else self._draw()
            key, _, partition = draft.author
            headers = [("story", draft.story)]
            if draft.expect:
                headers.append(("expect", draft.expect))
            seconds = draft.time or starts[partition] + number
            yield draft.kind(draft.value, key, headers, seconds * 1000, partition)

    def _draw(self):
        draw = self._chance.random()
        if draw < 0.25 and self._recent:
            return self._copy()
        if draw < 0.28:
            return self._life(self._chance.choice([_edited, _reposted, _copy_edited]))
        if draw < 0.282:
            return Draft(self._author(), None, "tombstone", "tombstone")
        if draw < 0.284:
            draft = self._story(self._author())
            return Draft(draft.author, draft.value[:-9], "unreadable", "dead letter")
        if self._rough and draw < 0.285:
            return self._story(self._author(), time=self._chance.choice([1, YEAR_2100]))
        if self._rough and draw < 0.286:
            return self._live()
        if self._rough and draw < 0.288 and 0.4 < self._number / self._events < 0.6:
            return self._large()
        author, text = self._author(), self._text()
        draft = self._story(author, text)
        self._recent.append((draft.story, author.tenant, text))
        return draft

    def _copy(self):
        chance, recent = self._chance, self._recent
        # Half of the copies follow at once, so that they race their originals.
        reach = len(recent) if chance.random() < 0.5 else min(20, len(recent))
        story, tenant, text = recent[-1 - chance.randrange(reach)]
        if chance.random() < 0.8:
            text = self._touched(text)
        return Draft(self._author(tenant), _value(self._id(), tenant, text), story)

    def _life(self, steps):
        """Returns the first of the steps, and plans the others."""
        author, text = self._keyed_author(), self._text()
        texts = text, self._touched(text), self._text()
        stories = {"first": self._story_name(), "second": self._story_name()}
        first, *later = [
            Draft(author, told and _value(id_, author.tenant, told), stories[story], expect)
            for id_, told, story, expect in steps(author.key, self._id(), self._id(), *texts)
        ]
        due = self._number
        for draft in later:
            due += self._chance.randint(1, self._chance.choice([20, self._events // 100 + 1]))
            self._plan(due, draft)
        return first

    def _live(self):
        """An event of today amid the backfill. It is resent when its neighbours have expired."""
        draft = self._story(self._author(), expect="new", time=self._now)
        self._plan(self._number + self._events * 0.6, draft._replace(expect="duplicate"))
        return draft

    def _large(self):
        """All large documents are later deleted or cut to a line, in one burst."""
        author = self._keyed_author()
        line = _value(author.key, author.tenant, self._text(8))
        value, expect = self._chance.choice([(None, "tombstone"), (line, "revision")])
        ending = Draft(author, value, self._story_name(), expect, kind=Hurried)
        self._plan(self._events * 0.62, ending)
        value = _value(author.key, author.tenant, self._text(LARGE_WORDS))
        return Draft(author, value, self._story_name(), "new")

    def _plan_bursts(self):
        for _ in range(200):
            self._plan(self._events * 0.1, self._story(self._author(), time=YEAR_2100))
        resent = self._story(self._author(), self._text(FLOOD_WORDS), kind=Hurried)
        for _ in range(self._events // 25):
            self._plan(self._events * 0.75, resent)

    def _plan(self, due, draft):
        heapq.heappush(self._planned, (due, next(self._serials), draft))

    def _story(self, author, text=None, **details):
        value = _value(self._id(), author.tenant, text or self._text())
        return Draft(author, value, self._story_name(), **details)

    def _author(self, tenant=None):
        tenant = tenant or f"tenant-{self._chance.randrange(TENANTS)}"
        number = self._chance.randrange(AUTHORS)
        return Author(f"{tenant}/{number}", tenant, number % PARTITIONS)

    def _keyed_author(self):
        """Its key is an id, as a tombstone needs."""
        return self._author()._replace(key=self._id())

    def _id(self):
        return f"event-{next(self._serials)}"

    def _story_name(self):
        return str(next(self._serials))

    def _text(self, words=WORDS):
        return " ".join(self._chance.choices(self._words, k=words))

    def _touched(self, text):
        return with_wrong_letter(text, self._chance.randrange(len(self._words)))


# Lives: steps of (id, text, story, verdict). All have the key `a`.


def _edited(a, b, c, text, touched, other):
    yield a, text, "first", "new"
    yield b, touched, "first", "duplicate"
    yield a, other, "second", "revision"
    yield c, other, "second", "duplicate"


def _reposted(a, b, c, text, touched, _):
    yield a, text, "first", "new"
    yield a, None, "first", "tombstone"
    yield b, text, "second", "new"
    yield c, touched, "second", "duplicate"


def _copy_edited(a, b, _, text, touched, other):
    yield a, text, "first", "new"
    yield b, touched, "first", "duplicate"
    yield b, other, "second", "new"


def _value(id_, tenant, text):
    return f'{{"id": "{id_}", "{SCOPE}": "{tenant}", "text": "{text}"}}'
