"""A run with preferred copies, promotions and an erasure, compared with an undisturbed one."""

import json
import random
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.chaos.feed import PARTITIONS
from tests.chaos.fleet import GROUP, INPUT, Fleet
from tests.chaos.run import SESSION, harm_while_feeding, in_the_logs
from tests.chaos.state import state_of
from tests.kafka.stories import story
from tests.support.cluster import Message
from tests.support.processes import spawn, wait_for
from tests.support.service import Service

ORIGINS = ("cms", "wire", "rss")
LEAVING = "leaving"  # the tenant that is erased. It sends in the first third of the feed
SETTINGS = {"scope": "tenant", "origin": "site", "prefer": ",".join(ORIGINS), "memory": "512MiB"}
ARGUMENTS = [f"--{name}={value}" for name, value in SETTINGS.items()]
COMPACTED = {"cleanup.policy": "compact", "min.compaction.lag.ms": 86_400_000}
CALM = "calm"  # the input of the undisturbed run
OUTPUTS = ("clean", "duplicates", "dead-letter", "retractions")
EXAMPLE = Path(__file__).parents[2] / "docs/recipes/search_index.py"


def feed(count, chance):
    """Each story keeps to one partition, so that the order of its events is certain."""
    messages, live, stories = [], [], []
    for number in range(count):
        draw, early = chance.random(), number < count // 3
        if draw < 0.15 and live:
            gone = live.pop(chance.randrange(max(0, len(live) - 300), len(live)))
            if early or gone.value["tenant"] != LEAVING:
                messages.append(Message(None, gone.key, partition=gone.partition))
                continue
        if draw > 0.6 or not stories:
            stories.append((number, chance.choice(["daily", "weekly", LEAVING][: 2 + early])))
        told, tenant = chance.choice(stories[-100:])
        if tenant == LEAVING and not early:
            told, tenant = count + number, "daily"
        live.append(_message(number, told, tenant, chance.choice(ORIGINS), chance.randrange(3)))
        messages.append(live[-1])
    return messages


def _message(number, told, tenant, origin, edit=0):
    fields = {"id": f"event-{number}", "story": told, "tenant": tenant, "site": origin}
    value = story(told, edit=edit, words=48) | fields
    return Message(value, value["id"], partition=told % PARTITIONS)


def _after_the_erasure(messages):
    """The tenant sends its stories again, from the worst origin. Each must be new."""
    stories = {m.value["story"] for m in messages if m.value and m.value["tenant"] == LEAVING}
    return [_message(f"again-{told}", told, LEAVING, ORIGINS[-1]) for told in sorted(stories)]


