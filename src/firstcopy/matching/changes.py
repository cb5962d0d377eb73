"""The changes between two events, in their own words, for people to read."""

from typing import NamedTuple

import numpy as np

from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Int64s, Uint32s, kernel
from firstcopy.kernels.sets import SALT
from firstcopy.matching.pool import text_at
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.comparison import BOILERPLATE_ONLY, EVERY_DIFFERENCE, Text, compare
from firstcopy.matching.rules.lexicon import annotated, lexicon
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.settings.differences import Difference
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.quoting import Quoter
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.signed import Texts

MOST_CHANGES = 100
LINK_KINDS = ("link", "caption")


class Change(NamedTuple):
    kind: Difference
    before: str  # in the original; empty if the event only adds
    after: str


class Comparison(NamedTuple):
    similarity: float
    changes: list[Change]
    kinds: frozenset[Difference]  # of all the changes, of which a long text may have more
    boilerplate: bool  # whether they share nothing else


class ChangeFinder:
    """Needs no index, and is safe from any thread."""

    def __init__(self, settings: EngineSettings) -> None:
        self._shingler, self._allowed = Shingler(settings), settings.allowed

    def between(self, original: Event, event: Event) -> list[Change]:
        """Those that are not harmless. The ones that the settings allow come last."""
        return self.compare(original, event).changes

    def compare(self, original: Event, event: Event) -> Comparison:
        pair = event, original
        signed = self._shingler.shingle(
            [one.title for one in pair], [one.text for one in pair], [one.links for one in pair]
        )
        if not np.diff(signed.texts.shingle_bounds).all():
            return Comparison(0.0, [], frozenset(), False)
        either = len(np.unique(signed.texts.shingles))
        known = lexicon(signed.scheme.version)
        new, old = (
            Text(*_annotated(signed.texts, place, signed.title_lengths[place], known.table))
            for place in range(2)
        )
        spelling = Spelling(signed.folded.characters, signed.ends[: len(new.tokens)], known.affixes)
        table = compare(
            new, old, spelling, EVERY_DIFFERENCE | BOILERPLATE_ONLY, False, SALT
        ).tolist()
        rows = [(name, span) for *span, code in table if (name := kinds.DIFFERENCE_OF[code])]
        rows.sort(key=lambda row: row[0] in self._allowed)
        after, before = (
            Quoter(signed, place, [one.title, one.text], self._shingler.patterns)
            for place, one in enumerate(pair)
        )
        changes = [
            Change(
                name, before.addresses(new.links.tobytes()), after.addresses(old.links.tobytes())
            )
            if name in LINK_KINDS
            else Change(name, before.words(j0, j1), after.words(i0, i1))
            for name, (i0, i1, j0, j1) in rows[:MOST_CHANGES]
        ]
        found = frozenset(name for name, _ in rows)
        similarity = (len(signed.texts.shingles) - either) / either
        return Comparison(similarity, list(dict.fromkeys(changes)), found, len(rows) < len(table))


@kernel
def _annotated(
    texts: Texts, place: int, title_length: int, table: Int64s
) -> tuple[Int64s, Uint32s, Uint32s]:
    tokens, links, operators = text_at(texts, texts, place)
    return annotated(tokens, title_length, table), links, operators
