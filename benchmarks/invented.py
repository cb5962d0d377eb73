"""Texts that nobody wrote: corpora for those who bring none, and streams of templates."""

import random
from dataclasses import dataclass
from itertools import accumulate, count, product
from math import log

VOCABULARY = 120_000
COPY_SHARE = 0.06  # of a corpus, from exact copies to those far below any threshold


@dataclass(frozen=True)
class Style:
    texts: int
    median_words: int
    spread: float  # of the logarithm of a text's length
    consonants: str = "bcdfghlmnprstvwy"
    vowels: str = "aeiou"
    longer_words: int = 0  # in letters


# After a newswire, press releases and Russian posts.
STYLES = {
    "short": Style(20_000, 80, 0.92),
    "long": Style(7_000, 305, 0.75),
    "non-ascii": Style(12_000, 40, 0.8, "бвгджзклмнпрстхч", "аеиоуыя", longer_words=2),
}


def corpus(kind):
    """Words are drawn by Zipf's law, and the commonest are the shortest."""
    style, rng, texts = STYLES[kind], random.Random(kind), []
    ranks = range(1, VOCABULARY + 1)
    vocabulary = [_word(rank, style, rng) for rank in ranks]
    weights = list(accumulate(1 / (rank + 2) for rank in ranks))

    def sentence(length):
        text = " ".join(rng.choices(vocabulary, cum_weights=weights, k=length))
        return f"{text[0].upper()}{text[1:]}."

    for _ in range(style.texts):
        if texts and rng.random() < COPY_SHARE:
            rewritten = max(0, rng.uniform(-0.2, 0.5))
            sentences = [
                sentence(len(one.split())) if rng.random() < rewritten else one
                for one in rng.choice(texts)
            ]
        else:
            sentences, left = [], rng.lognormvariate(log(style.median_words), style.spread)
            while left > 0:
                length = min(rng.randint(6, 30), int(left) + 1)
                sentences.append(sentence(length))
                left -= length
        texts.append(sentences)
    return [{"text": " ".join(sentences)} for sentences in texts]


def _word(rank, style, rng):
    length = max(1, round(rng.gauss(1.5 + 0.55 * log(rank) + style.longer_words, 1.2)))
    kind = rng.random() if rank > 100 else 1
    if kind < 0.05:
        return str(rng.randrange(10 ** min(length, 4)))
    letters = (style.consonants, style.vowels)
    word = "".join(rng.choice(letters[place % 2]) for place in range(length))
    return word.title() if kind < 0.2 else f"{word}," if kind < 0.3 else word


def loose_templates():
    """One 100-word text with 26 more words that vary: every pair is 0.65 similar."""
    rng = random.Random(0)

    def words(number):
        return " ".join(f"{rng.getrandbits(20):x}" for _ in range(number))

    template = words(100)
    while True:
        yield f"{template} {words(26)}"


_NOTICE = (
    "The harbour office gives notice that the cargo described below has been cleared and may now be"
    " collected from the east quay during the usual opening hours. The consignment was inspected by"
    " {name} and found to weigh {weight} kilograms, packed in {crates} crates, none of which showed"
    " any sign of damage. Owners should bring proof of identity and a copy of the shipping papers."
    " Goods that are left for longer than a month will be moved to the inland store at the expense"
    " of their owner, who will also be asked to pay for the storage before they are handed over."
)


def notices_with_figures():
    """Any two differ in one figure or in two."""
    for number in count():
        yield _NOTICE.format(name="Marta Quill", weight=1000 + number, crates=2 + number % 2)


def notices_with_names():
    """Any two differ in both words of a name, so that none passes for a slip of the pen."""
    syllables = list(map("".join, product(Style.consonants, Style.vowels)))
    base = len(syllables)

    def word(number):
        return "".join(syllables[number // base**place % base] for place in range(4)).title()

    for number in count(1):
        # The factors are coprime to the base, so a word recurs only after base**4 notices.
        name = f"{word(number * 25_314_683)} {word(number * 17_000_023)}"
        yield _NOTICE.format(name=name, weight=1000, crates=2)


TEMPLATES = {
    "each pair 0.65 similar": loose_templates,
    "one or two figures change": notices_with_figures,
    "a name changes": notices_with_names,
}
