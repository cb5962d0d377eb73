"""One run: feed the replicas, harm them, let them finish, and check what they published."""

import time
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings
from tests.chaos.checker import check
from tests.chaos.faults import Vandal
from tests.chaos.feed import feed, window
from tests.chaos.feeder import Feeder
from tests.chaos.fleet import INPUT, KAFKA, BreakdownError, Fleet
from tests.chaos.traps import IN_A_COMMIT

TOPICS = [INPUT, f"{INPUT}.clean", f"{INPUT}.duplicates", f"{INPUT}.dead-letter"]
SCOPE = "@header.tenant"
# A third of the default: more takeovers a minute, and false alarms on top of the faults.
SESSION = "session.timeout.ms=2000"
# No fault here damages a disk, and a rebuild would hide that a replica had gone astray.
# Nor does anyone move the offsets.
NEVER_LOGGED = ("Traceback", "set aside", "offsets were moved")


@dataclass
class Report:
    findings: dict
    records: dict  # how many each topic holds
    committed_at_faults: list  # how many input records had been committed when each was done
    logged: Counter  # takeovers and fencings
    longest_pause: float  # seconds for which a shard committed nothing


def run(directory, events, faults, chance, shards=1, sabotage="", kafka=KAFKA, say=print):
    settings = {"scope": SCOPE, "window": window(events)}
    arguments = [*(f"--{name}={value}" for name, value in settings.items()), "-X", SESSION]
    findings, digests, committed = {}, [], []
    with Fleet(directory, arguments, shards, sabotage, kafka) as fleet:
        feeder = Feeder(fleet.broker, feed(events, chance.random()), every=0.2)
        try:
            for line in _harm_while_feeding(fleet, feeder, events, faults, chance):
                committed.append(fleet.committed)
                say(line)
            feeder.finish()
            fleet.drain()
            fleet.retire()
            digests = [[_digest(each, settings) for each in shard] for shard in fleet.shards]
        except BreakdownError as breakdown:
            findings[breakdown.args[0]] = [breakdown.args[1]]
        for replica in fleet.replicas:
            replica.kill()
        records = [fleet.broker.read(topic, timeout=600) for topic in TOPICS]
    if not findings and len(records[0]) != events:
        findings["input incomplete"] = [f"{len(records[0]):,} of {events:,} events"]
    logs = {replica.name: replica.log for replica in fleet.replicas}
    for text in NEVER_LOGGED:
        if names := [name for name, log in logs.items() if text in log]:
            findings[f"logged {text!r}"] = names
    phrases = {"takeovers": "is now owner", "fenced": "fenced:"}
    return Report(
        findings | check(*records, digests),
        dict(zip(TOPICS, map(len, records), strict=True)),
        committed,
        Counter({what: "".join(logs.values()).count(text) for what, text in phrases.items()}),
        max(replica.traps.longest_pause for replica in fleet.replicas),
    )


def _harm_while_feeding(fleet, feeder, events, faults, chance):
    """Yields a line for each fault. The feed is paced to last a little longer than the faults."""
    began, done = time.monotonic(), 0

    def flow():
        seconds_a_fault = (time.monotonic() - began + 10) / (done + 3)
        feeder.flow((events - feeder.sent) / ((len(faults) - done + 3) * seconds_a_fault))

    vandal = Vandal(fleet, chance, flow)
    for fault, following in zip_longest(faults, faults[1:]):
        if fault.point in IN_A_COMMIT:
            # Or else the replicas would do most of their work in peace, after the last fault.
            nearly = feeder.sent - events // 100
            fleet.wait_for(lambda goal=nearly: fleet.committed >= goal, "the backlog to go", flow)
        victim = vandal.strike(fault, following)
        done += 1
        yield (
            f"{time.monotonic() - began:6.1f} s {fleet.committed:>10,} committed  fault {done}: "
            f"{fault.harm}, {fault.point}, {victim}"
        )


def _digest(replica, settings):
    with Engine(EngineSettings(**settings), replica.state_dir / "index") as engine:
        return engine.store.digest()
