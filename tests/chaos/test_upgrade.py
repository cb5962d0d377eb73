"""A rolling upgrade from the last release, with a step back in the middle."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.chaos.checker import LEAST_HELD, MOST_HELD, check
from tests.chaos.feed import PARTITIONS, SCOPE, feed, window
from tests.chaos.feeder import Feeder
from tests.chaos.run import NEVER_LOGGED
from tests.chaos.state import state_of
from tests.support.processes import wait_for
from tests.support.released import released_code
from tests.support.words import with_wrong_letter

pytestmark = pytest.mark.timeout(900)

EVENTS = 30_000
BEFORE = 16_000  # enough for expiry to have begun
DURING = 6_000  # at most, so that originals from before stay within the window
SETTINGS = {"scope": SCOPE, "window": window(EVENTS)}
CHANGES = {"capitals": str.upper, "typing-error": lambda text: with_wrong_letter(text, 0)}


def test_replicas_are_upgraded_one_at_a_time_under_load(kafka, run_service):
    old, new = {"PYTHONPATH": str(released_code())}, {}
    where = [sys.executable, "-c", "import firstcopy; print(firstcopy.__file__)"]
    assert subprocess.check_output(where, env=old, text=True).startswith(old["PYTHONPATH"])

    topic = kafka.topic(PARTITIONS, {"retention.ms": -1})
    outputs = [f"{topic}.{name}" for name in ("clean", "duplicates", "dead-letter")]
    arguments = ["--input", topic, *(f"--{name}={value}" for name, value in SETTINGS.items())]
    feeder = Feeder(kafka, topic, feed(EVENTS, seed=1, rough=False), every=0.1)

    def under_load(replica, condition, what):
        rate = (BEFORE + DURING - feeder.sent) / 20
        replica.wait_for(lambda: feeder.flow(rate) or condition(), what, timeout=300)

    def committed():
        return sum(kafka.committed(f"firstcopy-{topic}", topic).values())

    def restart(replica, code, *, owner):
        assert replica.stop() == 0
        # A released replica may linger in the group. Back too soon, it could win the election.
        under_load(owner, lambda: owner.is_owner, "its takeover")
        replica.env = code
        replica.start()
        under_load(replica, lambda: replica.get("/readyz")[0] == 200, "readiness")
        goal = feeder.sent + 300  # a few of the clock's ticks
        feeder.send(300)
        under_load(owner, lambda: committed() >= goal, "its commits")

    def drain():
        feeder.flush()
        wait_for(lambda: committed() == sum(kafka.end_offsets(topic).values()), "the input's end")

    first = run_service(kafka, *arguments, env=old)
    first.wait_for(lambda: first.is_owner, "its takeover", timeout=300)
    feeder.send(BEFORE)
    second = run_service(kafka, *arguments, env=old).wait_until_ready()
    drain()
    originals = _latest_originals(kafka.read(outputs[0]))

    restart(second, new, owner=first)  # the new code follows the old
    restart(first, old, owner=second)  # the old code follows the new
    restart(second, new, owner=first)  # the old code goes on from what the new wrote
    restart(first, new, owner=second)
    feeder.flush()

    kafka.produce(topic, [_copy(each, key) for key in CHANGES for each in originals])
    feeder.finish()
    drain()
    assert second.stop() == 0
    first.wait_for(lambda: first.is_owner, "its takeover")
    assert first.stop() == 0

    states = [state_of(replica, SETTINGS) for replica in (first, second)]
    inputs, *published = [kafka.read(name) for name in (topic, *outputs)]
    assert len(inputs) == EVENTS + len(CHANGES) * len(originals)
    assert check(inputs, *published, [[state.digest for state in states]]) == {}
    assert [state.scheme for state in states] == ["word:3/v2"] * 2
    assert LEAST_HELD < states[0].originals / len(published[0]) < MOST_HELD
    for change in CHANGES:
        copies = [each for each in published[1] if each.key == change.encode()]
        found = {each.lineage["original_source"] for each in copies}
        assert found == {each.lineage["source"] for each in originals}
    assert [text for text in NEVER_LOGGED if text in first.log + second.log] == []


def _latest_originals(clean):
    """Of those that the feed neither edits nor deletes."""
    lasting = [each for each in clean if "expect" not in dict(each.headers)]
    return sorted(lasting, key=lambda each: each.timestamp)[-200:]


def _copy(original, change):
    event = original.json
    event |= {"id": f"{change}-{event['id']}", "text": CHANGES[change](event["text"])}
    headers = [("story", dict(original.headers)["story"])]
    return replace(original, value=event, key=change, headers=headers, partition=0)
