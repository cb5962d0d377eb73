"""Invented words. They have no digits, or replacing one would replace a figure."""

import string
import zlib

_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def word(name):
    return "w" + str(name).translate(_LETTERS)


def mistyped(word, mark):
    """With a letter too many. Which, and where, follows from the mark."""
    place, letter = divmod(zlib.crc32(str(mark).encode()), 26)
    place = max(place % (len(word) + 1), 1)  # in front, an "a" would negate the word
    return word[:place] + chr(ord("a") + letter) + word[place:]


def with_wrong_letter(word, number):
    """With another last letter, one of 25. Any two of these are also one typing error apart.

    The word needs six letters or more: in a shorter one, a wrong letter makes another word.
    """
    others = string.ascii_lowercase.replace(word[-1], "")
    return word[:-1] + others[number % len(others)]
