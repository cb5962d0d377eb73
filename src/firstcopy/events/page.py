"""What a reader sees of a piece of HTML, less the page's navigation.

No tree is built: the HTML standard's way of building one takes quadratic time on deep nesting.
"""

import re
import threading
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from lxml import etree

from firstcopy.events.links import ADDRESS_ATTRIBUTES, address_of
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
_SHAPING = _names("main blockquote pre")  # they bear on every line inside them
_FURNITURE_ROLES = _names("navigation banner contentinfo complementary search menu menubar")
_FURNITURE_NAMES = _names(
    "nav navbar navigation main-nav site-nav menu main-menu breadcrumb breadcrumbs sidebar "
    "site-header site-footer footer cookie-banner"
)
# libxml2 knows only HTML 4's void elements, and would put all that follows these inside them. So
# each is passed to it as a <param>, with its own name in an attribute.
_NEWER_VOID = re.compile(r"<(embed|source|track|wbr|keygen|bgsound)(?=[\s/>])", re.I | re.ASCII)
_OWN_NAME = "firstcopy-tag"
_INVISIBLE_STYLE = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)


class _Zone(Enum):
    PAGE = auto()
    SECTION = auto()  # where a header or footer is the story's own
    MASTHEAD = auto()  # the page's header, of which only the headline counts
    FURNITURE = auto()
    UNSEEN = auto()


_STORY = (_Zone.PAGE, _Zone.SECTION)


class Seen(NamedTuple):
    text: str
    links: tuple[str, ...] = ()


def read_page(markup: str) -> Seen:
    """One line for each block, after "> " if it is quoted. Only `<main>`, if that has text."""
    # Making a parser costs as much as reading a story, so one that ended well is used again.
    parser = vars(_idle).pop("parser", None)
    if parser is None:
        parser = etree.HTMLParser(target=_Page(), encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    encoded = _NEWER_VOID.sub(rf'<param {_OWN_NAME}="\1" ', markup).encode(errors="replace")
    # In pieces, since the parser finishes what it was given before it passes on an exception.
    for start in range(0, len(encoded), _CHUNK):
        parser.feed(encoded[start : start + _CHUNK])
    seen: Seen = parser.close()
    _idle.parser = parser
    return seen


class _Part:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.links: list[str] = []


class _Page:
    """Receives lxml's parsing events."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        # Each open element's zone, and which of _SHAPING it is inside.
        self._open: list[tuple[_Zone, frozenset[str]]] = [(_Zone.PAGE, frozenset())]
        self._line: list[str] = []
        self._all, self._main = _Part(), _Part()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise Unreadable(f"HTML nested more than {MAX_DEPTH} levels deep")
        if tag == "param":
            tag = attributes.get(_OWN_NAME, tag).lower()
        elif attributes and attributes.get("role") == "main":
            tag = "main"
        if tag in _BLOCKS:
            self._end_line()
        outer, inside = self._open[-1]
        self._open.append(
            (_zone(tag, attributes, outer), inside | {tag} if tag in _SHAPING else inside)
        )
        if tag in ADDRESS_ATTRIBUTES and outer in _STORY and not _is_hidden(attributes):
            self._link(address_of(tag, attributes))

    def end(self, tag: str) -> None:
        if len(self._open) > 1:
            if tag in _BLOCKS or self._open[-1][1] != self._open[-2][1]:
                self._end_line()
            self._open.pop()

    def data(self, text: str) -> None:
        zone, inside = self._open[-1]
        if zone in _STORY:
            self._line.append(text if "pre" in inside else text.replace("\n", " "))

    def close(self) -> Seen:
        self._end_line()
        part = self._main if self._main.lines else self._all
        self._clear()
        return Seen("\n".join(part.lines), tuple(part.links))

    def _end_line(self) -> None:
        if not self._line:
            return
        inside = self._open[-1][1]
        mark = "> " if "blockquote" in inside else ""
        for line in "".join(self._line).split("\n"):
            if words := line.split():
                self._all.lines.append(mark + " ".join(words))
                if "main" in inside:
                    self._main.lines.append(self._all.lines[-1])
        self._line.clear()

    def _link(self, address: str | None) -> None:
        if address:
            self._all.links.append(address)
            if "main" in self._open[-1][1]:
                self._main.links.append(address)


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
