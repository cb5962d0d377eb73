"""The unit and width of a shingle, as they are typed."""

import re
from typing import Literal, NamedTuple, Self

MAX_SIZE = 32


class Shingle(NamedTuple):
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

    def __str__(self) -> str:
        return f"{self.unit}:{self.size}"
