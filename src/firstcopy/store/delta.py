"""The change that one batch makes to the store, in the form that the changelog carries."""

import msgspec
from msgspec import Struct, msgpack

from firstcopy.errors import StateMismatchError
from firstcopy.kernels.compiling import Uint32s
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.store.expiry import Clock, Sample

FORMAT_VERSION = 2


class Versioned(Struct):
    """The start of everything stored, which any release can read."""

    version: int


def require_format(stored: bytes, holder: str) -> None:
    version = msgpack.decode(stored, type=Versioned).version
    if not 1 <= version <= FORMAT_VERSION:
        raise StateMismatchError(
            f"{holder} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Run the release that wrote it, or a later one."
        )


def require_scheme(stored: str, ours: Scheme, holder: str, *, any_version: bool) -> Scheme:
    scheme = ours if stored == ours.fingerprint else Scheme.parse(stored)
    if scheme != ours and not (
        any_version and str(scheme) == str(ours) and scheme.version <= VERSION
    ):
        raise StateMismatchError(
            f"{holder} was signed with scheme {stored}, and these settings give "
            f"{ours.fingerprint}. Go back to --shingle {scheme}, or start afresh with a new "
            "--state-dir and, on Kafka, a new --group."
        )
    return scheme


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
    # They follow from the entries. The owner has them at hand and sends none.
    postings: Uint32s | None = None
    purge: bool = False  # all that has been forgotten must now leave the disk

    def encode(self) -> bytes:
        return msgpack.encode(msgspec.structs.replace(self, postings=None))

    @staticmethod
    def decode(encoded: bytes) -> "Delta":
        require_format(encoded, "The changelog")
        return msgpack.decode(encoded, type=Delta)
