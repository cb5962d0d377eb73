"""`firstcopy run` on a real broker, which shares the machine with it."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice
from statistics import median_low

import psutil
from click import ClickException

from benchmarks.measure import table
from tests.support.broker import Broker
from tests.support.cluster import Message, unique
from tests.support.service import Service

SHARDED_EVENTS = 300_000
PARTITIONS, SCOPES = 8, 256


@contextmanager
def broker_in(scratch):
    with Broker(scratch / unique("broker"), quick_start=False) as broker:
        yield broker


@contextmanager
def running(scratch, broker, topic, *options, env=None):
    address = ["--bootstrap-servers", broker.bootstrap_servers, "--input", topic]
    service = Service(scratch / unique("replica"), *address, *options, env=env).start()
    try:
        yield service
    finally:
        service.kill()
        shutil.rmtree(service.state_dir, ignore_errors=True)


def lines_of(feed, count):
    with feed.open("rb") as lines:
        yield from (line.rstrip() for line in islice(lines, count))


def cpu_of(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def timed_from_first_to_last(service, progress, goal):
    """Wall and CPU seconds from the first sign of progress until the goal, and how far that is."""
    os.sync()
    first = service.wait_for(progress, "the first batch")
    if first >= goal:
        raise ClickException("it was over before it could be timed: raise --scale")
    started, cpu = time.perf_counter(), cpu_of(service.process)
    while (done := progress()) < goal:
        assert service.running, service.log
        # Asking costs both sides time on the same cores, so ask often only towards the end.
        left = (time.perf_counter() - started) * (goal - done) / max(done - first, goal / 100)
        time.sleep(min(max(left / 2, 0.1), 2))
    return time.perf_counter() - started, cpu_of(service.process) - cpu, goal - first


def drain(plan, scratch):
    """A backlog through one replica, a restore of its state, and a bare copy of the same topic."""
    count, rows = plan.feed().events, []
    with broker_in(scratch) as broker:
        topic = broker.topic(6)
        broker.produce(topic, lines_of(plan.feed().path, count))
        copy = [sys.executable, "-m", "benchmarks.copy", broker.bootstrap_servers, topic]
        # The first copy warms the broker's compiler.
        for _ in range(2):
            seconds = float(subprocess.check_output([*copy, broker.topic(6), str(count)]))
        rows.append(["bare transactional copy", f"{count / seconds:,.0f}", "", ""])

        groups = [unique("drain") for _ in range(plan.runs)]
        for name, metric, goal in [
            ("`firstcopy run`", "firstcopy_events_total", count),
            ("restore", "firstcopy_restore_progress_ratio", 1),
        ]:
            runs = [
                _drained(scratch, broker, topic, group, count, metric, goal) for group in groups
            ]
            rows.append([name, *median_low(runs)[1][:3]])
    table(f"On Kafka, {count:,} events", ["", *_DRAINED[:3]], rows)


def flood(plan, scratch):
    """Ten times the usual backlog through one replica, in the default memory."""
    feed = plan.feed("short", 10)
    with broker_in(scratch) as broker:
        topic, count = broker.topic(6), feed.events
        broker.produce(topic, lines_of(feed.path, count))
        _, cells = _drained(scratch, broker, topic, "flood", count, "firstcopy_events_total", count)
    table(f"On Kafka, {count:,} events", _DRAINED, [cells])


_DRAINED = ["events a second", "CPU, µs an event", "peak memory, MiB", "bytes on disk, each kept"]


def _drained(scratch, broker, topic, group, count, metric, goal):
    """The rate, and a table's cells."""
    with running(scratch, broker, topic, "--group", group, *_outputs(group)) as service:
        wall, cpu, done = timed_from_first_to_last(service, lambda: service.metric(metric), goal)
        events, peak = count * done / goal, service.peak_memory >> 20
        disk = service.metric("firstcopy_state_bytes") / max(
            service.metric("firstcopy_originals"), 1
        )
        service.stop()
    print(f"{group}: {events / wall:,.0f} events a second", flush=True)
    return events / wall, [
        f"{events / wall:,.0f}",
        f"{cpu / events * 1e6:.1f}",
        peak,
        f"{disk:,.0f}",
    ]


def shards(plan, scratch):
    """The CPU time of each shard, run one after another, for each way of reading."""
    count, rows = plan.count(SHARDED_EVENTS), []
    with broker_in(scratch) as broker:
        topic = broker.topic(PARTITIONS)
        broker.produce(topic, _scoped(lines_of(plan.feed().path, count)))
        ways = {
            "whole input, scope in the value": ["--scope", "tenant"],
            "whole input, scope in the key": ["--scope", "@key"],
            "`--partitioned-by-scope`": ["--scope", "@key", "--partitioned-by-scope"],
        }
        for way, options in ways.items():
            seconds = [_mean_cpu(scratch, broker, topic, number, options) for number in (1, 2, 4)]
            # A shard's cost is a part that each pays in full, and a part that they share out.
            shared = (seconds[0] - seconds[2]) / (1 - 1 / 4)
            sixteen = max(0, seconds[0] - shared) + min(shared, seconds[0]) / 16
            micros = [f"{each / count * 1e6:.1f}" for each in (*seconds, sixteen)]
            rows.append([way, *micros, f"{seconds[0] / sixteen:.1f}"])
    header = ["", "1 shard", "2", "4", "16, extrapolated", "times the rate at 16"]
    table("A shard's CPU time, in µs for each event of the whole input", header, rows)


def _scoped(lines):
    for number, line in enumerate(lines):
        tenant = b"tenant-%d" % (number % SCOPES)
        value = b'{"tenant":"%b",%b' % (tenant, line[1:])
        yield Message(value, tenant, partition=number % PARTITIONS)


def _mean_cpu(scratch, broker, topic, number, options):
    group, total = unique("shards"), 0
    records = sum(broker.end_offsets(topic).values())
    goal = records // number if "--partitioned-by-scope" in options else records
    for shard in range(number):
        sharding = ["--group", group, "--shards", number, "--shard", shard, *_outputs(group)]
        with running(scratch, broker, topic, *options, *sharding) as service:
            _, cpu, done = timed_from_first_to_last(service, lambda: _passed(service), goal)
            total += cpu * goal / done
    return total / number


def _outputs(group):
    return [f"--{name}={group}.{name}" for name in ("clean", "duplicates", "dead-letter")]


def _passed(service):
    names = ("firstcopy_events_total", "firstcopy_input_skipped_records_total")
    return sum(map(service.metric, names))
