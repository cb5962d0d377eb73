"""`firstcopy review`: how fast it follows, and how fast it then answers."""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise
from statistics import median
from urllib.parse import quote, urlencode

from click import ClickException

from benchmarks.measure import table
from benchmarks.service import broker_in, cpu_of, lines_of, running
from tests.support.cluster import unique
from tests.web.review.server import Review

SAMPLES = 20
PREFIXES = ("comp", "cons", "cont", "inte", "said")


def review(plan, scratch):
    """The review server on the outputs of a backlog."""
    feed = plan.feed()
    with broker_in(scratch) as broker:
        measure(feed.path, feed.events, broker, scratch)


def measure(path, count, broker, scratch):
    topic = broker.topic(6)
    broker.produce(topic, lines_of(path, count))
    server = Review(
        scratch / unique("review"),
        "--bootstrap-servers",
        broker.bootstrap_servers,
        "--input",
        topic,
    )
    with running(scratch, broker, topic) as service, ExitStack() as stack:
        stack.callback(server.kill)
        service.wait_for(lambda: service.metric("firstcopy_events_total") >= count, timeout=600)
        os.sync()
        started = time.perf_counter()
        server.start().wait_until_ready(timeout=900)
        wall, cpu = time.perf_counter() - started, cpu_of(server.process)
        _must_hold(server, count)
        size = sum(file.stat().st_size for file in server.database.parent.glob("review.sqlite*"))
        rows = [_timed(server, name, paths) for name, paths in _requests(server, count).items()]
        actions, peak = _actions(server, broker, topic), server.peak_memory >> 20
    header = ["events a second", "CPU, µs an event", "peak memory, MiB", "disk, bytes an event"]
    cells = [f"{count / wall:,.0f}", f"{cpu / count * 1e6:.0f}", peak, f"{size / count:,.0f}"]
    table(f"Review: from an empty file to ready, {count:,} events", header, [cells])
    table("Review: answers", ["", "median, ms", "slowest, ms"], rows)
    header = ["release, s", "take down, s", "then until it follows again, s"]
    table("Review: from the click to the answer", header, [actions])


def _actions(server, broker, topic):
    """After a take-down, the search index is rewritten before anything more is read."""
    one, other = server.json("/v1/events?list=set-aside&limit=2")["events"]
    marks = [time.perf_counter()]
    for action, event in (("release", one), ("block", other)):
        server.act(action, event["source"])
        marks.append(time.perf_counter())
    broker.produce(topic, [{"id": "last", "text": "One more."}])
    server.wait_for(lambda: server.request("/v1/events/last").status == 200, timeout=600)
    return [f"{b - a:.1f}" for a, b in pairwise([*marks, time.perf_counter()])]


def _must_hold(server, count):
    if (held := sum(server.counts().values())) != count:
        raise ClickException(f"the review server holds {held:,} events of {count:,}")


def _requests(server, count):
    chance = random.Random(1)
    ids = [f"e{chance.randrange(count)}" for _ in range(SAMPLES)]
    events = [server.json(f"/v1/events/{id}") for id in ids]
    copies = server.json(f"/v1/events?list=set-aside&limit={SAMPLES}")["events"]
    texts = [event["text"].split() for event in events]
    counted = Counter(word.lower() for text in texts for word in set(text) if word.isalpha())
    common = [word for word, _ in counted.most_common(SAMPLES)]
    middle = events[0]["time"][:19]

    def search(words, **more):
        return [f"/set-aside?{urlencode({'q': each, **more})}" for each in words]

    return {
        "each list": ["/set-aside", "/in-doubt", "/kept", "/dead-letters", "/actions"],
        "filters, far down a list": [
            f"/set-aside?kind={kind}&similarity={similarity}&to={middle}"
            for kind in ("exact", "near")
            for similarity in ("1", "0.9-1", "0.7-0.8", "0-0.7")
        ],
        "search for any word": search(chance.choice(text) for text in texts),
        "for a common word and a filter": search(common, similarity="0.7-0.8"),
        "for a phrase of common words": search(
            f'"{" ".join(chance.sample(common, 3))}"' for _ in texts
        ),
        "for a prefix": search(f"{word}*" for word in PREFIXES),
        "an event with its diff": [f"/event?source={quote(each['source'])}" for each in copies],
        "a story": [f"/story?source={quote(each['source'])}" for each in copies],
        "`/v1/events/{id}`": [f"/v1/events/{id}" for id in ids],
        "`/v1/stories/{id}`": [f"/v1/stories/{id}" for id in ids],
    }


def _timed(server, name, paths):
    times = []
    for path in paths:
        started = time.perf_counter()
        answer = server.request(path)
        times.append(1000 * (time.perf_counter() - started))
        if answer.status != 200:
            raise ClickException(f"{path} gave {answer.status}")
    return [name, f"{median(times):.0f}", f"{max(times):.0f}"]
