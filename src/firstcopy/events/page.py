"""What a reader sees of a piece of HTML, less the page's navigation.

No tree is built: the HTML standard's way of building one takes quadratic time on deep nesting.
"""

import io
import re
import threading
from collections.abc import Mapping
from enum import Enum, auto

from lxml import etree

from firstcopy.events.model import Unreadable

MAX_DEPTH = 512  # as in browsers
_CHUNK = 65536
_idle = threading.local()


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _names("script style template noscript title svg iframe select datalist rp rt")
_BLOCKS = _names(
    "address article aside blockquote br button caption dd details div dl dt figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr img legend li main nav ol p pre section summary "
    "table td th tr ul"
)
_SECTIONS = _names("article section blockquote figure")
_FURNITURE_ROLES = _names("navigation banner contentinfo complementary search menu menubar")
_FURNITURE_NAMES = _names(
    "nav navbar navigation main-nav site-nav menu main-menu breadcrumb breadcrumbs sidebar "
    "site-header site-footer footer cookie-banner"
)
_INVISIBLE_STYLE = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)


class _Zone(Enum):
    PAGE = auto()
    SECTION = auto()  # where a header or footer is the story's own
    MASTHEAD = auto()  # the page's header, of which only the headline counts
    FURNITURE = auto()
    UNSEEN = auto()


def visible_text(markup: str) -> str:
    """One line for each block. Where the page marks its `<main>` part, only that."""
    # Making a parser costs as much as reading a story, so one that ended well is used again.
    parser = vars(_idle).pop("parser", None)
    if parser is None:
        parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    encoded = markup.encode(errors="replace")
    # In pieces, since the parser finishes what it was given before it passes on an exception.
    for start in range(0, len(encoded), _CHUNK):
        parser.feed(encoded[start : start + _CHUNK])
    text: str = parser.close()
    _idle.parser = parser
    return text


class _Page:
    """Receives lxml's parsing events."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._open = [(_Zone.PAGE, False)]  # each open element's zone, and whether it is in <main>
        self._all, self._main = io.StringIO(), io.StringIO()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise Unreadable(f"HTML nested more than {MAX_DEPTH} levels deep")
        if tag in _BLOCKS:
            self._add("\n")
        outer, in_main = self._open[-1]
        if attributes and attributes.get("role") == "main":
            tag = "main"
        self._open.append((_zone(tag, attributes, outer), in_main or tag == "main"))

    def end(self, tag: str) -> None:
        if len(self._open) > 1:
            self._open.pop()
        if tag in _BLOCKS:
            self._add("\n")

    def data(self, text: str) -> None:
        if self._open[-1][0] in (_Zone.PAGE, _Zone.SECTION):
            self._add(text.replace("\n", " "))

    def close(self) -> str:
        lines = io.StringIO(self._main.getvalue().strip() or self._all.getvalue())
        self._clear()
        return "\n".join(" ".join(words) for line in lines if (words := line.split()))

    def _add(self, text: str) -> None:
        self._all.write(text)
        if self._open[-1][1]:
            self._main.write(text)


def _zone(tag: str, attributes: Mapping[str, str], outer: _Zone) -> _Zone:
    if outer is _Zone.UNSEEN or tag in _UNSEEN:
        return _Zone.UNSEEN
    if tag in ("html", "body"):  # hidden until a script has run, and classed by their layout
        return outer
    if attributes and _is_hidden(attributes):
        return _Zone.UNSEEN
    if tag == "main":  # even inside a <nav> that was never closed
        return _Zone.SECTION
    if outer is _Zone.FURNITURE or tag in ("nav", "aside"):
        return _Zone.FURNITURE
    if attributes and tag != "article" and _is_furniture(tag, attributes):
        return _Zone.FURNITURE
    if outer is _Zone.MASTHEAD:
        return _Zone.SECTION if tag == "h1" else outer
    if outer is _Zone.PAGE and tag in ("header", "footer"):
        return _Zone.MASTHEAD if tag == "header" else _Zone.FURNITURE
    return _Zone.SECTION if tag in _SECTIONS else outer


def _is_hidden(attributes: Mapping[str, str]) -> bool:
    return "hidden" in attributes or bool(_INVISIBLE_STYLE.search(attributes.get("style", "")))


def _is_furniture(tag: str, attributes: Mapping[str, str]) -> bool:
    if attributes.get("role") in _FURNITURE_ROLES:
        return True
    names = f"{attributes.get('id', '')} {attributes.get('class', '')}".lower().split()
    return tag in ("div", "ul", "ol", "section") and not _FURNITURE_NAMES.isdisjoint(names)