def run(directory, setup, faults, chance, say=print):
    """Gives what went wrong, as {kind: [examples]}, and counts of what the run published."""
    messages = feed(setup.events, random.Random(chance.random()))
    later = _after_the_erasure(messages)
    arguments = [*ARGUMENTS, "-X", SESSION]
    with Fleet(directory, arguments, kafka=setup.kafka, config=COMPACTED) as fleet:
        kafka, asking = fleet.kafka, None
        first_third = Counter(message.partition for message in messages[: len(messages) // 3])
        encoded = (
            Message(m.value and json.dumps(m.value), m.key, [], 0, m.partition) for m in messages
        )
        for line in harm_while_feeding(fleet, setup, encoded, faults, chance):
            say(line)
            if not asking and fleet.committed > len(messages) // 2:
                fleet.work_until(
                    lambda: Counter(kafka.committed(GROUP, INPUT)) >= first_third,
                    "the tenant's last event",
                )
                asking = _erase(kafka, INPUT, GROUP)  # while the faults go on
                say("The erasure was asked for.")
        fleet.drain()
        asking = asking or _erase(kafka, INPUT, GROUP)
        fleet.wait_for(lambda: asking.poll() is not None, "the erasure")
        assert asking.returncode == 0
        kafka.produce(INPUT, later)
        fleet.drain()
        fleet.retire()
        digests = {state_of(replica, SETTINGS).digest for replica in fleet.replicas}
        say("Running the same feed without faults.")
        _undisturbed(kafka, directory / CALM, messages, later)
        ours, calm = (_outputs(kafka, topic) for topic in (INPUT, CALM))
        audited = _audit(kafka)

    findings = in_the_logs({replica.name: replica.log for replica in fleet.replicas}, rewinds=0)
    findings["replicas differ"] = sorted(digests) if len(digests) > 1 else []
    for output in OUTPUTS:
        one, other = _records(ours[output], INPUT), _records(calm[output], CALM)
        findings[f"{output}: more than undisturbed"] = list((one - other).elements())
        findings[f"{output}: less than undisturbed"] = list((other - one).elements())
    findings["audit"] = [*audited["findings"], *audited["unchecked"].items()]
    findings["not exactly once"] = _not_once(ours, [*messages, *later])
    index, expected = _index(ours), _index(calm)
    findings["another index"] = [
        key for key in {*index, *expected} if index.get(key) != expected.get(key)
    ]
    findings["wrong copy shown"] = _wrongly_shown(index, messages, later)
    counts = Counter(message.lineage["reason"] for message in ours["clean"])
    counts.update(f"retracted as {message.json['cause']}" for message in ours["retractions"])
    counts.update({"duplicates": len(ours["duplicates"]), "in the index": len(index)})
    return {kind: examples for kind, examples in findings.items() if examples}, counts


def _erase(kafka, topic, group):
    place = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", topic, "--group", group]
    command = [sys.executable, "-m", "firstcopy", "erase", "--scope", LEAVING, "--wait=600", *place]
    # It gives up if it meets a broker's absence, and asking twice does no harm.
    return spawn(["bash", "-c", 'for _ in 1 2 3 4 5; do "$@" && exit; done; exit 1', "-", *command])


def _audit(kafka):
    place = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", INPUT, "--group", GROUP]
    command = [sys.executable, "-m", "firstcopy", "audit", "--json", *place, *ARGUMENTS]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def _undisturbed(kafka, directory, messages, later):
    def feed_whole(some):
        kafka.produce(CALM, some)
        ends = kafka.end_offsets(CALM)
        wait_for(lambda: kafka.committed(CALM, CALM) == ends, "the undisturbed run", timeout=1200)

    kafka.topic(PARTITIONS, COMPACTED, CALM)
    place = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", CALM, "--group", CALM]
    service = Service(directory, *place, *ARGUMENTS).start()
    try:
        feed_whole(messages)
        assert _erase(kafka, CALM, CALM).wait() == 0
        feed_whole(later)
    finally:
        service.stop()


def _outputs(kafka, topic):
    return {output: kafka.read(f"{topic}.{output}", timeout=600) for output in OUTPUTS}


def _records(messages, topic):
    """Without the input's name and the time of sending, in which the two runs differ."""
    lineages = ({**m.lineage, "original_time": None} for m in messages)
    whole = (f"{m.key} {m.value} {lineage}" for m, lineage in zip(messages, lineages, strict=True))
    return Counter(record.replace(f"{topic}:", "") for record in whole)


def _not_once(outputs, sent):
    """A promotion publishes a record again, so it does not count."""
    published = (m for output in OUTPUTS[:3] for m in outputs[output])
    found = Counter(
        (m.key.decode(), m.value is None)
        for m in published
        if m.lineage.get("reason") != "promoted"
    )
    wanted = Counter((message.key, message.value is None) for message in sent)
    return [*(found - wanted), *(wanted - found)]


def _index(outputs):
    index = runpy.run_path(str(EXAMPLE))["SearchIndex"]()
    for message in outputs["retractions"]:
        index.retract(message.value)
    for message in outputs["clean"]:
        index.publish(message.key, message.value, message.headers)
    return index.visible()


def _wrongly_shown(index, messages, later):
    """Each story that has a live copy shows one, from the best of their origins."""
    live = [value for value in {m.key: m.value for m in messages}.values() if value]
    best = {}
    for value in sorted(live, key=lambda value: ORIGINS.index(value["site"])):
        best.setdefault(value["story"], value["site"])
    wanted = Counter([*best.items(), *((m.value["story"], m.value["site"]) for m in later)])
    shown = Counter((event["story"], event["site"]) for event in index.values())
    return [*(shown - wanted), *(wanted - shown)]
