"""The unit and width of a shingle."""

import re
from dataclasses import dataclass
from typing import Literal, Self

# Stored hashes are only comparable with those made the same way. Raise this with any change to
# the shingles, digests, figures or outlines that a text gives.
VERSION = 1
MAX_SIZE = 32
WORD_WIDTH = 3  # a kana is 2 wide, and a Thai letter 1


@dataclass(frozen=True)
class Scheme:
    unit: Literal["word", "char"]
    size: int

    @classmethod
    def parse(cls, spelling: str) -> Self:
        match = re.fullmatch(r"\s*(word|char)s?\s*:\s*(\d{1,9})\s*", spelling.lower())
        if not match or not 1 <= int(match[2]) <= MAX_SIZE:
            raise ValueError(
                f"{spelling!r} is not a shingle scheme: write word:N or char:N, "
                f"with N from 1 to {MAX_SIZE}, such as word:3"
            )
        return cls("word" if match[1] == "word" else "char", int(match[2]))

    @property
    def width(self) -> int:
        """Of a shingle. With char:N, every character is as wide as a word."""
        return self.size * WORD_WIDTH

    @property
    def fingerprint(self) -> str:
        return f"{self}/v{VERSION}"

    def __str__(self) -> str:
        return f"{self.unit}:{self.size}"
