"""The kernels' rules again, in plain Python, and texts that are hard on them."""

import unicodedata

import regex

from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.shingler import Shingler

WIDTHS = {
    "narrow": (1, regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")),
    "kana": (2, regex.compile(r"[\p{Hiragana}\p{Katakana}ー]")),
    "alone": (3, regex.compile(r"[\p{Han}\p{So}\p{Sc}+#%]")),
    "word": (3, regex.compile(r"[\p{L}\p{M}\p{N}]")),
}
MINUS = regex.compile(r"(?<![\p{L}\p{N}])-\d")
OPTIONAL_MARKS = r"(?V1)[\u0640\u064b-\u0652\u0670[[\u0591-\u05c7]&&\p{M}]]"
HYPHENATED = regex.compile(r"[\p{L}\p{M}\p{N}][-‐]\s*\n")

PIECES = [
    *["the", "The", "tram", "TRAM", "a", "x9", "10", "3", "-", "-", "+", "#", "%", "$", "€"],
    *["eighteen", "ninetynine", "Internationalisations", "abcdefgh9", "12345678", "5bn", ">"],
    *[" ", " ", " ", " ", "\n", "\t", "\r\n", "\u00a0", "\u3000", "\x00", "\x1f", "\x85"],
    *[".", ",", "!", "_", "’", "“", "…", "—", "−", "－", "™", "№", "½", "²", "①", "㎏", "ﷺ"],
    *["é", "e\u0301", "\u0301", "\u0323", "\u0307", "\u0345", "ß", "İ", "Σ", "ς", "ﬁ", "Ａ", "´"],
    *["\u200b", "\u00ad", "\u200d", "\ufe0f", "\ufeff", "\u034f", "\u3164", "\ud800", "\udfff"],
    *["привет", "Ёж", "и\u0306", "مرحبا", "\u064e", "\u0651", "٣", "किताब", "\u093c", "ে", "া"],
    *["東", "京", "々", "𠮷", "か", "\u3099", "カ", "ｶ", "ﾞ", "ー", "한국", "ᄒ", "ᅡ", "ᆫ"],
    *["ก", "น้ำ", "\u0e48", "\u0e38", "๓", "ລ", "ក", "မ", "😀", "👍🏽", "🇫🇷", "\U0010ffff"],
]


def awkward_text(rng, most=30):
    pieces = rng.sample(PIECES, rng.choice([2, 5, 20, len(PIECES)]))
    text = "".join(rng.choices(pieces, k=rng.randrange(most)))
    return awkward_text(rng, most) if HYPHENATED.search(fold(text)) else text


def fold(text):
    visible = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", text)
    normal = regex.sub(OPTIONAL_MARKS, "", unicodedata.normalize("NFKC", visible))
    return normal.translate(str.maketrans("أإآٱیىک", "ااااييك")).casefold()


def tokens(text):
    """Each token's spelling and kind."""
    folded, found, previous = fold(text), [], None
    for at, letter in enumerate(folded):
        kind = next((kind for kind, (_, rule) in WIDTHS.items() if rule.match(letter)), None)
        if letter == "-" and MINUS.match(folded, at):
            kind = "alone"
        if kind == previous == "word":
            found[-1] = (found[-1][0] + letter, kind)
        elif kind:
            found.append((letter, kind))
        previous = kind
    return found or ([(f"only {folded.strip()}", "punctuation")] if folded.strip() else [])


def shingles(text, scheme="word:3"):
    """The distinct runs of tokens, in order of first appearance."""
    unit, size = scheme.split(":")
    units = _words(tokens(text)) if unit == "word" else _letters(tokens(text))
    runs = []
    for start in range(len(units)):
        run, width = [], 0
        for spelling, unit_width in units[start : start + 3 * int(size)]:
            run.append(spelling)
            width += unit_width
            if width >= 3 * int(size):
                runs.append(tuple(run))
                break
    if units and not runs:
        return [tuple(spelling for spelling, _ in units)]
    return list(dict.fromkeys(runs))


def _words(found):
    return [(_in_ascii_digits(spelling), WIDTHS.get(kind, [3])[0]) for spelling, kind in found]


def _in_ascii_digits(spelling):
    return "".join(str(int(digit)) for digit in spelling) if spelling.isdecimal() else spelling


def _letters(found):
    letters, previous = [], None
    for spelling, kind in found:
        if kind == previous == "word":
            letters.append(" ")
        letters.extend([spelling] if kind == "punctuation" else spelling)
        previous = kind
    return [(letter, 3) for letter in letters]


def sign(*texts, version=VERSION, **settings):
    """What the kernels make of texts, or of (title, text) pairs."""
    events = [("", text) if isinstance(text, str) else text for text in texts]
    titles, bodies = [title for title, _ in events], [text for _, text in events]
    settings = EngineSettings(**settings)
    return Shingler(settings, Scheme.parse(f"{settings.shingle}/v{version}")).shingle(
        titles, bodies
    )


def hashes(shingled, number):
    shingles, bounds = shingled.texts[:2]
    return shingles[bounds[number] : bounds[number + 1]].tolist()


def digests(shingled):
    return [halves.tobytes() for halves in shingled.digests]
