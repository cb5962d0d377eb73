"""What we need to know about a topic, and how to ask for one."""

from dataclasses import dataclass, field

NO_LIMIT = 2**63 - 1
LARGEST_RECORD = 64 * 2**20  # brokers and clients refuse a request of 100 MB, whatever the topic

MAX_BYTES = "max.message.bytes"
TIMESTAMP_LIMITS = ("message.timestamp.before.max.ms", "message.timestamp.after.max.ms")
OLD_TIMESTAMP_LIMIT = "message.timestamp.difference.max.ms"  # before Kafka 3.6, for both
SETTINGS = (
    "cleanup.policy",
    "compression.type",
    "delete.retention.ms",
    "message.timestamp.type",
    "min.insync.replicas",
    "retention.bytes",
    "retention.ms",
    MAX_BYTES,
    OLD_TIMESTAMP_LIMIT,
    *TIMESTAMP_LIMITS,
)


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    config: dict[str, str] = field(default_factory=dict)
    replicas: int = field(default=1, compare=False)  # it swells during a reassignment
    id: str = ""

    @property
    def compacted(self) -> bool:
        return "compact" in self.config.get("cleanup.policy", "delete")

    @property
    def retention(self) -> int | None:
        """Milliseconds for which a record is kept, counted from its timestamp; None for ever."""
        kept = int(self.config.get("retention.ms", -1))
        deletes = "delete" in self.config.get("cleanup.policy", "delete")
        return kept if deletes and kept >= 0 else None

    @property
    def keeps_everything(self) -> bool:
        unbounded = int(self.config.get("retention.bytes", -1)) < 0
        return unbounded and self.retention is None and not self.compacted

    @property
    def max_bytes(self) -> int:
        limit = min(int(self.config.get(MAX_BYTES, 1_000_000)), LARGEST_RECORD)
        if self.config.get("compression.type", "producer") in ("producer", "uncompressed"):
            return limit
        return limit - limit // 1000 - 64  # the broker compresses, and random bytes grow by that

    @property
    def stamps_records(self) -> bool:
        """Whether the broker replaces a record's timestamp with the time of its arrival."""
        return self.config.get("message.timestamp.type") == "LogAppendTime"

    @property
    def timestamp_limits(self) -> tuple[int, int]:
        """Milliseconds by which a timestamp may lie before and after the present."""
        if self.stamps_records:
            return NO_LIMIT, NO_LIMIT
        either = int(self.config.get(OLD_TIMESTAMP_LIMIT, NO_LIMIT))
        before, after = (int(self.config.get(name, NO_LIMIT)) for name in TIMESTAMP_LIMITS)
        return min(before, either), min(after, either)

    def create_command(self, servers: str) -> str:
        config = "".join(f" --config {name}={value}" for name, value in self.config.items())
        return (
            f"kafka-topics.sh --bootstrap-server {servers} --create --topic {self.name} "
            f"--partitions {self.partitions} --replication-factor {self.replicas}{config}"
        )


def partitions_of(*topics: Topic) -> list[str]:
    return [f"{topic.name}:{number}" for topic in topics for number in range(topic.partitions)]
