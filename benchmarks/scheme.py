"""The shingles of `word:3/v2`, slowly and plainly. It must import nothing from firstcopy."""

import unicodedata

import regex

WORD, KANA, NARROW = 3, 2, 1  # widths of tokens
SHINGLE = 3 * WORD

_NARROW = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_KANA = r"\p{Hiragana}\p{Katakana}\u30fc"
_IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[\p{{Han}}{_KANA}{_NARROW}]]"
_LETTER = rf"[{_IN_WORD}--\d]"
_IN_ADDRESS = rf"""[[!-~]--[<>"\[\]`*|()]]|[{_IN_WORD}&&[\x80-\u08ff]]"""

_TOKEN = regex.compile(
    rf"(?V1)({_IN_WORD}+|[\p{{Han}}\p{{So}}\p{{Sc}}+#%]|(?<![\p{{L}}\p{{N}}])-(?=\d))"
    rf"|([{_KANA}])|([{_NARROW}])"
)
_ADDRESS = regex.compile(
    r"(?V1)(?i:(?:[a-z0-9]{4}s|[a-z0-9]{3,4})://|www\.)"
    rf"(?P<rest>(?:{_IN_ADDRESS}|\((?&rest)?\)?)++)"
)
_LINE_END_HYPHEN = regex.compile(
    rf"(?V1)(?<=({_LETTER}))[\-\u2010][^\S\n]*\n[^\S\n]*(?=({_LETTER}))"
)
_UNREAD = regex.compile(r"(?V1)[\u0640\u064b-\u0652\u0670[\p{Mn}&&[\u0591-\u05c7]]]")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_LETTER_FORMS = str.maketrans("أإآٱیىک", "ااااييك")
_TRACKING = regex.compile(r"(?i)(utm_\w+|\w*clid|ref|source|si)=")


def shingles(title, text):
    """Their 64-bit hashes, which can be compared within one process."""
    addresses = set()
    wording = "\n".join(_wording(part, addresses) for part in (title, text))
    tokens, widths = _tokens(wording)
    tokens = [
        "".join(str(int(digit)) for digit in one) if one.isdecimal() else one for one in tokens
    ]
    whole = tuple(tokens) or frozenset(addresses) or wording.strip()
    return set(map(hash, runs(tokens, widths, SHINGLE))) or ({hash(whole)} if whole else set())


def words(title, text):
    """The tokens, and their widths."""
    return _tokens("\n".join(_wording(part, set()) for part in (title, text)))


def runs(tokens, widths, least):
    """From each token, the fewest that are so wide."""
    end = width = 0
    for start in range(len(tokens)):
        while width < least:
            if end == len(tokens):
                return
            width += widths[end]
            end += 1
        yield tuple(tokens[start:end])
        width -= widths[start]


def _tokens(wording):
    found = _TOKEN.findall(wording)
    widths = [WORD if word else KANA if kana else NARROW for word, kana, _ in found]
    return list(map("".join, found)), widths


def _wording(text, addresses):
    """Folded, and without its addresses, which are added to `addresses`."""

    def take(address):
        if not (rest := address["rest"].rstrip(".,;:!?'")):
            return address[0]
        addresses.add(_destination(rest))
        return " "

    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    text = _UNREAD.sub("", text).translate(_LETTER_FORMS)
    if "://" in text or "www." in text.lower():
        text = _ADDRESS.sub(take, text)
    return _LINE_END_HYPHEN.sub(_joined, text).casefold()


def _joined(hyphen):
    starts_a_name = hyphen[2].isupper() and not hyphen[1].isupper()
    return hyphen[0] if starts_a_name else ""


def _destination(address):
    place, _, query = address.partition("#")[0].partition("?")
    host, _, path = place.partition("/")
    parameters = frozenset(one for one in query.split("&") if one and not _TRACKING.match(one))
    return host.lower().removeprefix("www.").removeprefix("m."), path.rstrip("/"), parameters
