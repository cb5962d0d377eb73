"""One run: feed the replicas, harm them, let them finish, and check what they published."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import zip_longest
from operator import attrgetter
from subprocess import TimeoutExpired

from tests.chaos.brokers import BrokerFaults
from tests.chaos.checker import MIB, check, check_limits
from tests.chaos.faults import Vandal
from tests.chaos.feed import SCOPE, feed, window
from tests.chaos.feeder import Feeder
from tests.chaos.fleet import INPUT, Fleet
from tests.chaos.pauses import Pause, pauses, trace
from tests.chaos.replica import BreakdownError
from tests.chaos.state import state_of
from tests.chaos.traps import IN_A_COMMIT
from tests.chaos.watch import Watch
from tests.support.broker import CRASH_SAFE_VERSION

TOPICS = [INPUT, f"{INPUT}.clean", f"{INPUT}.duplicates", f"{INPUT}.dead-letter"]
# A third of the default: more takeovers a minute, and false alarms on top of the faults.
SESSION = "session.timeout.ms=2000"
# No fault here damages a disk, and a rebuild would hide that a replica had gone astray.
NEVER_LOGGED = ("Traceback", "set aside", "offsets were moved forward")
REWOUND = "offsets were moved back"


@dataclass(frozen=True)
class Setup:
    events: int
    shards: int = 1
    memory: int = 512  # MiB: the least that is allowed, so that any excess shows soonest
    spell: float = 40  # seconds for which a broker stays down or a quota lasts
    rough: bool = True  # see `feed`
    sabotage: str = ""
    kafka: str = CRASH_SAFE_VERSION


@dataclass
class Report:
    findings: dict
    records: dict  # how many each topic holds
    committed_at_faults: list  # how many input records had been committed when each was done
    logged: Counter  # takeovers and fencings
    longest_raw: Pause
    longest_net: Pause
    trace: list  # of the longest net pause
    leaderless: float  # seconds in all
    held: int | None  # originals in the state, if the run came to its end
    peaks: dict  # each replica's most memory, in bytes


def run(directory, setup, faults, chance, say=print):
    settings = {"scope": SCOPE, "window": window(setup.events), "memory": f"{setup.memory}MiB"}
    arguments = [*(f"--{name}={value}" for name, value in settings.items()), "-X", SESSION]
    findings, states, committed = {}, [], []
    with Fleet(directory, arguments, setup.shards, setup.sabotage, setup.kafka) as fleet:
        with closing(Watch(fleet.kafka, fleet.shards)) as watch:
            began, drained = time.monotonic(), False
            try:
                messages = feed(setup.events, chance.random(), setup.rough)
                for line in harm_while_feeding(fleet, setup, messages, faults, chance):
                    committed.append(fleet.committed)
                    say(line)
                fleet.drain()
                drained = True
                fleet.retire()
                states = [[state_of(each, settings) for each in shard] for shard in fleet.shards]
            except BreakdownError as breakdown:
                findings[breakdown.args[0]] = [breakdown.args[1]]
            except (TimeoutError, TimeoutExpired) as error:  # the topics are still worth checking
                findings["stalled"] = [str(error)]
            # A pause that never ended counts too.
            gaps = _pauses(fleet, watch, [began] if drained else [began, time.monotonic()])
        for replica in fleet.replicas:
            replica.kill()
        say("Reading the topics.")
        records = [fleet.kafka.read(topic, timeout=600) for topic in TOPICS]
    if not findings and len(records[0]) != setup.events:
        findings["input incomplete"] = [f"{len(records[0]):,} of {setup.events:,} events"]
    logs = {replica.name: replica.log for replica in fleet.replicas}
    peaks = {replica.name: replica.peak for replica in fleet.replicas}
    raw, net = (max(gaps, key=attrgetter(kind), default=Pause()) for kind in ("raw", "net"))
    digests = [[state.digest for state in shard] for shard in states]
    held = sum(shard[0].originals for shard in states) if states else None
    findings |= in_the_logs(logs, len(fleet.rewinds) * setup.shards)
    findings |= check(*records, digests, fleet.rewinds, setup.shards > 1)
    findings |= check_limits(net, peaks, setup.memory * MIB, held, len(records[1]))
    phrases = {"takeovers": "is now owner", "fenced": "fenced:"}
    return Report(
        findings,
        dict(zip(TOPICS, map(len, records), strict=True)),
        committed,
        Counter({what: "".join(logs.values()).count(text) for what, text in phrases.items()}),
        raw,
        net,
        trace(net, fleet.deeds, {each.name: logs[each.name] for each in fleet.shards[net.shard]}),
        sum(look.end - look.start for look in watch.looks if look.leaderless),
        held,
        peaks,
    )


def harm_while_feeding(fleet, setup, messages, faults, chance):
    """Yields a line for each fault. The feed is paced to last a little longer than the faults."""
    feeder = Feeder(fleet.kafka, INPUT, messages, every=0.2)
    began, done, stride = time.monotonic(), 0, setup.events // 100

    def flow():
        seconds_a_fault = (time.monotonic() - began + 10) / (done + 3)
        faults_left = len(faults) - done + 3 + setup.spell / seconds_a_fault
        feeder.flow((setup.events - feeder.sent) / (faults_left * seconds_a_fault))

    with closing(BrokerFaults(fleet.kafka, setup.spell, fleet.note)) as brokers:
        vandal = Vandal(fleet, brokers, feeder, stride, chance, flow)
        for fault, following in zip_longest(faults, faults[1:]):
            if fault.point in IN_A_COMMIT:
                # Or else the replicas would do most of their work in peace, after the last fault.
                goal = feeder.sent - stride
                fleet.work_until(
                    lambda goal=goal: fleet.committed >= goal, "the backlog to go", flow
                )
            victim = vandal.strike(fault, following)
            done += 1
            yield (
                f"{time.monotonic() - began:6.1f} s {fleet.committed:>10,} committed  "
                f"fault {done}: {fault.harm}, {fault.point}, {victim}"
            )
        vandal.await_brokers()
    feeder.finish()


def _pauses(fleet, watch, bounds):
    gaps = []
    for shard, (replica, *_) in enumerate(fleet.shards):
        replica.traps.read_commits()
        gaps += pauses(shard, [*bounds, *replica.traps.advances], watch.looks)
    return gaps


def in_the_logs(logs, rewinds):
    findings = {}
    for text, most in {**dict.fromkeys(NEVER_LOGGED, 0), REWOUND: rewinds}.items():
        if sum(log.count(text) for log in logs.values()) > most:
            findings[f"logged {text!r}"] = [name for name, log in logs.items() if text in log]
    return findings
