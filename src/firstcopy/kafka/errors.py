"""What can go wrong on the Kafka side, beyond a KafkaException."""

from confluent_kafka import KafkaError, KafkaException

from firstcopy.errors import FirstcopyError


class RefusalError(FirstcopyError):
    """Going on would lose events, publish them twice or miss copies."""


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
