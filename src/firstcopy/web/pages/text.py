"""Other people's text, made fit for a page. Escaping disarms markup; this sees to the rest."""

import regex

from firstcopy.terminal import printable

# An override could reverse the words around it, and a page gives each text its direction itself.
_OVERRIDES = regex.compile(r"[\u202a-\u202e\u2066-\u2069]")
_SPACING = regex.compile(r"\s+")
_UNSPACED = regex.compile(r"[^\t\n\r]+")
_FIRST_LETTERS = regex.compile(r"(?:([\p{bc=R}\p{bc=AL}])|\p{bc=L})\S*")
_WEB_ADDRESS = regex.compile(r"(?i)https?://[^\s/\\\p{C}][^\s\p{C}]*")
HEADLINE_LENGTH = 140
DIRECTION_SAMPLE = 2000  # characters
RIGHT_TO_LEFT_SHARE = 0.4  # under half, since such texts quote more Latin than the reverse


def visible(text: str) -> str:
    """With controls spelled out, but for tabs and line breaks."""
    return _UNSPACED.sub(lambda run: printable(run[0]), _OVERRIDES.sub("", text))


def tidy(text: str) -> str:
    """Without overrides, and with each run of spacing as a space, a line break or a blank line."""
    return _SPACING.sub(_spacing, _OVERRIDES.sub("", text)).strip()


def _spacing(run: regex.Match[str]) -> str:
    return " " if run[0] == " " else "\n" * min(2, len(f"{run[0]}.".splitlines()) - 1) or " "


def direction(text: str) -> str:
    """By most of its words. A browser goes by the first, which is often a Latin name."""
    words = _FIRST_LETTERS.findall(text[:DIRECTION_SAMPLE])
    return "rtl" if sum(map(bool, words)) > RIGHT_TO_LEFT_SHARE * len(words) else "ltr"


def link_address(text: str | None) -> str | None:
    """The address, if a page may link to it: only http and https."""
    address = (text or "").strip().replace(" ", "%20")
    return address if _WEB_ADDRESS.fullmatch(address) else None


def headline(title: str, text: str) -> str:
    """The title, or else the start of the text, on one line."""
    line = " ".join((title.strip() or text.lstrip())[: 10 * HEADLINE_LENGTH].split())
    if len(line) <= HEADLINE_LENGTH:
        return line
    space = line.rfind(" ", HEADLINE_LENGTH // 2, HEADLINE_LENGTH)
    return line[: space if space > 0 else HEADLINE_LENGTH] + "…"
