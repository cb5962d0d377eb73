"""The one place where Kafka clients are configured."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.kafka.batch_sizer import Throttle
from firstcopy.kafka.errors import UnreachableError
from firstcopy.kafka.security import AccessError, Security
from firstcopy.settings.service import ServiceSettings

logger = logging.getLogger(__name__)

Config = dict[str, Any]
Client = TypeVar("Client")

MIB = 2**20
DEADLINE = 10.0  # seconds that any one call to Kafka may take
ENVIRONMENT_PREFIX = "FIRSTCOPY_X_"  # FIRSTCOPY_X_SASL_PASSWORD sets sasl.password
NO_ANSWER = (
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._WAIT_COORD,
)

# Settings that a guarantee rests on: the values that do no harm, and what the others would break.
RESERVED: dict[str, tuple[tuple[str, ...], str]] = {
    "acks": (("all", "-1"), "a record must be replicated before it is committed"),
    "request.required.acks": (("all", "-1"), "a record must be replicated before it is committed"),
    "enable.idempotence": (("true",), "a retry must not write a record twice"),
    "transactional.id": ((), "it follows from --group, so that a new owner fences the last"),
    "isolation.level": (("read_committed",), "aborted records must not be read"),
    "enable.auto.commit": (("false",), "offsets are committed with the outputs"),
    "auto.commit.enable": (("false",), "offsets are committed with the outputs"),
    "auto.offset.reset": (("earliest",), "input must not be skipped in silence"),
    "allow.auto.create.topics": (("false",), "the broker's defaults would not suit the topics"),
    "group.id": ((), "it is set with --group"),
    "group.instance.id": ((), "a static member would delay every handover"),
    "group.protocol": (("classic",), "replicas must agree on how the owner is elected"),
    "partition.assignment.strategy": (
        ("cooperative-sticky",),
        "a newcomer must not unseat the owner",
    ),
    "partitioner": (("murmur2_random",), "a key must keep to one output partition"),
    "message.max.bytes": ((), "it follows from the topics' own limits"),
    "batch.size": ((), "it follows from the topics' own limits"),
    "queue.buffering.max.messages": ((), "a whole batch must fit, and --memory bounds it"),
    "queue.buffering.max.kbytes": ((), "a whole batch must fit, and --memory bounds it"),
    "delivery.report.only.error": (("false",), "the owner must learn where its delta was written"),
    "enable.partition.eof": (("false",), "the end of a partition is found by its watermark"),
}

DEFAULTS: Config = {
    "client.id": "firstcopy",
    "socket.keepalive.enable": True,
    "reconnect.backoff.max.ms": 1000,
    # The first request of a transaction is often told to retry while the last one is settled.
    "retry.backoff.ms": 10,
    "topic.metadata.refresh.fast.interval.ms": 100,
}
CONSUMER_DEFAULTS: Config = {
    "session.timeout.ms": 6000,
    "heartbeat.interval.ms": 500,
    # Other requests to a broker queue behind a waiting fetch.
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "fetch.error.backoff.ms": 100,
}
CONSUMER_PINNED: Config = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "auto.offset.reset": "error",
    "group.protocol": "classic",
    "partition.assignment.strategy": "cooperative-sticky",
}
PRODUCER_DEFAULTS: Config = {
    "linger.ms": 10,
    "transaction.timeout.ms": 30_000,
    # No size limit is at risk: librdkafka sends a batch as it is if that is smaller.
    "compression.type": "lz4",
}
PRODUCER_PINNED: Config = {"enable.idempotence": True, "partitioner": "murmur2_random"}

INFLATION = 256  # a fetch that grows so many times when it is decompressed fills the queue


class Clients:
    """Makes clients from the user's settings, and puts their errors into words."""

    def __init__(self, settings: ServiceSettings) -> None:
        options = user_options(settings)
        self.servers = options["bootstrap.servers"]
        self.debugging = "debug" in options
        self.answered = False  # the cluster has described topics to this process
        self.throttle = Throttle()
        self._security = Security(options, settings.shard_group)
        self._group = settings.shard_group
        self._queue = min(max(settings.memory // 64, MIB), 64 * MIB)
        self._errors: dict[int, tuple[float, KafkaError]] = {}  # the last of each kind
        self._ours: Config = {
            "error_cb": self.on_error,
            "throttle_cb": self.throttle.on_throttle,
            "allow.auto.create.topics": False,
        }
        # Errors reach us through the callback; librdkafka's own log would only repeat them.
        self._ours |= {"logger": self} | ({} if self.debugging else {"log_level": 0})
        self._log_level = logging.INFO if self.debugging else logging.DEBUG

    def consumer_config(self) -> Config:
        """For a `read_committed` consumer in the shard's group that commits nothing by itself."""
        sizes = {
            "queued.max.messages.kbytes": self._queue // 1024,
            "fetch.max.bytes": max(self._queue // 2, MIB),
            "max.partition.fetch.bytes": max(self._queue // 8, MIB),
        }
        return self._config(CONSUMER_DEFAULTS | sizes, CONSUMER_PINNED | {"group.id": self._group})

    def consumer(self, pinned: Config | None = None) -> Consumer:
        return self._built(Consumer, self.consumer_config() | (pinned or {}))

    def member(self) -> Consumer:
        """A consumer for the election, which is polled all the time."""
        config = self.consumer_config()
        # It also bounds a rebalance, and the wait for the coordinator's answer to a join.
        brief = {"max.poll.interval.ms": max(int(config["session.timeout.ms"]), 10_000)}
        return self._built(Consumer, brief | config)

    def producer(self, pinned: Config | None = None) -> Producer:
        config = self._config(PRODUCER_DEFAULTS, PRODUCER_PINNED | (pinned or {}))
        return self._built(Producer, config)

    def admin(self) -> AdminClient:
        return self._built(AdminClient, self._config({}, {}))

    @contextmanager
    def needing(self, permission: str) -> Iterator[None]:
        """Turn a KafkaException that an ACL or other credentials would mend into AccessError."""
        try:
            yield
        except KafkaException as error:
            if refusal := self._refusal(error, permission):
                raise refusal from None
            raise

    def explain(self, error: KafkaException, needs: str = "") -> FirstcopyError:
        if refusal := self._refusal(error, needs):
            return refusal
        cause = error.args[0]
        if cause.code() in NO_ANSWER and (recent := self._recent_errors()):
            # "All brokers are down" says least, but a listener that hangs up gives nothing else.
            clearest = min(recent, key=lambda e: e.code() == KafkaError._ALL_BROKERS_DOWN)
            detail = self._security.redact(clearest.str())
            return UnreachableError(
                f"cannot reach Kafka at {self.servers} ({detail}). {self._security.protocol_hint}"
            )
        detail = self._security.redact(cause.str()).rstrip(".")
        return UnreachableError(f"Kafka at {self.servers}: {detail}.")

    def on_error(self, error: KafkaError) -> None:
        """Only records the error: raising would hide the result of a commit."""
        self._errors[error.code()] = time.monotonic(), error

    def log(self, level: int, form: str, *parts: object) -> None:
        """Called by a client in place of a logger's method."""
        logger.log(self._log_level, "%s", self._security.redact(form % parts))

    def _recent_errors(self) -> list[KafkaError]:
        since = time.monotonic() - 3 * DEADLINE  # a client repeats an error only this often
        return [error for at, error in list(self._errors.values()) if at > since]

    def _refusal(self, error: KafkaException, needs: str) -> AccessError | None:
        # After a failed login a call merely times out. The cause went to the error callback.
        cause = error.args[0]
        suspects = [cause, *(self._recent_errors() if cause.code() in NO_ANSWER else ())]
        return next(filter(None, (self._security.refusal(e, needs) for e in suspects)), None)

    def _config(self, defaults: Config, pinned: Config) -> Config:
        return DEFAULTS | defaults | self._security.config | self._ours | pinned

    def _built(self, kind: Callable[[Config], Client], config: Config) -> Client:
        try:
            return kind(config)
        except KafkaException as error:
            raise self._security.invalid(error.args[0]) from None


def user_options(settings: ServiceSettings) -> dict[str, str]:
    """The user's librdkafka settings: -X over the environment, over --kafka-config."""
    options = {
        **dict(_from_file(settings.kafka_config) if settings.kafka_config else ()),
        **dict(_from_environment()),
        **settings.kafka_option,
    }
    if settings.bootstrap_servers:
        options["bootstrap.servers"] = ",".join(settings.bootstrap_servers)
    if not options.get("bootstrap.servers"):
        raise SettingsError("no Kafka broker is named. Set --bootstrap-servers HOST:PORT.")
    return dict(_without_reserved(options.items()))


def _from_file(path: Path) -> Iterator[tuple[str, str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise SettingsError(f"cannot read --kafka-config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"--kafka-config {path} is not UTF-8. Save it as UTF-8.") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith(("#", "!")):
            yield _pair(line, f"{path}, line {number}")


def _from_environment() -> Iterator[tuple[str, str]]:
    for name, value in os.environ.items():
        if name.startswith(ENVIRONMENT_PREFIX):
            key = name.removeprefix(ENVIRONMENT_PREFIX).lower().replace("_", ".")
            yield key, value.rstrip("\r\n")  # a Secret made from a file ends in a newline


def _pair(typed: str, where: str) -> tuple[str, str]:
    key, equals, value = typed.partition("=")
    if not equals or len(key.split()) != 1:
        # What was typed is left out: it may be a password.
        raise SettingsError(f"{where}: expected KEY=VALUE, such as security.protocol=SSL.")
    return key.strip(), value.strip()


def _without_reserved(options: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for key, value in options:
        # librdkafka takes a topic's settings with and without this prefix.
        reserved = RESERVED.get(key.removeprefix("topic."))
        if reserved is None:
            yield key, value
        elif value.lower() not in reserved[0]:
            raise SettingsError(f"Kafka setting {key} is refused: {reserved[1]}. Remove it.")


def small_fetches(config: Mapping[str, Any]) -> dict[str, Any]:
    """Settings to put over a consumer's. A record or batch that is larger still comes, by itself.

    The client limits a fetch in compressed bytes, and decompresses all of it at once. Copies of
    one text shrink several hundredfold, and nothing tells of them before they arrive.
    """
    size = max(int(config["queued.max.messages.kbytes"]) * 1024 // INFLATION, 32 * 1024)
    sizes = dict.fromkeys(("fetch.max.bytes", "max.partition.fetch.bytes"), size)
    # The user's settings are text, and stand. The client wants no fetch below `message.max.bytes`.
    ours = {name: size for name, size in sizes.items() if not isinstance(config[name], str)}
    return ours | {"message.max.bytes": 1000}


@contextmanager
def connected(settings: ServiceSettings) -> Iterator[Clients]:
    """Within it, what goes wrong with Kafka is raised in words."""
    clients = Clients(settings)
    try:
        yield clients
    except KafkaException as error:
        raise clients.explain(error) from None


def send(producer: Producer, records: Iterable[tuple[str, bytes]]) -> None:
    """Each value to partition 0 of its topic. Raises KafkaException unless all are delivered."""
    results: list[KafkaError | None] = []
    for topic, value in records:
        producer.produce(topic, value, None, 0, lambda error, _: results.append(error))
    if producer.flush(3 * DEADLINE):
        results.append(KafkaError(KafkaError._TIMED_OUT, "the records were not delivered"))
    if error := next(filter(None, results), None):
        raise KafkaException(error)
