"""What the full-text index holds of an event, and a search as a query on it.

Filters are words of the index too, in a column of their own. So any mix of words and filters is
one walk down the index, newest first, that stops when the page is full.
"""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import regex
from xxhash import xxh3_64_hexdigest

from firstcopy.pages.headline import LENGTH
from firstcopy.review.index.rows import Content, Row, Shelf

Facet = tuple[str, str]  # such as ("kind", "near")

# The least similarity in each range, by its name.
RANGES = {"1": 1.0, "0.9-1": 0.9, "0.8-0.9": 0.8, "0.7-0.8": 0.7, "0-0.7": 0.0}
SHORTEST_PREFIX = 4  # a shorter one stands for too many words

# Korean has spaces, but joins its particles to the word before.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(rf"[{_UNSPACED}]+")
# What writers add or leave out at will: joiners, soft hyphens, and Arabic and Hebrew vowels.
_OPTIONAL = regex.compile(
    r"(?V1)[[\p{Cf}--\u200b]\p{Variation_Selector}\u0640[\p{Mn}&&[\u0591-\u06ed]]]+"
)
_TERM = regex.compile(r'"([^"]*)"|[“„«]([^“”»]*)[“”»]|([^\s"]+)')
_WORD_START = regex.compile(rf"\b|(?<=[{_UNSPACED}])|(?=[{_UNSPACED}])")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")


@dataclass(frozen=True)
class Search:
    shelf: Shelf | None = None
    words: str = ""
    scope: str | None = None
    kind: str | None = None
    similarity: str | None = None  # one of RANGES
    since: int | None = None  # epoch milliseconds
    until: int | None = None  # and this one is left out

    def query(self) -> str | None:
        """In the language of FTS5, or None if it has words that nothing can match."""
        asked = {"scope": self.scope, "kind": self.kind, "similarity": self.similarity}
        facets: list[Facet] = [("shelf", self.shelf)] if self.shelf else []
        facets += [(name, value) for name, value in asked.items() if value]
        phrases = _phrases(self.words)
        if self.words.strip() and not phrases:
            return None
        terms = [f"facets:{_token(facet)}" for facet in facets]
        return " AND ".join(terms + [f"words:{phrase}" for phrase in phrases])


def first_hit(typed: str, text: str) -> tuple[int, int] | None:
    """Where a text has one of the terms, if it spells it as it was typed."""
    terms = ("".join(term).rstrip("*").strip() for term in _TERM.findall(typed))
    spellings = sorted({regex.escape(term) for term in terms if term}, key=len, reverse=True)
    if not spellings:
        return None
    found = regex.finditer(rf"(?i)(?:{'|'.join(spellings)})\p{{M}}*", text)
    hit = next((each for each in found if _WORD_START.match(text, each.start())), None)
    return hit.span() if hit else None


def facets_of(row: Row) -> tuple[Facet, ...]:
    facets = [("shelf", row.shelf), ("kind", row.kind)]
    if row.scope:
        facets.append(("scope", row.scope))
    if row.similarity is not None:
        similarity = row.similarity
        facets.append(("similarity", next(n for n, least in RANGES.items() if similarity >= least)))
        if (detail := row.difference or row.relation) and detail != row.kind:
            facets.append(("kind", detail))
    return tuple(facets)


@lru_cache(4096)
def facet_tokens(facets: tuple[Facet, ...]) -> str:
    return " ".join(map(_token, facets))


def words_of(row: Row, content: Content) -> str:
    """Most events are kept, and indexing all their text would halve the pace of following."""
    text = content.text
    if row.shelf == "kept":
        text = "" if content.title else text[:LENGTH]
    return folded(f"{row.id or ''} {content.link or ''} {row.error or ''} {content.title} {text}")


def folded(text: str) -> str:
    """In a script without spaces each character becomes a word, and a search for several a phrase.

    The index itself sees to the case of ASCII, and to accents.
    """
    if text.isascii():
        return text
    text = _OPTIONAL.sub("", unicodedata.normalize("NFKC", text)).casefold().replace("ё", "е")
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def _phrases(typed: str) -> list[str]:
    """Only letters and digits reach the query, so nothing that is typed can act as an operator."""
    phrases = []
    for *quoted, bare in _TERM.findall(typed):
        if words := _WORD.findall(folded("".join(quoted) or bare)):
            open_ended = bare.endswith("*") and len(words[-1]) >= SHORTEST_PREFIX
            phrases.append(f'"{" ".join(words)}"' + "*" * open_ended)
    return list(dict.fromkeys(phrases))


def _token(facet: Facet) -> str:
    return "f" + xxh3_64_hexdigest("=".join(facet).encode())
