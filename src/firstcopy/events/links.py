"""The address that an HTML element links to or embeds."""

import re
from collections.abc import Mapping

from xxhash import xxh3_64_hexdigest

# Where a picture is loaded late, `src` is a spinner that all pictures share.
_SOURCES = ("data-src", "src", "srcset")
ADDRESS_ATTRIBUTES = {
    "a": ("href",),
    "object": ("data",),
    **dict.fromkeys(("img", "iframe", "video", "audio", "source", "embed"), _SOURCES),
}
_AT_MOST_A_PIXEL = ("0", "1", "0px", "1px")
_STYLED_SIZE = re.compile(r"(?<![\w-])(width|height)\s*:\s*([\w.%]+)")


def address_of(tag: str, attributes: Mapping[str, str]) -> str | None:
    """None if it leads nowhere, or only counts readers."""
    written = (attributes.get(name, "").strip() for name in ADDRESS_ATTRIBUTES[tag])
    address = next(filter(None, written), "")
    scheme = address[:11].lower()
    if not address or scheme.startswith(("#", "javascript:")):
        return None
    if tag != "a" and _is_a_pixel(attributes):
        return None
    return data_address(address) if scheme.startswith("data:") else address


def data_address(content: str) -> str:
    """A short address for something that is embedded whole."""
    return "data:" + xxh3_64_hexdigest(content.encode())


def _is_a_pixel(attributes: Mapping[str, str]) -> bool:
    size = {**attributes, **dict(_STYLED_SIZE.findall(attributes.get("style", "").lower()))}
    return size.get("width") in _AT_MOST_A_PIXEL and size.get("height") in _AT_MOST_A_PIXEL
