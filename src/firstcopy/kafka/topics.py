"""Finds or creates the service's topics, and refuses those that would break a guarantee."""

import logging
import re
import time
from dataclasses import dataclass, replace
from itertools import product

from firstcopy.kafka.clients import DEADLINE, MIB
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.errors import PolicyError, RefusalError, timed_out
from firstcopy.kafka.security import AccessError
from firstcopy.kafka.topic import MAX_BYTES, NO_LIMIT, OLD_TIMESTAMP_LIMIT, TIMESTAMP_LIMITS, Topic
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

USUAL_CAPS = (8 * MIB, 4 * MIB, 2 * MIB)  # on max.message.bytes, in clusters with a policy
ESSENTIAL = ("cleanup.policy", "retention.ms", "retention.bytes", MAX_BYTES)
LINEAGE_ROOM = 64 * 1024
SPREADS_WITHIN = 3.0  # seconds after which an input that a broker does not know is missing
SMALLEST_LIMIT = 1024  # a dead letter that only points to its record fits in this


@dataclass(frozen=True)
class Topics:
    inputs: tuple[Topic, ...]
    clean: Topic
    duplicates: Topic
    dead_letter: Topic
    changelog: Topic
    releases: Topic
    retractions: Topic | None = None  # unless the service may not use it

    @property
    def table(self) -> bool:
        return self.inputs[0].compacted

    @property
    def outputs(self) -> tuple[Topic, ...]:
        return self.clean, self.duplicates, self.dead_letter

    @property
    def written(self) -> tuple[Topic, ...]:
        optional = (self.retractions,) if self.retractions else ()
        return *self.outputs, self.changelog, self.releases, *optional

    def have_changed(self, cluster: Cluster) -> bool:
        known = {topic.name: topic for topic in (*self.inputs, *self.written)}
        return cluster.describe(known) != known


def prepare_topics(cluster: Cluster, settings: ServiceSettings) -> Topics:
    """Raises RefusalError, before it creates anything if it can tell by then."""
    inputs = _inputs(cluster, settings)
    _check_shards(inputs, settings)
    _check_shard_count(cluster, settings)
    *required, retractions = _wanted(inputs, settings)
    topics = Topics(inputs, *_found_or_created(cluster, required, inputs))
    topics = replace(topics, retractions=_retractions(cluster, retractions, inputs, settings))
    _check_written(topics)
    return topics


def _found_or_created(
    cluster: Cluster, wanted: list[Topic], inputs: tuple[Topic, ...]
) -> list[Topic]:
    names = tuple(topic.name for topic in wanted)
    found = cluster.describe(names)
    if missing := [topic for topic in wanted if topic.name not in found]:
        _create(cluster, missing, max(topic.max_bytes for topic in inputs))
        found = _once_visible(cluster, names, DEADLINE)
        if len(found) < len(names):
            raise timed_out("the topics that were created have not appeared")
    return [found[name] for name in names]


def _retractions(
    cluster: Cluster, wanted: Topic, inputs: tuple[Topic, ...], settings: ServiceSettings
) -> Topic | None:
    """A service whose settings do not ask for this topic goes on without it, if it must."""
    try:
        [topic] = _found_or_created(cluster, [wanted], inputs)
        if not cluster.may_write(topic.name):
            raise RefusalError(f"Kafka does not allow writing. Grant Write on topic {topic.name}.")
    except (RefusalError, AccessError) as error:
        if settings.retractions or any(settings.in_any_scope("prefer")):
            raise
        log.warning(
            "blocks write no retractions until this is mended and the service restarts: %s", error
        )
        return None
    return topic


def _inputs(cluster: Cluster, settings: ServiceSettings) -> tuple[Topic, ...]:
    found = _once_visible(cluster, settings.input, SPREADS_WITHIN)
    for name in settings.input:
        if name not in found:
            raise RefusalError(
                f"input topic {name} does not exist on {cluster.servers}. "
                "Create it, or correct --input."
            )
    if len({topic.compacted for topic in found.values()}) > 1:
        compacted = ", ".join(name for name, topic in found.items() if topic.compacted)
        raise RefusalError(
            f"of the inputs only {compacted} is compacted, and one clean topic cannot be both a "
            "table and a stream. Run a service for each kind."
        )
    return tuple(found[name] for name in settings.input)


def _check_shards(inputs: tuple[Topic, ...], settings: ServiceSettings) -> None:
    if settings.shards == 1:
        return
    scopes = {settings.of_input(name).scope or "" for name in settings.input} - {"@key"}
    if inputs[0].compacted and scopes:
        raise RefusalError(
            f"{inputs[0].name} is compacted, and its scope ({min(scopes)}) is not in the key: "
            "a delete could overtake an edit on another shard. Run it with one shard."
        )
    counts = {topic.partitions for topic in inputs}
    if settings.partitioned_by_scope and (len(counts) > 1 or min(counts) < settings.shards):
        actual = ", ".join(f"{topic.name} has {topic.partitions}" for topic in inputs)
        raise RefusalError(
            "--partitioned-by-scope needs the same number of partitions in every input, and at "
            f"least one for each of the {settings.shards} shards: {actual}. Leave the flag out."
        )


