"""Invented words. They have no digits, or replacing one would replace a figure."""

_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def word(name):
    return "w" + str(name).translate(_LETTERS)
