"""Other people's text, made safe to print."""

import re

# Controls (which start escape sequences), line separators, direction overrides and surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with anything that a terminal would act on spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def excerpt(text: str, length: int = 60) -> str:
    """The printable start of a text, for a message."""
    return printable(text[:length]) + ("…" if len(text) > length else "")