def _check_shard_count(cluster: Cluster, settings: ServiceSettings) -> None:
    """The count is part of a changelog's name, so the names tell what the group has been."""
    pattern = re.compile(re.escape(settings.base_group) + r"(?:\.\d+-of-(\d+))?\.changelog")
    for match in filter(None, map(pattern.fullmatch, sorted(cluster.topic_names()))):
        if (count := int(match[1] or 1)) != settings.shards:
            raise RefusalError(
                f"group {settings.base_group} runs with --shards {count}, as topic {match[0]} "
                f"shows, not {settings.shards}: new shards would publish everything again. "
                "To reshard, use a new --group and new output topics."
            )


def _wanted(inputs: tuple[Topic, ...], settings: ServiceSettings) -> list[Topic]:
    """Topics that accept and keep whatever the input holds, and are as durable as it is."""
    model = max(inputs, key=lambda topic: topic.replicas)
    partitions = max(topic.partitions for topic in inputs)
    # The input's limit applies to compressed records, so one of them can be far larger.
    largest = max(settings.max_event_size, *(topic.max_bytes for topic in inputs))
    # Retention goes by timestamp: any limit would delete a backfill as it arrives.
    kept = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    kept |= _copied(model, "min.insync.replicas")
    limits = TIMESTAMP_LIMITS if TIMESTAMP_LIMITS[0] in model.config else [OLD_TIMESTAMP_LIMIT]
    output = kept | dict.fromkeys(limits, str(NO_LIMIT))
    output |= {"message.timestamp.type": "CreateTime", MAX_BYTES: str(largest + LINEAGE_ROOM)}
    table = {"cleanup.policy": "compact"} | _copied(model, "delete.retention.ms")
    internal = kept | {MAX_BYTES: str(MIB)}
    clean = output | table if model.compacted else output
    return [
        Topic(settings.clean_topic, partitions, clean, model.replicas),
        Topic(settings.duplicates_topic, partitions, output, model.replicas),
        Topic(settings.dead_letter_topic, partitions, output, model.replicas),
        Topic(settings.changelog_topic, 1, internal, model.replicas),
        Topic(settings.releases_topic, 1, internal, model.replicas),
        Topic(settings.retractions_topic, 1, internal, model.replicas),
    ]


def _create(cluster: Cluster, wanted: list[Topic], input_limit: int) -> None:
    """Ask for less and less, until the cluster's policy allows it. The owner heeds what it gets."""
    caps = sorted({NO_LIMIT, *USUAL_CAPS, input_limit + LINEAGE_ROOM, input_limit}, reverse=True)
    for essential_only, cap in product((False, True), caps):
        asked = [_reduced(topic, cap, essential_only=essential_only) for topic in wanted]
        try:
            cluster.create(asked)
        except PolicyError:
            if essential_only and cap == caps[-1]:
                raise
            continue
        if asked != wanted:
            log.warning(
                "the cluster's policy refused the usual settings, so topic %s has only %s",
                *(asked[0].name, ", ".join(f"{k}={v}" for k, v in asked[0].config.items())),
            )
        return


def _reduced(topic: Topic, cap: int, *, essential_only: bool) -> Topic:
    config = {k: v for k, v in topic.config.items() if k in ESSENTIAL or not essential_only}
    return replace(topic, config=config | {MAX_BYTES: str(min(int(config[MAX_BYTES]), cap))})


def _copied(topic: Topic, setting: str) -> dict[str, str]:
    return {setting: topic.config[setting]} if setting in topic.config else {}


def _once_visible(cluster: Cluster, names: tuple[str, ...], seconds: float) -> dict[str, Topic]:
    """Brokers learn of a new topic one by one."""
    found = cluster.describe(names)
    deadline = time.monotonic() + seconds
    while len(found) < len(names) and time.monotonic() < deadline:
        time.sleep(0.1)
        found |= cluster.describe(names)
    return found


def _check_written(topics: Topics) -> None:
    for topic in (topics.changelog, topics.releases):
        if topic.partitions != 1:
            raise RefusalError(
                f"topic {topic.name} has {topic.partitions} partitions, and must have one. "
                "Delete it, and it is created as it should be."
            )
        if not topic.keeps_everything:
            raise RefusalError(
                f"Kafka may delete records from topic {topic.name} that are still needed. "
                "Set its cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1."
            )
    for topic in topics.written:
        if topic.max_bytes < SMALLEST_LIMIT:
            raise RefusalError(
                f"topic {topic.name} takes no record over {topic.max_bytes} bytes. "
                f"Set its {MAX_BYTES} to {SMALLEST_LIMIT} or more."
            )
