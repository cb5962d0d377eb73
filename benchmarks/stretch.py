"""A corpus, stretched into an endless stream with its lengths and its vocabulary."""

import json
import random
from itertools import pairwise

import numpy as np

COPY_SHARE = 0.2  # of the stream
COPIED_SHARE = 0.2  # of the other texts, which alone are remembered
MOST_EDITED = 0.04  # of a copy's words


def stretched(texts):
    """Texts as the insides of JSON strings, in ASCII. A copy's original may lie any way back."""
    rng, originals = random.Random(0), []
    for text in _passes(texts):
        yield text
        if rng.random() < COPIED_SHARE:
            originals.append(text)
        while originals and rng.random() < COPY_SHARE:
            words = rng.choice(originals).split(b" ")
            for _ in range(int(rng.random() * MOST_EDITED * len(words))):
                words[rng.randrange(len(words))] = rng.choice(words)
            yield b" ".join(words)


def escaped(text):
    return json.dumps(text)[1:-1].encode()


def _passes(texts):
    """The corpus over and over, each time with the words of each length shuffled among themselves.

    So passes are unrelated, while within one the corpus keeps its own copies and templates.
    """
    numbers, words, bounds = {}, [], [0]
    for text in filter(str.strip, texts):
        words += [numbers.setdefault(word, len(numbers)) for word in text.split()]
        bounds.append(len(words))
    words, lengths = np.array(words), np.array(list(map(len, numbers)))
    spellings = np.array(list(map(escaped, numbers)), object)
    by_length, rng = np.argsort(lengths, kind="stable"), np.random.default_rng(0)
    while True:
        spellings[by_length] = spellings[np.lexsort((rng.random(len(lengths)), lengths))]
        for start, end in pairwise(bounds):
            yield b" ".join(spellings[words[start:end]].tolist())
