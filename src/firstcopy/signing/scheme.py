"""The unit and width of a shingle."""

from dataclasses import dataclass
from typing import Literal, Self

from firstcopy.settings.shingle import Shingle

# Stored hashes are only comparable with those made the same way. Raise this with any change to
# the shingles, digests, figures or outlines that a text gives.
VERSION = 1
WORD_WIDTH = 3  # a kana is 2 wide, and a Thai letter 1


@dataclass(frozen=True)
class Scheme:
    unit: Literal["word", "char"]
    size: int

    @classmethod
    def parse(cls, spelling: str) -> Self:
        return cls(*Shingle.parse(spelling))

    @property
    def width(self) -> int:
        """Of a shingle. With char:N, every character is as wide as a word."""
        return self.size * WORD_WIDTH

    @property
    def fingerprint(self) -> str:
        return f"{self}/v{VERSION}"

    def __str__(self) -> str:
        return f"{self.unit}:{self.size}"
