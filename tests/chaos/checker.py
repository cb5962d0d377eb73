"""Judges a run from its topics and its replicas' digests. It imports nothing of firstcopy."""

from collections import Counter, defaultdict


def check(inputs, clean, duplicates, dead_letters, digests):
    """What went wrong, as {kind: [examples]}; empty if nothing did.

    Records come in offset order within a partition. `digests` has a list for each shard.
    """
    sources = {record.source: record for record in inputs}
    outputs = {"clean": clean, "duplicates": duplicates, "dead letters": dead_letters}
    findings = defaultdict(list)
    for kind, example in [
        *_once_and_unchanged(sources, [*clean, *duplicates, *dead_letters]),
        *(finding for records in outputs.values() for finding in _keys_in_order(records)),
        *_verdicts(clean, duplicates, dead_letters),
        *(("replicas differ", shard) for shard in digests if len(set(shard)) > 1),
    ]:
        findings[kind].append(example)
    return dict(findings)


def _once_and_unchanged(sources, published):
    times = Counter()
    for record in published:
        source = _header(record, "firstcopy.source")
        times[source] += 1
        if source not in sources:
            yield "invented", record.source
        elif _content(record) != _content(sources[source]):
            yield "changed", source
    for source in sources:
        if times[source] != 1:
            yield "doubled" if times[source] else "lost", source


def _keys_in_order(records):
    latest = {}
    for record in records:
        offset = int(_header(record, "firstcopy.source").rpartition(":")[2])
        partition, previous = latest.get(record.key, (record.partition, -1))
        if partition != record.partition or offset < previous:
            yield "out of order", record.source
        latest[record.key] = record.partition, offset


def _verdicts(clean, duplicates, dead_letters):
    kept, told = {}, set()
    for record in clean:
        story, reason = _header(record, "story"), _header(record, "firstcopy.reason")
        if reason == "replay":  # nobody rewound the input
            yield "matched itself", record.source
        elif story == "unreadable" or reason != ("tombstone" if story == "tombstone" else "new"):
            yield "wrong verdict", record.source
        if story in told and story.isdigit():
            yield "copy let through", record.source
        told.add(story)
        kept[_header(record, "firstcopy.source")] = story
    for record in duplicates:
        original = _header(record, "firstcopy.original_source")
        if original not in kept:
            yield "original not in clean", record.source
        elif kept[original] != _header(record, "story"):
            yield "wrong verdict", record.source
    for record in dead_letters:
        if _header(record, "story") != "unreadable":
            yield "wrong verdict", record.source


def _content(record):
    headers = [header for header in record.headers if not header[0].startswith("firstcopy.")]
    return record.key, record.value, record.timestamp, headers


def _header(record, name):
    return dict(record.headers).get(name, b"").decode()
