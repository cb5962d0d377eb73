"""What the full-text index holds of an event, and a search as a query on it.

Filters are words of the index too, in a column of their own. So any mix of words and filters is
one walk down the index, newest first, that stops when the page is full.
"""

import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from xxhash import xxh3_64_hexdigest

from firstcopy.lineage.diff import ENTITY, HYPHENATION
from firstcopy.web.pages.folding import folded
from firstcopy.web.review.index.origins import pair
from firstcopy.web.review.index.rows import Category, Row, StoredContent

Facet = tuple[str, str]  # such as ("kind", "near")

# The least similarity in each range, by its name.
RANGES = {"1": 1.0, "0.9-1": 0.9, "0.8-0.9": 0.8, "0.7-0.8": 0.7, "0-0.7": 0.0}
SHORTEST_PREFIX = 4  # a shorter one stands for too many words

# Korean has spaces, but joins its particles to the word before.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(rf"[{_UNSPACED}]+")
_ACCENTED = regex.compile(r"(?V1)[[\p{Latin}--\p{ASCII}]ё\u0300-\u036f]")
_TERM = regex.compile(r'"([^"]*)"|[“„«]([^“”»]*)[“”»]|([^\s"]+)')
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
# The stretches of a text that can each be folded alone.
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Cf}}]--[{_UNSPACED}]]+"
_WRITTEN_WORD = regex.compile(rf"(?V1){ENTITY}|{_LETTERS}(?:{HYPHENATION}{_LETTERS})*|(?!\s)\X")


class Phrase(NamedTuple):
    words: tuple[str, ...]
    is_prefix: bool  # its last word may go on

    def __str__(self) -> str:
        return f'"{" ".join(self.words)}"' + "*" * self.is_prefix

    def is_end_of(self, words: deque[str]) -> bool:
        *others, last = self.words
        if words[-1] != last and not (self.is_prefix and words[-1].startswith(last)):
            return False
        return list(words)[-len(self.words) : -1] == others


@dataclass(frozen=True)
class SearchQuery:
    category: Category | None = None
    words: str = ""
    scope: str | None = None
    kind: str | None = None
    similarity: str | None = None  # one of RANGES
    since: int | None = None  # epoch milliseconds
    until: int | None = None  # and this one is left out
    origin: str | None = None

    def query(self) -> str | None:
        """In the language of FTS5, or None if it has words that nothing can match."""
        asked = {"scope": self.scope, "kind": self.kind, "similarity": self.similarity}
        asked["origin"] = self.origin
        facets: list[Facet] = [("category", self.category)] if self.category else []
        facets += [(name, value) for name, value in asked.items() if value]
        phrases = _phrases(self.words)
        if self.words.strip() and not phrases:
            return None
        terms = [f"facets:{_token(facet)}" for facet in facets]
        return " AND ".join(terms + [f"words:{phrase}" for phrase in phrases])


def first_hit(typed: str, text: str) -> tuple[int, int] | None:
    """Where a text first has one of the terms, however it spells it."""
    if not (phrases := _phrases(typed)):
        return None
    longest = max(len(phrase.words) for phrase in phrases)
    words: deque[str] = deque(maxlen=longest)
    starts: deque[int] = deque(maxlen=longest)
    for word, start, end in _placed_words(text):
        words.append(word)
        starts.append(start)
        for phrase in phrases:
            if phrase.is_end_of(words):
                return starts[-len(phrase.words)], end
    return None


def _placed_words(text: str) -> Iterator[tuple[str, int, int]]:
    words_in = cache(_words)
    for written in _WRITTEN_WORD.finditer(text):
        for word in words_in(written[0]):
            yield word, written.start(), written.end()


def facets_of(row: Row) -> tuple[Facet, ...]:
    facets = [("category", row.listed_under), ("kind", "released" if row.released else row.kind)]
    if row.scope:
        facets.append(("scope", row.scope))
    facets.append(("origin", row.origin))
    if row.original_origin and row.is_held_back:
        facets.append(("copy", pair(row.origin, row.original_origin)))
    elif row.original_origin and row.kind == "preferred":
        facets.append(("replaced", pair(row.original_origin, row.origin)))
    if row.similarity is not None:
        similarity = row.similarity
        facets.append(("similarity", next(n for n, least in RANGES.items() if similarity >= least)))
        if (detail := row.difference or row.relation) and detail != row.kind:
            facets.append(("kind", detail))
    return tuple(facets)


def entry_of(row: Row, content: StoredContent) -> tuple[str, str]:
    """What the index holds of an event: its facets and its words."""
    text = f"{row.id or ''} {content.link or ''} {row.error or ''} {content.title} {content.text}"
    return _facet_tokens(facets_of(row)), _searchable(text)


@lru_cache(4096)
def _facet_tokens(facets: tuple[Facet, ...]) -> str:
    return " ".join(map(_token, facets))


def _searchable(text: str) -> str:
    """Folded as for matching, and without accents, which people leave out when they search.

    In a script without spaces each character becomes a word, and a search for several a phrase.
    """
    text = folded(text)
    if text.isascii():
        return text
    text = _ACCENTED.sub(lambda letter: _unaccented(letter[0]), text)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


@cache
def _unaccented(letter: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", letter) if not unicodedata.combining(c))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_searchable(text)))


def _phrases(typed: str) -> list[Phrase]:
    """Only letters and digits reach the query, so nothing that is typed can act as an operator."""
    phrases = []
    for *quoted, bare in _TERM.findall(typed):
        if words := _words("".join(quoted) or bare):
            phrases.append(Phrase(words, bare.endswith("*") and len(words[-1]) >= SHORTEST_PREFIX))
    return list(dict.fromkeys(phrases))


def _token(facet: Facet) -> str:
    return "f" + xxh3_64_hexdigest("=".join(facet).encode())
