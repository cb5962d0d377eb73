"""The changes between two events, in their own words, for people to read."""

from typing import NamedTuple

import numpy as np

from firstcopy.events.model import Event
from firstcopy.kernels.compiling import Int64s, kernel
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
        self._shingler, self._settings = Shingler(settings), settings

    def between(self, original: Event, event: Event) -> list[Change]:
        """Those that are not harmless. The ones that the settings allow come last."""
        return self.compare(original, event).changes

    def compare(self, original: Event, event: Event) -> Comparison:
        pair = event, original
        titles, texts = [one.title for one in pair], [one.text for one in pair]
        links, scopes = [one.links for one in pair], [event.scope] * 2
        signed = self._shingler.shingle(titles, texts, links, scopes)
        if not np.diff(signed.texts.shingle_bounds).all():
            return Comparison(0.0, [], frozenset(), False)
        either = len(np.unique(signed.texts.shingles))
        known = lexicon(signed.scheme.version)
        lengths, ends = signed.title_lengths, signed.ends[: signed.texts.token_bounds[1]]
        spelling = Spelling(signed.folded.characters, ends, known.affixes)
        table = _all_changes(signed.texts, lengths, spelling, known.table, SALT).tolist()
        new_links, old_links = np.split(signed.texts.links, signed.texts.link_bounds[1:2])
        rows = [(name, span) for *span, code in table if (name := kinds.DIFFERENCE_OF[code])]
        allowed = self._settings.of_scope(event.scope).allowed
        rows.sort(key=lambda row: row[0] in allowed)
        after, before = (
            Quoter(signed, index, [one.title, one.text], self._shingler.patterns(scopes)[index])
            for index, one in enumerate(pair)
        )
        changes = [
            Change(
                name, before.addresses(new_links.tobytes()), after.addresses(old_links.tobytes())
            )
            if name in LINK_KINDS
            else Change(name, before.words(j0, j1), after.words(i0, i1))
            for name, (i0, i1, j0, j1) in rows[:MOST_CHANGES]
        ]
        found = frozenset(name for name, _ in rows)
        similarity = (len(signed.texts.shingles) - either) / either
        return Comparison(similarity, list(dict.fromkeys(changes)), found, len(rows) < len(table))


@kernel
def _all_changes(
    texts: Texts, title_lengths: Int64s, spelling: Spelling, lexicon: Int64s, salt: int
) -> Int64s:
    """Of the first text against the second."""
    ours, theirs = Text(*text_at(texts, texts, 0)), Text(*text_at(texts, texts, 1))
    new = Text(annotated(ours.tokens, title_lengths[0], lexicon), ours.links, ours.operators)
    old = Text(annotated(theirs.tokens, title_lengths[1], lexicon), theirs.links, theirs.operators)
    return compare(new, old, spelling, EVERY_DIFFERENCE | BOILERPLATE_ONLY, False, salt)
