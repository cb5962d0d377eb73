"""Text as matching reads it, so that a page neither marks nor misses what is only spelling."""

import re

from firstcopy.events.markup import without_entities
from firstcopy.kernels.strings import Strings
from firstcopy.signing.alphabet import CODE_POINT, shared_alphabet
from firstcopy.signing.folding import fold
from firstcopy.signing.hyphens import join_hyphenated
from firstcopy.signing.scheme import VERSION

_HYPHEN_AT_LINE_END = re.compile(r"-[^\S\n]*\n")


def folded(text: str) -> str:
    """In NFKC and lower case, without entities, invisible characters or optional vowels.

    A word that was hyphenated at the end of a line is joined again.
    """
    if "&" in text:
        text = without_entities(text)
    if text.isascii() and not _HYPHEN_AT_LINE_END.search(text):
        return text.lower()
    characters, bounds = fold(Strings.of([""]), Strings.of([text]), shared_alphabet(VERSION))
    join_hyphenated(characters, bounds)
    return (characters & CODE_POINT).astype("<u4").tobytes().decode("utf-32-le", "replace").strip()
