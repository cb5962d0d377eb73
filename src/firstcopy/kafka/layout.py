"""What a shard reads and writes. The changelog records it, and it may never change."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from firstcopy.events.paths import outside_value
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.topics import Topics
from firstcopy.settings.service import ServiceSettings

UNKNOWN_ID = "A" * 22  # all zeros: the broker has no ids yet, and an upgrade may bring them
START_ANEW = "To start anew, use a new --group and a new --state-dir."


class ShardLayout(Struct, frozen=True, array_like=True):
    changelog: str
    changelog_id: str
    inputs: dict[str, str]  # topic ids by name
    outputs: tuple[str, ...]
    table: bool
    sharding: str  # how records are spread over shards, in words; empty for one shard

    @classmethod
    def of(cls, topics: Topics, settings: ServiceSettings) -> Self:
        sharding = ""
        if settings.shards > 1:
            each = {
                name: _sharding(topics, settings.of_input(name)) for name in sorted(settings.input)
            }
            sharding = each[settings.input[0]]
            if len(set(each.values())) > 1:
                sharding = ", ".join(f"{how} for {name}" for name, how in each.items())
        return cls(
            topics.changelog.name,
            topics.changelog.id,
            {topic.name: topic.id for topic in topics.inputs},
            tuple(topic.name for topic in topics.outputs),
            topics.table,
            sharding,
        )

    @property
    def metadata(self) -> str:
        """Committed with the offsets, where it outlives the changelog and other shards see it."""
        spread = xxh3_64_hexdigest(repr((sorted(self.inputs), self.sharding)).encode())
        return f"firstcopy {self.changelog_id} {spread}"

    def continuing(self, recorded: Self) -> Self:
        """What to record next. Raises RefusalError unless only unknown ids set the two apart."""
        if self == recorded:
            return self
        ours, theirs = self._completed(recorded), recorded._completed(self)
        if ours != theirs:
            raise RefusalError(ours._difference(theirs))
        return replace(ours, changelog_id=recorded.changelog_id)  # as in the group's metadata

    def has_a_new_changelog(self, recorded: Self) -> bool:
        """Whether that topic was deleted and made again."""
        ids = {self.changelog_id, recorded.changelog_id} - {UNKNOWN_ID}
        return self.changelog == recorded.changelog and len(ids) == 2

    def must_suit_other_shards(self, cluster: Cluster, settings: ServiceSettings) -> None:
        """Shards that disagree on who serves a record would each leave it to the other."""
        for shard in set(range(settings.shards)) - {settings.shard_index}:
            committed = cluster.offset_metadata(settings.of_shard(shard).shard_group)
            spreads = {metadata.split()[-1] for metadata in committed if is_our_metadata(metadata)}
            if spreads - {self.metadata.split()[-1]}:
                raise RefusalError(
                    f"shard {shard} does not spread records as this one would ({self.sharding}). "
                    "Give all shards the same --input, --format, --scope and "
                    "--partitioned-by-scope."
                )

    def _completed(self, other: Self) -> Self:
        def known(ours: str, theirs: str) -> str:
            return theirs if ours == UNKNOWN_ID else ours

        inputs = {name: known(id, other.inputs.get(name, id)) for name, id in self.inputs.items()}
        changelog_id = known(self.changelog_id, other.changelog_id)
        return replace(self, changelog_id=changelog_id, inputs=inputs)

    def _difference(self, recorded: Self) -> str:
        if self.changelog != recorded.changelog:
            return (
                f"the state belongs to {recorded.changelog}, not to {self.changelog}. "
                "Give each group and shard its own --state-dir."
            )
        if self.changelog_id != recorded.changelog_id:
            return (
                f"topic {self.changelog} holds records that were written for another topic of that "
                "name: it was deleted while in use, or copied. Stop all replicas and delete it."
            )
        for what, before, now in (
            ("inputs", ", ".join(sorted(recorded.inputs)), ", ".join(sorted(self.inputs))),
            ("outputs", ", ".join(recorded.outputs), ", ".join(self.outputs)),
            ("shards by", recorded.sharding, self.sharding),
            ("an input that is", _kind(recorded.table), _kind(self.table)),
        ):
            if before != now:
                return f"{self.changelog} records {what} {before}, not {now}. {START_ANEW}"
        name = next(name for name in self.inputs if self.inputs[name] != recorded.inputs[name])
        return (
            f"input topic {name} was deleted and made again, so the offsets and sources in "
            f"{self.changelog} mean other records. {START_ANEW}"
        )


def is_our_metadata(metadata: str | None) -> bool:
    return (metadata or "").startswith("firstcopy ")


def _sharding(topics: Topics, settings: ServiceSettings) -> str:
    scope = f"--scope {settings.scope}"
    if settings.partitioned_by_scope:
        return f"{scope} --partitioned-by-scope on {topics.inputs[0].partitions} partitions"
    return (
        scope if outside_value(settings.scope or "") else f"{scope} in --format {settings.format}"
    )


def _kind(table: bool) -> str:
    return "compacted" if table else "uncompacted"
