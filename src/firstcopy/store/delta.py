"""The change that one batch makes to the store, in the form that the changelog carries."""

import msgspec
from msgspec import Struct, msgpack

from firstcopy.errors import StateMismatchError
from firstcopy.kernels.compiling import Uint64s
from firstcopy.store.expiry import Clock, Sample

FORMAT_VERSION = 1


class Versioned(Struct):
    """The start of everything stored, which any release can read."""

    version: int


def require_format(stored: bytes, holder: str) -> None:
    version = msgpack.decode(stored, type=Versioned).version
    if version != FORMAT_VERSION:
        raise StateMismatchError(
            f"{holder} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Run the release that wrote it, or a later one."
        )


def require_scheme(stored: str, ours: str, holder: str) -> None:
    if stored != ours:
        raise StateMismatchError(
            f"{holder} was signed with scheme {stored}, and these settings give {ours}. "
            f"Go back to --shingle {stored.partition('/')[0]}, or start afresh with a new "
            "--state-dir and, on Kafka, a new --group."
        )


class Delta(Versioned, gc=False):
    """Every judged event takes the next number, and an entry goes by its event's number."""

    scheme: str
    first: int
    end: int
    numbers: list[int]
    entries: list[bytes]
    forgotten: list[int]
    clock: Clock | None  # when it has ticked
    samples: list[Sample]  # since the tick, or else since the last delta
    # The entries' keys follow from their shingles. The owner has them at hand and sends none.
    keys: Uint64s | None = None

    def encode(self) -> bytes:
        return msgpack.encode(msgspec.structs.replace(self, keys=None))

    @staticmethod
    def decode(encoded: bytes) -> "Delta":
        require_format(encoded, "The changelog")
        return msgpack.decode(encoded, type=Delta)
