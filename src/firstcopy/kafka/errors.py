"""What can go wrong on the Kafka side, beyond a KafkaException."""

from confluent_kafka import KafkaError, KafkaException

from firstcopy.errors import FirstcopyError
from firstcopy.terminal import printable


class RefusalError(FirstcopyError):
    """Going on would lose events, publish them twice or miss copies."""


class PolicyError(RefusalError):
    """The cluster does not allow a topic's settings."""


class IncompleteChangelogError(RefusalError):
    def __init__(self, changelog: str) -> None:
        super().__init__(
            f"topic {changelog} lacks records that are still within the window, so copies would "
            "pass as new. Stop all replicas, delete the topic, and reset the group's offsets: "
            "--to-earliest to publish everything again, or --to-current to go on with an empty "
            "index."
        )


class HalfSeededError(RefusalError):
    def __init__(self, archive: str, changelog: str) -> None:
        super().__init__(
            f"the seeding of {printable(archive)} was interrupted, so copies of the rest would "
            f"pass as new. Run `firstcopy seed` again, or delete topic {changelog} to start "
            "without it."
        )


class UnreachableError(FirstcopyError):
    """Kafka does not answer."""


class StaleStateError(Exception):
    """The local state is no longer a view of the changelog, and must be rebuilt from it."""


def timed_out(what: str) -> KafkaException:
    return KafkaException(KafkaError(KafkaError._TIMED_OUT, what))


def is_fenced(error: KafkaException) -> bool:
    return error.args[0].code() in (
        KafkaError._FENCED,
        KafkaError.PRODUCER_FENCED,
        KafkaError.INVALID_PRODUCER_EPOCH,
    )
