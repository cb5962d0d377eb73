"""Telling HTML from plain text. When in doubt it is plain, which loses nothing."""

import html
import re
from html.entities import html5

from firstcopy.events.page import visible_text

_PAIRED = (
    "a|abbr|article|aside|b|blockquote|body|center|cite|code|dd|div|dl|em|figcaption|figure|font|"
    "footer|h[1-6]|header|html|i|iframe|li|main|mark|nav|ol|p|pre|s|script|section|small|span|"
    "strong|style|sub|sup|table|td|time|u|ul|video"
)
# `<P>` and `<BR>` are also tickers, so a bare tag in capitals proves nothing.
_TAG = re.compile(
    rf"<(?:(?i:/(?:{_PAIRED})\s*>|!doctype html|html>|[bh]r ?/>|(?:img|p|div|br) [a-z-]+=)|br>|p>)"
)
_ANY_TAG = re.compile(r"<[^<>]*>")
_CODE = re.compile(r"`[^`]+`")
_ENTITY = re.compile(r"&(?:#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|([a-zA-Z][a-zA-Z0-9]{1,31};))")


def without_markup(text: str, forced: bool) -> str:
    """Raises Unreadable if the text is HTML that is nested too deeply."""
    if "<" in text and (forced or is_html(text)):
        visible = visible_text(text)
        if forced or text.lstrip()[0] == "<" or not _quotes_code(text, visible):
            return visible
    return _ENTITY.sub(_character, text) if "&" in text else text


def is_html(text: str) -> bool:
    if not _TAG.search(text, text.find("<")):
        return False
    # Markdown that quotes some HTML shows it to the reader.
    return "`" not in text or text.lstrip()[0] == "<" or bool(_TAG.search(_CODE.sub("", text)))


def _quotes_code(text: str, visible: str) -> bool:
    """Prose that would lose most of itself is not using `<script>` but talking about it."""
    between_tags = " ".join(_ANY_TAG.sub("", _ENTITY.sub("&", text)).split())
    return 2 * len(visible) < len(between_tags)


def _character(entity: re.Match[str]) -> str:
    """Stricter than `html.unescape`, which would read `?a=1&copy=2` as `?a=1©=2`."""
    return html5.get(entity[1], entity[0]) if entity[1] else html.unescape(entity[0])
