"""Leaves the passages and patterns that the user named out of the comparison."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import regex

from firstcopy.events.markup import without_markup
from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.strings import Strings
from firstcopy.signing.alphabet import NEWLINE, token_start
from firstcopy.signing.signed import Folded
from firstcopy.signing.tokens import Tokens, tokenise


class Patterns:
    """Regular expressions, matched against each title and text as it was written."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [regex.compile(pattern, regex.MULTILINE) for pattern in patterns]

    def removed_from(self, text: str) -> str:
        for pattern in self._patterns:
            whole = text.replace("\r\n", "\n")  # or $ would miss the end of a line
            rest = pattern.sub(lambda match: " " if match[0] else "", whole)
            text = text if rest == whole else rest
        return text


def without_matches(
    texts: Strings[str], patterns: Sequence[Patterns], trimmed: Bools
) -> Strings[str]:
    """Each text has its own patterns. Also marks the events that lost something."""
    rests = enumerate(zip(map(Patterns.removed_from, patterns, texts), texts, strict=True))
    edited = {event: rest for event, (rest, text) in rests if rest is not text}
    trimmed[list(edited)] = True
    return texts.with_items(edited)


class Passages:
    """Plain text, matched by its tokens, so that spacing, case and punctuation do not matter."""

    def __init__(self, passages: Sequence[str], fold: Callable[[list[str]], Folded]) -> None:
        readings = [reading for passage in passages for reading in _readings(passage)]
        tokens, _ = tokenise(fold(readings), np.ones(len(readings), np.bool_))
        self._hashes = tokens.hashes
        self._bounds = np.unique(tokens.bounds)  # a passage without tokens is ignored already

    def blank(self, folded: Folded, tokens: Tokens, events: Int64s, trimmed: Bools) -> bool:
        """Overwrite each occurrence in these events with white space, and mark them, if any."""
        return len(self._bounds) > 1 and _blank_all(
            self._hashes, self._bounds, folded.characters, tokens, events, trimmed
        )


def _readings(passage: str) -> set[str]:
    """A passage may have been copied from the page, from its HTML, or from the raw JSON."""
    readings = {passage}
    with suppress(ValueError):
        readings.add(json.loads(f'"{passage}"'))
    return readings | {without_markup(reading, forced=False) for reading in readings}


@kernel
def _blank_all(
    passages: Uint64s,
    passage_bounds: Int64s,
    characters: Uint32s,
    tokens: Tokens,
    events: Int64s,
    trimmed: Bools,
) -> bool:
    found = False
    for position in range(2 * len(events)):
        part = 2 * events[position // 2] + position % 2  # its title, and then its text
        last = tokens.bounds[part + 1]
        for number in range(len(passage_bounds) - 1):
            passage = passages[passage_bounds[number] : passage_bounds[number + 1]]
            for first in range(tokens.bounds[part], last - len(passage) + 1):
                matched = 0
                while matched < len(passage) and tokens.hashes[first + matched] == passage[matched]:
                    matched += 1
                if matched == len(passage):
                    start = token_start(characters, tokens.ends[first])
                    for at in range(start, tokens.ends[first + matched - 1] + 1):
                        characters[at] = NEWLINE
                    found = trimmed[part // 2] = True
    return found
