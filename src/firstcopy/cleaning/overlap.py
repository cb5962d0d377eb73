"""`--overlap`: the events that share a run of words with a reference, and where they have it."""

from array import array

import numpy as np
import regex

from firstcopy.cleaning import runs
from firstcopy.cleaning.runs import BYTES_A_WORD, MOST_WORDS, Index, Words
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import picked
from firstcopy.kernels.compiling import Int64s, Uint32s, kernel
from firstcopy.kernels.strings import Strings
from firstcopy.matching.batch import Batch
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.signing.alphabet import shared_alphabet, token_start
from firstcopy.signing.folding import fold
from firstcopy.signing.ignore import Patterns
from firstcopy.signing.quoting import LONGEST_QUOTATION
from firstcopy.signing.scheme import VERSION, WORD_WIDTH
from firstcopy.signing.shingler import Shingler
from firstcopy.store.sizing import FIXED_BYTES, LEAST_SHARED_BYTES, MIB

MEMORY_SHARE = 0.625  # of what is not fixed
BYTES_A_REFERENCE = 200  # for its id and its source
# ASCII folds to as many characters. Anything else may change in length, but only within a letter.
_PIECES = regex.compile(r"[\x00-\x7f]+(?![^\x00-\x7f])|\X")


class Overlap:
    """Call `add` for each batch of the reference, then `complete`, and only then the rest."""

    def __init__(self, settings: CleaningSettings) -> None:
        self._width = WORD_WIDTH * (settings.overlap or 0)
        self._room = max(settings.memory - FIXED_BYTES, LEAST_SHARED_BYTES) * MEMORY_SHARE
        self._patterns = Shingler(settings).patterns
        # These grow in place, where joining numpy's arrays would need the memory twice.
        self._runs, self._words, self._scopes = array("Q"), array("I"), array("Q")
        self._bounds, self._times = array("q", [0]), array("q")
        self._ids: list[str | None] = []
        self._origins: list[str | None] = []
        self._sources: list[str] = []
        self._word_count = self._size = 0
        self._index: Index
        self.too_short = 0  # references that have a text, but no run

    def add(self, batch: Batch) -> None:
        words, first = _words_of(batch), self._word_count
        self._word_count += int(words.bounds[-1] - words.bounds[0])
        self._size += BYTES_A_WORD * (self._word_count - first)
        self._size += BYTES_A_REFERENCE * len(words.scopes)
        if self._size > self._room or self._word_count > MOST_WORDS:
            return  # the rest is only counted, to tell how much it needs
        own, hashes, short = runs.runs_of(words, self._width)
        self._runs.frombytes((own + np.uint64(first)).tobytes())
        self._words.frombytes(hashes.tobytes())
        self._scopes.frombytes(words.scopes.tobytes())
        self._bounds.frombytes((words.bounds[1:] - words.bounds[0] + first).tobytes())
        self._times.extend(batch.events.times)
        self._ids += batch.events.ids
        self._origins += batch.events.origins
        self._sources += batch.events.records.sources
        self.too_short += short - int(np.count_nonzero(~batch.has_text))

    def complete(self) -> None:
        """Raises FirstcopyError if the reference is too large."""
        held = f"--overlap holds the reference in memory, and it has {self._word_count:,} words."
        if self._word_count > MOST_WORDS:
            raise FirstcopyError(f"{held} Split it into parts of under {MOST_WORDS:,}.")
        if self._size > self._room:
            needed = int(self._size / MEMORY_SHARE + FIXED_BYTES) // MIB + 1
            raise FirstcopyError(f"{held} Set --memory {needed}MiB or more.")
        parts = self._runs, self._words, self._bounds, self._scopes
        self._index = runs.indexed(*(np.frombuffer(part, part.typecode) for part in parts))

    def search(self, batch: Batch) -> Int64s:
        """A table of passages: see runs.py. Safe from any thread."""
        return runs.search(self._index, _words_of(batch), self._width)

    def found(self) -> set[str]:
        """The sources of the references that share a run with any event so far."""
        return set(picked(self._sources, np.flatnonzero(self._index.found).tolist()))

    def verdicts(self, batch: Batch, passages: Int64s, wanted: Int64s) -> list[Verdict]:
        """For the wanted events, which have a passage."""
        references, starts, ends = passages[wanted].T
        bounds = self._index.bounds
        shares = (ends - starts) / (bounds[references + 1] - bounds[references])
        found = zip(
            references.tolist(), shares.tolist(), self._quoted(batch, wanted, starts, ends),
            strict=True,
        )  # fmt: skip
        return [
            Verdict("duplicate", "overlap", self._original(at, share, span), words=words)
            for at, share, (words, span) in found
        ]

    def _original(self, at: int, share: float, span: tuple[int, int]) -> Original:
        names = self._ids[at], self._sources[at]
        return Original(*names, self._times[at], share, span=span, origin=self._origins[at])

    def _quoted(
        self, batch: Batch, wanted: Int64s, starts: Int64s, ends: Int64s
    ) -> list[tuple[str, tuple[int, int]]]:
        """Each passage as it was written, and its place in the event's text."""
        signed, quoted = batch.shingled, []
        firsts, parts = signed.texts.token_bounds[wanted], signed.folded.bounds
        opening = _starts_of(signed.folded.characters, signed.ends[firsts + starts])
        folded = np.column_stack([opening, signed.ends[firsts + ends - 1] + 1])
        in_titles, in_texts = (
            (folded - parts[2 * wanted + part, None]).clip(0).tolist() for part in (0, 1)
        )
        patterns = self._patterns(picked(batch.events.scopes, wanted.tolist()))
        titles, texts = (
            map(Patterns.removed_from, patterns, Strings.of(column).take(wanted))
            for column in (batch.events.titles, batch.events.texts)
        )
        for title, text, in_title, in_text in zip(titles, texts, in_titles, in_texts, strict=True):
            start, end = _unfolded(text, *in_text)
            words = text[start:end]
            if title and not start:
                words = f"{title[slice(*_unfolded(title, *in_title))]} {words}".strip()
            quoted.append((words[:LONGEST_QUOTATION], (start, end)))
        return quoted


def _words_of(batch: Batch) -> Words:
    texts = batch.shingled.texts
    return Words(batch.shingled.hashes, texts.tokens, texts.token_bounds, batch.columns.salts())


def _unfolded(text: str, start: int, end: int) -> tuple[int, int]:
    """The characters that fold to those from `start` up to `end`."""
    if text.isascii() or not end:
        return start, end
    pieces = _PIECES.findall(text)
    folded = fold(Strings.of([""] * len(pieces)), Strings.of(pieces), shared_alphabet(VERSION))
    after = (np.diff(folded.bounds[::2]) - 2).cumsum()  # a title and a text each end in a newline
    written = np.cumsum([0, *map(len, pieces)])

    def place(at: int, is_end: bool) -> int:
        piece = int(after.searchsorted(at, "left" if is_end else "right"))
        if piece == len(pieces):
            return len(text)
        if pieces[piece].isascii():
            return int(written[piece + 1] - after[piece] + at)
        return int(written[piece + is_end])

    return place(start, False), place(end, True)


@kernel
def _starts_of(characters: Uint32s, ends: Uint32s) -> Int64s:
    starts = np.empty(len(ends), np.int64)
    for at in range(len(ends)):
        starts[at] = token_start(characters, ends[at])
    return starts
