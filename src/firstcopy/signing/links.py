"""Addresses in a text. They are in no shingle, but the rules compare them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_digest, xxh32_intdigest

from firstcopy.events.columnar import indexes_of
from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, kernel, routine
from firstcopy.kernels.intrinsics import borrowed
from firstcopy.kernels.scanning import EVERY_BIT, find_all, longest
from firstcopy.signing.alphabet import ALPHANUMERIC, CODE_POINT, JOINS, SPACE, UPPER, WIDTH
from firstcopy.signing.signed import A_FILE, Addresses, Folded

CAPTION_CHARACTERS = 100  # in a longer event, a redirect is left out
MOST_LINKS = 128  # of one event. Any more count as one
LONGEST_ADDRESS = 2048

_PARTS = re.compile(r"(?:(?:[a-z]+:)?//|(?=www\.))(?:www\.|m\.)?([^/?#]*)|", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:(?:utm|mc|pk|mtm|at|ns|hsa|ref)_\w+|\w*clid|[gw]braid|igshi?d?|mkt_tok|_ga|_gl|_hs\w+"
    r"|ref|referrer|source|src|from|via|share|si|s?cmp(?:id)?|ncid|ocid|smid|feature|campaign)=",
    re.IGNORECASE,
)
# These sites put an address of their own in place of each link, anew for each post.
_REDIRECT = re.compile(
    r"https?://(?:t\.co|lnkd\.in|fb\.me|dlvr\.it|ift\.tt|(?:buff|ow)\.ly|trib\.al)/"
)
_FILES = (
    ".png", ".apng", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg", ".heic", ".mp3", ".mp4",
    ".m4a", ".mov", ".webm", ".ogg", ".wav", ".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt",
    ".pptx", ".csv", ".zip",
)  # fmt: skip
_PLAYER = re.compile(r"/(?:embed|watch|shorts|videos?)\b")
_COLON, _SLASH, _POINT, _W, _A = map(ord, ":/.wa")
_COLON_OR_POINT = EVERY_BIT ^ _COLON ^ _POINT  # the bits that they share
_ROUND, _ROUND_END = map(ord, "()")
_ENDS_ADDRESS = np.isin(np.arange(128), list(b'<>"[]`*|'))
_ENDS_SENTENCE = np.isin(np.arange(128), list(b".,;:!?'"))
_LETTER = WIDTH | JOINS | ALPHANUMERIC
_NO_HASHES, _NO_ADDRESSES = np.empty(0, np.uint32), Addresses([], np.empty(0, np.int64))


class Links(NamedTuple):
    hashes: Uint32s  # each event's are distinct, and in the order of their bytes
    bounds: Int64s
    addresses: Addresses


def take_links(folded: Folded, marked_up: Sequence[Sequence[str]], blank: bool) -> Links:
    """Each event's addresses: those in its text, and in its markup.

    With `blank`, addresses in the text become white space. Where they are all that an event
    has, they become one word instead.
    """
    characters, bounds = folded
    spans, count = _find_addresses(characters, bounds, blank), len(bounds) // 2
    if not len(spans) and not any(marked_up):
        return Links(_NO_HASHES, np.zeros(count + 1, np.int64), _NO_ADDRESSES)
    addresses = _addresses(folded, spans, marked_up)
    links = Links(*_hashed(addresses, count), addresses)
    if blank:
        for event, start, _ in spans[_is_wordless(characters, bounds, spans)].tolist():
            name = xxh32_intdigest(links.hashes[links.bounds[event] : links.bounds[event + 1]].data)
            characters[start : start + 6] = [_A + (name >> 5 * n & 31) | _LETTER for n in range(6)]
    return links


def _addresses(folded: Folded, spans: Int64s, marked_up: Sequence[Sequence[str]]) -> Addresses:
    text = _spell(folded.characters, spans).tobytes().decode("utf-32-le", "replace")
    written, events = text.split("\n")[:-1], spans[:, 0]
    if having := indexes_of(marked_up):
        written += [address[:LONGEST_ADDRESS] for event in having for address in marked_up[event]]
        events = np.append(events, np.repeat(having, [len(marked_up[event]) for event in having]))
    if not having and not _REDIRECT.search(text):
        return Addresses(written, events)
    taken = np.bincount(spans[:, 0], spans[:, 2] - spans[:, 1], len(folded.bounds) // 2)
    is_long = np.diff(folded.bounds[::2]) - taken > CAPTION_CHARACTERS
    kept = ~(is_long[events] & np.fromiter(map(_REDIRECT.match, written), bool, len(written)))
    return Addresses(list(compress(written, kept.tolist())), events[kept])


def _hashed(addresses: Addresses, count: int) -> tuple[Uint32s, Int64s]:
    # Read the other way round, the hashes sort as their bytes do.
    backwards = np.frombuffer(b"".join(map(link_hash, addresses.written)), ">u4")
    keys = np.sort(addresses.events << 32 | backwards)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    hashes, bounds = keys.astype(">u4").view("<u4"), keys.searchsorted(np.arange(count + 1) << 32)
    for event in np.flatnonzero(np.diff(bounds) > MOST_LINKS).tolist():
        rest, end = bounds[event] + MOST_LINKS, bounds[event + 1]
        hashes[rest] = int.from_bytes(xxh32_digest(hashes[rest:end].data), "little")
        keys[rest + 1 : end] = -1
    kept = keys >= 0
    return hashes[kept], keys[kept].searchsorted(np.arange(count + 1) << 32)


def without_tracking(address: str) -> str:
    """Alike for two addresses that lead to the same thing, as far as their spelling can tell."""
    address = address.strip().partition("#")[0]
    opening = _PARTS.match(address)
    assert opening  # it may match nothing
    path, _, query = address[opening.end() :].partition("?")
    address = (opening[1] or "").lower() + path.rstrip("/")
    if not query:
        return address
    kept = sorted(part for part in query.split("&") if part and not _TRACKING.match(part))
    return "?".join([address, *kept])


@lru_cache(8192)  # a channel's posts all end in the same few
def link_hash(address: str) -> bytes:
    address = without_tracking(address)
    path = address.partition("?")[0].lower()
    is_file = path.endswith(_FILES) or path.startswith("youtu.be/") or bool(_PLAYER.search(path))
    hashed = xxh32_intdigest(address.encode(errors="replace")) & ~A_FILE | is_file
    return hashed.to_bytes(4, "little")


@kernel
def _spell(characters: Uint32s, spans: Int64s) -> Uint32s:
    """The addresses as code points, each on a line, with their ASCII capitals back."""
    size = 0
    for span in range(len(spans)):
        size += spans[span, 2] - spans[span, 1] + 1
    spelt, size = np.empty(size, np.uint32), 0
    for span in range(len(spans)):
        for at in range(spans[span, 1], min(spans[span, 2], spans[span, 1] + LONGEST_ADDRESS)):
            code_point = characters[at] & CODE_POINT
            spelt[size] = code_point - 32 * (characters[at] >= UPPER and code_point < 128)
            size += 1
        spelt[size] = ord("\n")
        size += 1
    return spelt[:size]


@kernel
def _is_wordless(characters: Uint32s, bounds: Int64s, spans: Int64s) -> Bools:
    """For each span, whether it is the first of an event that has nothing else to say."""
    wordless = np.zeros(len(spans), np.bool_)
    for span in range(len(spans)):
        event = spans[span, 0]
        if not span or spans[span - 1, 0] != event:
            at, end = bounds[2 * event], bounds[2 * event + 2]
            while at < end and not characters[at] & WIDTH:
                at += 1
            wordless[span] = at == end
    return wordless


@kernel
def _find_addresses(characters: Uint32s, bounds: Int64s, blank: bool) -> Int64s:
    """A row for each address: its event, its start and its end."""
    spans, count = np.empty((len(bounds), 3), np.int64), 0
    indexes, characters = np.empty(longest(bounds), np.int64), borrowed(characters)
    for part in range(len(bounds) - 1):
        text, end = characters[bounds[part] : bounds[part + 1]], 2
        if not _may_have_address(text):
            continue
        for mark in range(find_all(text[:-3], _COLON_OR_POINT, _COLON & _POINT, indexes)):
            at = indexes[mark]
            start = _start(text, at) if at > end and _may_be_in_address(text, at) else -1
            if start < 0:
                continue
            end = _end(text, at)
            if end > at + 3:
                if count == len(spans):
                    spans = np.concatenate((spans, spans))
                spans[count, 0] = part // 2
                spans[count, 1], spans[count, 2] = bounds[part] + start, bounds[part] + end
                count += 1
                for inside in range(start, end if blank else start):
                    text[inside] = text[inside] & (CODE_POINT | UPPER) | SPACE
    return spans[:count]


@routine
def _may_have_address(text: Uint32s) -> bool:
    """Whether it has ":/" or "ww.". The compiler makes vectors of this."""
    second, third, found = text[1:], text[2:], False
    for at in range(len(third)):
        found |= (second[at] == _COLON) & (third[at] == _SLASH)
        found |= (text[at] & second[at] & np.uint32(_W) == _W) & (third[at] == _POINT)
    return found


@routine
def _may_be_in_address(text: Uint32s, at: int) -> bool:
    return bool((text[at + 1] == _SLASH) | (text[at - 1] & text[at - 2] & _W == _W))


@routine
def _start(text: Uint32s, at: int) -> int:
    """Where an address starts that has the `://` or the point of `www.` here; or else -1."""
    start = at
    if text[at] == _COLON and text[at + 1] == text[at + 2] == _SLASH:
        while start > max(at - 5, 0) and text[start - 1] & (_LETTER | 0x1FFF80) == _LETTER:
            start -= 1
        start += at - start == 5 and text[at - 1] & CODE_POINT != ord("s")  # after a word
    elif text[at] == _POINT:
        while start > max(at - 3, 0) and text[start - 1] & CODE_POINT == _W:
            start -= 1
    return start if at - start >= 3 and not text[start] & SPACE else -1


@routine
def _end(text: Uint32s, at: int) -> int:
    end, depth = at, 0
    while not text[end] & SPACE:
        code_point = text[end] & CODE_POINT
        depth += 1 if code_point == _ROUND else -1 if code_point == _ROUND_END else 0
        # Scripts without spaces go on straight after an address.
        foreign = code_point >= 128 and not (text[end] & JOINS and code_point < 0x900)
        if depth < 0 or foreign or (code_point < 128 and _ENDS_ADDRESS[code_point]):
            break
        end += 1
    while end > at and text[end - 1] < 128 and _ENDS_SENTENCE[text[end - 1]]:
        end -= 1
    return end
