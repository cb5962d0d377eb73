"""What signing makes of a batch. Each item's bounds say where in the batch's arrays it lies."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from firstcopy.kernels.compiling import Bytes, Int64s, Uint32s, Uint64s
from firstcopy.signing.scheme import Scheme

A_FILE = 1  # the low bit of a link's hash: it leads to a picture, a recording or a document


class Folded(NamedTuple):
    """Each event's title and text, end to end, each closed by a newline. See alphabet.py."""

    characters: Uint32s
    bounds: Int64s


class Texts(NamedTuple):
    """All that is compared. Event i has the items from `bounds[i]` up to `bounds[i + 1]`."""

    shingles: Uint32s  # distinct, in order of first appearance; none if it has no text
    shingle_bounds: Int64s
    tokens: Int64s  # see traits.py
    token_bounds: Int64s
    links: Uint32s  # see links.py
    link_bounds: Int64s
    operators: Uint32s  # see operators.py
    operator_bounds: Int64s

    def part(self, start: int, end: int) -> "Texts":
        own = slice(start, end + 1)
        return Texts(
            self.shingles, self.shingle_bounds[own], self.tokens, self.token_bounds[own],
            self.links, self.link_bounds[own], self.operators, self.operator_bounds[own],
        )  # fmt: skip


class Units(NamedTuple):
    """What the shingles were made of: tokens, or under char:N their characters."""

    shingles: Uint32s  # the one that starts at each, or 0
    widths: Bytes
    ends: Uint32s
    bounds: Int64s  # of each event's
    shingle_width: int


class Addresses(NamedTuple):
    """The links as they were written."""

    written: list[str]
    events: Int64s


@dataclass(frozen=True)
class Shingled:
    texts: Texts
    title_lengths: Int64s  # in tokens
    digests: Uint64s  # 128-bit hash of each event's tokens, in two halves
    figures: Uint64s  # 63-bit hash of each event's numbers
    addresses: Addresses
    folded: Folded
    ends: Uint32s  # where each token's last character is
    hashes: Uint64s  # of each token. What is stored of one has too few bits to be sure by
    units: Units
    scheme: Scheme

    def part(self, start: int, end: int) -> Self:
        return replace(
            self,
            texts=self.texts.part(start, end),
            title_lengths=self.title_lengths[start:end],
            digests=self.digests[start:end],
            figures=self.figures[start:end],
            addresses=self.addresses._replace(events=self.addresses.events - start),
            folded=self.folded._replace(bounds=self.folded.bounds[2 * start : 2 * end + 1]),
            units=self.units._replace(bounds=self.units.bounds[start : end + 1]),
        )
