"""Invented words. They have no digits, or replacing one would replace a figure."""

import zlib

_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def word(name):
    return "w" + str(name).translate(_LETTERS)


def mistyped(word, mark):
    """With a letter too many. Which, and where, follows from the mark."""
    place, letter = divmod(zlib.crc32(str(mark).encode()), 26)
    place %= len(word) + 1
    return word[:place] + chr(ord("a") + letter) + word[place:]
