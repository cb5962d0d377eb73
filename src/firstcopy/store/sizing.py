"""How `--memory` is shared out, and what a stream of a given size needs."""

from dataclasses import dataclass

from firstcopy.settings.engine import LEAST_MEMORY
from firstcopy.signing.bands import Banding

MIB = 2**20
FIXED_BYTES = 480 * MIB  # the interpreter, the kernels, batches in flight and Kafka's queues
LEAST_SHARED_BYTES = 64 * MIB
FILTER_SHARE = 0.5
RECENT_SHARE, LENT_SHARE = 0.2, 0.25  # the second is the filters', until they need it
MOST_RECENT = 2**24  # more would only lengthen the pauses in which they are read back

POSTING_BYTES = 12
RECENT_POSTING_BYTES = 32  # its node and slot, and its copy while a run is written
FILTER_BYTES = 1.5  # a posting
ENTRY_OVERHEAD = 40  # its key, and RocksDB's own


@dataclass(frozen=True)
class Budget:
    filter_bytes: int
    recent_postings: int  # while there are no filters
    write_buffer_bytes: int
    cache_bytes: int
    batch_bytes: int  # of values; all that is made of those in flight takes some fifty times that
    read_bytes: int  # of entries in hand at once; unpacked, they take some eight times that

    @classmethod
    def of(cls, memory: int) -> "Budget":
        shared = max(memory - FIXED_BYTES, LEAST_SHARED_BYTES)
        return cls(
            filter_bytes=int(shared * FILTER_SHARE),
            recent_postings=int(shared * (RECENT_SHARE + LENT_SHARE)) // RECENT_POSTING_BYTES,
            write_buffer_bytes=min(shared // 32, 256 * MIB),
            cache_bytes=shared // 12,
            batch_bytes=min(MIB + shared // 160, 4 * MIB),
            read_bytes=min(3 * MIB + shared // 64, 16 * MIB),
        )

    def recent_capacity(self, filled: int) -> int:
        """How many postings stay in memory, while the filters take so many bytes."""
        full = 1 if filled >= self.filter_bytes else filled / self.filter_bytes
        repaid = full * LENT_SHARE / (RECENT_SHARE + LENT_SHARE)
        return min(round(self.recent_postings * (1 - repaid)), MOST_RECENT)


@dataclass(frozen=True)
class Needs:
    disk_bytes: int  # of one replica, without room to spare
    changelog_bytes: int  # before Kafka's replication
    memory_bytes: int  # the least `--memory` that runs at full speed


def estimate(originals: int, entry_bytes: float, threshold: float, anchors: float = 0) -> Needs:
    """What it takes to remember so many kept events, with so many anchors each."""
    postings = originals * (Banding.for_threshold(threshold).bands + 2 + anchors)
    entries = originals * (ENTRY_OVERHEAD + entry_bytes)
    return Needs(
        disk_bytes=int(entries + postings * (POSTING_BYTES + FILTER_BYTES)),
        changelog_bytes=int(entries),
        memory_bytes=max(FIXED_BYTES + int(postings * FILTER_BYTES / FILTER_SHARE), LEAST_MEMORY),
    )
