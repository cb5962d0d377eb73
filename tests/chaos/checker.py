"""Judges a run from its topics and its replicas' figures. It imports nothing of firstcopy."""

import json
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.chaos.feed import SCOPE

LONGEST_PAUSE = 30  # seconds
LEAST_HELD, MOST_HELD = 0.25, 0.65  # of the kept events, after a feed of three windows
MIB = 2**20


class Published(NamedTuple):
    output: str
    record: object
    headers: dict
    source: str
    again: bool  # not its source's first time in this output


def check(inputs, clean, duplicates, dead_letters, digests, rewinds=(), sharded=False):
    """What went wrong, as {kind: [examples]}; empty if nothing did.

    Records come in offset order within a partition. `digests` has a list for each shard.
    Each of `rewinds` maps partitions to the range of offsets that was read again; none overlap.
    """
    outputs = {"clean": clean, "duplicates": duplicates, "dead letters": dead_letters}
    published = [each for name, records in outputs.items() for each in _published(name, records)]
    sources = {record.source: record for record in inputs}
    rewound = {
        record.source
        for rewind in rewinds
        for record in inputs
        if record.offset in rewind.get(record.partition, ())
    }
    moved = _in_two_outputs([each for each in published if each.source in rewound])
    steady = [each for each in published if each.source not in moved]
    unexplained = moved - _orphaned(inputs, published, rewound)
    kept = {each.source: each.headers["story"] for each in published if each.output == "clean"}
    return _gathered(
        *_once_and_unchanged(sources, published, rewound),
        *(("another verdict after a rewind", source) for source in sorted(unexplained)),
        *_keys_in_order(steady, sharded),
        *_verdicts(steady, kept, rewound),
        *(("replicas differ", shard) for shard in digests if len(set(shard)) > 1),
    )


def check_limits(pause, peaks, memory, held, kept):
    """`peaks` has each replica's most memory. The state ends with `held` of `kept` events."""
    findings = [
        ("over --memory", f"{name}: {peak / MIB:.0f} of {memory / MIB:.0f} MiB")
        for name, peak in peaks.items()
        if peak > memory
    ]
    if pause.net > LONGEST_PAUSE:
        findings.append(("paused too long", f"{pause.net:.1f} s in shard {pause.shard}"))
    if held is not None and not LEAST_HELD * kept <= held <= MOST_HELD * kept:
        kind = "expiry stopped" if held > MOST_HELD * kept else "too much forgotten"
        findings.append((kind, f"{held:,} of {kept:,} kept events are still held"))
    return _gathered(*findings)


def _gathered(*findings):
    gathered = defaultdict(list)
    for kind, example in findings:
        gathered[kind].append(example)
    return dict(gathered)


def _published(output, records):
    seen = set()
    for record in records:
        headers = dict(record.headers)
        source = headers.get("firstcopy.source", b"").decode()
        yield Published(output, record, headers, source, source in seen)
        seen.add(source)


def _in_two_outputs(published):
    last = {each.source: each.output for each in published}
    return {each.source for each in published if each.output != last[each.source]}


def _orphaned(inputs, published, rewound):
    """Duplicates that a rewind finds new, since it starts after their original, which is gone."""
    sources = {record.source: record for record in inputs}
    ended = {
        record.key: record.offset
        for record in inputs
        if record.source in rewound
        and dict(record.headers).get("expect") in (b"revision", b"tombstone")
    }
    new = {each.source for each in published if each.headers.get("firstcopy.reason") == b"new"}
    new &= rewound
    orphaned = set()
    for each in published:
        original = sources.get(each.headers.get("firstcopy.original_source", b"").decode())
        if not original or original.source in rewound or each.source not in new:
            continue
        if ended.get(original.key, -1) > sources[each.source].offset:
            orphaned.add(each.source)
    return orphaned


def _once_and_unchanged(sources, published, rewound):
    times = Counter(each.source for each in published)
    for each in published:
        if each.source not in sources:
            yield "invented", each.record.source
        elif _content(each.record) != _content(sources[each.source]):
            yield "changed", each.source
    for source in sources:
        if surplus := times[source] - 1 - (source in rewound):
            yield "doubled" if surplus > 0 else "lost", source


def _keys_in_order(published, sharded):
    latest = {}
    for output, record, headers, source, again in published:
        lane = output, record.key, again, sharded and _scope(record, headers)
        offset = int(source.rpartition(":")[2])
        partition, previous = latest.get(lane, (record.partition, -1))
        if partition != record.partition or offset < previous:
            yield "out of order", record.source
        latest[lane] = record.partition, offset


def _scope(record, headers):
    """With shards, a key's order holds within a scope."""
    readable = record.value is not None and headers["story"] != b"unreadable"
    return json.loads(record.value)[SCOPE] if readable else None


def _verdicts(published, kept, rewound):
    told = set()
    for output, _, headers, source, again in published:
        verdict = _verdict(output, headers)
        original = headers.get("firstcopy.original_source", b"").decode()
        if verdict == b"duplicate":
            if original not in kept:
                yield "original not in clean", source
            elif kept[original] != headers["story"]:
                yield "wrong original", f"{source}: {original}"
        if again and source in rewound:
            continue
        # Without `expect`, whichever telling of a story is read first is new.
        expected = headers.get("expect", b"duplicate" if verdict == b"duplicate" else b"new")
        if verdict == b"replay":
            yield "matched itself", source
        elif verdict == b"new" and headers["story"] in told and not again:
            yield "copy let through", source
        elif verdict != expected:
            yield "wrong verdict", f"{source}: {verdict.decode()}, not {expected.decode()}"
        if verdict == b"new":
            told.add(headers["story"])


def _verdict(output, headers):
    if output == "clean":
        return headers.get("firstcopy.reason", b"")
    return b"duplicate" if output == "duplicates" else b"dead letter"


def _content(record):
    headers = [header for header in record.headers if not header[0].startswith("firstcopy.")]
    return record.key, record.value, record.timestamp, headers
