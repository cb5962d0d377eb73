"""How a text becomes shingles. Hashes are only comparable with those made the same way."""

from dataclasses import dataclass
from typing import Literal, Self

from firstcopy.settings.shingle import Shingle

# Raise this with any change to the shingles or digests that a text gives. State goes on under
# the version that it began with. The first reads addresses as words, and folds no Arabic.
VERSION = 2
WORD_WIDTH = 3  # a kana is 2 wide, and a Thai letter 1


@dataclass(frozen=True)
class Scheme:
    unit: Literal["word", "char"]
    size: int
    version: int = VERSION

    @classmethod
    def parse(cls, spelling: str) -> Self:
        """From a setting, such as word:3, or a fingerprint, such as word:3/v1."""
        shingle, marked, version = spelling.partition("/v")
        return cls(*Shingle.parse(shingle), int(version) if marked else VERSION)

    @property
    def width(self) -> int:
        """Of a shingle. With char:N, every character is as wide as a word."""
        return self.size * WORD_WIDTH

    @property
    def follows_from_tokens(self) -> bool:
        """Whether an entry's tokens give its shingles, which then need not be stored."""
        return self.unit == "word" and self.version > 1

    @property
    def fingerprint(self) -> str:
        return f"{self}/v{self.version}"

    def __str__(self) -> str:
        return f"{self.unit}:{self.size}"
