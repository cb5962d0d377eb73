"""Telling HTML from plain text. When in doubt it is plain, which loses nothing."""

import html
import re
from html.entities import html5

from firstcopy.events.page import Seen, read_page
from firstcopy.kernels.compiling import Bytes, routine
from firstcopy.kernels.scanning import find_first

_PAIRED = (
    "a|abbr|article|aside|audio|b|blockquote|body|center|cite|code|dd|div|dl|em|figcaption|figure|font|"
    "footer|h[1-6]|header|html|i|iframe|li|main|mark|nav|object|ol|p|pre|s|script|section|small|"
    "span|strong|style|sub|sup|table|td|time|u|ul|video"
)
# `<P>` and `<BR>` are also tickers, so a bare tag in capitals proves nothing.
_TAG = re.compile(
    rf"<(?=[/!hHbBiIpPdD])(?:br>|p>|(?i:/(?:{_PAIRED})\s*>|!doctype html|html>|/jats:|[bh]r ?/>"
    r"|!(?:--)?\[CDATA\[|(?:img|p|div|br) [a-z-]+=))"
)
_ANY_TAG = re.compile(r"<[^<>]*>")
# To an HTML parser CDATA is a comment, and some write it out again as one. A feed may cut it short.
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--\[CDATA\[(.*?)(?:\]\]-->|\Z)", re.DOTALL)
# A feed may escape its HTML once too often. Prose that only mentions a tag does not open with one.
_ESCAPED_PAGE = re.compile(r"\s*&lt;[a-zA-Z!]")
_JATS_PREFIX = re.compile(r"(?:(?<=<)|(?<=</))jats:")  # on the tags of scholarly abstracts
_CODE = re.compile(r"`[^`]+`")
_ENTITY = re.compile(r"&(?:#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|([a-zA-Z][a-zA-Z0-9]{1,31};))")
# Scraped plain text often has a stray `&amp;` or the like, so XML's five prove nothing either.
# The exception is a `&gt;` that starts a line, which is how forums and chats export a quotation.
_TELLING_ENTITY = re.compile(
    r"&(?:(?<![^\n]&)(?=gt;)|(?!(?:amp|lt|gt|quot|apos|#0?39|#x27);))"
    + _ENTITY.pattern.removeprefix("&")
)
_LESS, _AMPERSAND, _SEMICOLON = b"<&;"
_OPENS_ANY_TAG, _ENDS_NAME = tuple(b"/!"), tuple(b"> /")
_TELLING_TAGS = tuple(int.from_bytes(tag) for tag in (b"br", b"hr", b"p", b"html", b"img", b"div"))
_LONGEST_ENTITY = 34


@routine
def may_have_markup(data: Bytes, at: int, end: int) -> bool:
    """A quick test for `_TAG` and `_ENTITY`, which every field goes through and few pass."""
    while True:
        at = find_first(data, at, end, ((0xFF, _LESS), (0xFF, _AMPERSAND))) + 1
        if at >= end:
            return False
        if data[at - 1] == _AMPERSAND:
            reach = min(at + _LONGEST_ENTITY, end)
            if find_first(data, at, reach, ((0xFF, _SEMICOLON),)) < reach:
                return True
        elif data[at] in _OPENS_ANY_TAG or _opens_telling_tag(data, at, end):
            return True


@routine
def _opens_telling_tag(data: Bytes, start: int, end: int) -> bool:
    name = 0
    for at in range(start, min(start + 5, end)):
        if data[at] >= 0x80:
            return True  # to a pattern that ignores case, İ and ı are an i
        if data[at] in _ENDS_NAME:
            return name in _TELLING_TAGS
        name = name << 8 | data[at] | 32
    return False


def read_markup(text: str, forced: bool) -> Seen:
    """Plain text comes back as it is. Raises Unreadable if HTML is nested too deeply."""
    if "[CDATA[" in text:
        text = _CDATA.sub(r"\1\2", text)
    if _ESCAPED_PAGE.match(text) and not _has_tags(text) and _has_tags(without_entities(text)):
        text = without_entities(text)
    if "<" in text and (forced or _has_tags(text)):
        seen = read_page(_JATS_PREFIX.sub("", text))
        if forced or text.lstrip()[0] == "<" or not _quotes_code(text, seen.text):
            return seen
    if "&" in text and (forced or _TELLING_ENTITY.search(text, text.find("&"))):
        return Seen(without_entities(text))
    return Seen(text)


def without_markup(text: str, forced: bool) -> str:
    return read_markup(text, forced).text


def without_entities(text: str) -> str:
    """Stricter than `html.unescape`, which would read `?a=1&copy=2` as `?a=1©=2`."""
    return _ENTITY.sub(
        lambda entity: html5.get(entity[1], entity[0]) if entity[1] else html.unescape(entity[0]),
        text,
    )


def _has_tags(text: str) -> bool:
    if not _TAG.search(text):
        return False
    # Markdown that quotes some HTML shows it to the reader.
    return "`" not in text or text.lstrip()[0] == "<" or bool(_TAG.search(_CODE.sub("", text)))


def _quotes_code(text: str, visible: str) -> bool:
    """Prose that would lose most of itself is not using `<script>` but talking about it."""
    between_tags = " ".join(without_entities(_ANY_TAG.sub("", text)).split())
    return 2 * len(visible) < len(between_tags)
