"""A check's request and response, and the refusal that any endpoint may raise."""

from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qsl

from msgspec import Struct

from firstcopy.events.model import Headers
from firstcopy.matching.verdict import Difference, Outcome, Reason
from firstcopy.terminal import excerpt

DEFAULT_K = 5
LARGEST_K = 100
LARGEST_PARTITION = 2**31 - 1
HEADER_PREFIX = "header."


class Refusal(Exception):
    """Its message says what the client should do."""

    def __init__(self, status: HTTPStatus, message: str, shard: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": message} | ({} if shard is None else {"shard": shard})


class CheckRequest(Struct):
    """A record as it would be produced, and how many matches to name."""

    value: bytes
    key: bytes | None
    headers: Headers
    partition: int | None
    k: int
    least: float | None = None
    draft: bool = False  # the value is a `Draft` instead
    input: str | None = None  # the topic that it would go to

    @classmethod
    def parse(cls, query: bytes, body: bytes) -> "CheckRequest":
        question = cls(body, None, [], None, DEFAULT_K)
        # Latin-1 carries any bytes through, and a key need not be text.
        pairs = parse_qsl(query.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
        for name, typed in pairs:
            if name == "k":
                question.k = _whole_number(name, typed, 1, LARGEST_K)
            elif name == "least":
                question.least = _score(typed)
            elif name == "partition":
                question.partition = _whole_number(name, typed, 0, LARGEST_PARTITION)
            elif name == "format":
                if typed != "draft":
                    raise Refusal(HTTPStatus.BAD_REQUEST, "format must be draft, or left out.")
                question.draft = True
            elif name == "input":
                question.input = typed
            elif name == "key":
                question.key = typed.encode("latin-1")
            elif name.startswith(HEADER_PREFIX):
                header = name.removeprefix(HEADER_PREFIX).encode("latin-1").decode(errors="replace")
                question.headers.append((header, typed.encode("latin-1")))
            else:
                raise Refusal(
                    HTTPStatus.BAD_REQUEST,
                    f"unknown parameter {excerpt(name)}. "
                    "Use k, least, format, input, key, header.NAME or partition.",
                )
        return question


class Match(Struct, omit_defaults=True):
    id: str | None
    source: str
    time: str
    similarity: float
    relation: str | None = None
    story: str | None = None
    span: tuple[int, int] | None = None  # of `CheckResponse.text`
    origin: str | None = None


class CheckResponse(Struct, omit_defaults=True):
    outcome: Outcome
    reason: Reason
    threshold: float
    matches: list[Match]
    difference: Difference | None = None
    words: str | None = None  # those of the event that show its difference
    differs_from: Match | None = None
    only_boilerplate: bool = False  # is what it shares with that one
    replaces: Match | None = None
    story: str | None = None
    text: str | None = None  # as it was compared, where a match has a span


def _score(typed: str) -> float:
    with suppress(ValueError):
        if 0 <= (score := float(typed)) <= 1:
            return score
    raise Refusal(HTTPStatus.BAD_REQUEST, "least must be a number from 0 to 1, such as 0.4.")


def _whole_number(name: str, typed: str, least: int, most: int) -> int:
    if typed.isdecimal() and len(typed) <= len(str(most)) and least <= int(typed) <= most:
        return int(typed)
    raise Refusal(HTTPStatus.BAD_REQUEST, f"{name} must be a whole number from {least} to {most}.")
