"""One JSON array, an item at a time. Each keeps its bytes, but for line breaks and indents."""

import codecs
import json
import re
from collections.abc import Iterator

from firstcopy.events.batches import batches
from firstcopy.events.columnar import Records
from firstcopy.events.model import Record
from firstcopy.files.formats.reading import Broken, Reading
from firstcopy.settings.units import format_size

_SPACE = re.compile(r"[ \t\r\n]*")
_START = re.compile(rb"\s*\[\s*(?:[{\]]|\Z)")
_LINES_OF_JSON = re.compile(rb"\s*\[[^\n]*\]\r?\n[{\[]")
_CUT_SHORT = "its JSON array is cut short. Copy or download it again."
_LONGEST_TOKEN = len(r"\ud83d\ude00")
# Only the end of each item is wanted of it.
_scan = json.JSONDecoder(parse_int=len, parse_float=len, strict=False).raw_decode


def is_array(start: bytes) -> bool:
    return bool(_START.match(start)) and not _LINES_OF_JSON.match(start)


def read_array(blocks: Iterator[bytes], name: str, reading: Reading) -> Iterator[Records]:
    items = _Items(blocks, reading.max_size)
    records = (Record(item, name, number) for number, item in enumerate(items, 1))
    return map(Records.of, batches(records, lambda one: len(one.value or b""), reading.block_bytes))


class _Items:
    def __init__(self, blocks: Iterator[bytes], max_size: int) -> None:
        self._blocks, self._longest = blocks, 2 * max_size + 2**20
        # In Latin-1 a character is a byte. What the bytes spell is for the decoder to say.
        self._text, self._at = next(blocks).removeprefix(codecs.BOM_UTF8).decode("latin-1"), 0
        self._count = 0

    def __iter__(self) -> Iterator[bytes]:
        self._pass_over("[")
        while self._peek() != "]":
            if self._count:
                self._pass_over(",")
            yield self._item()
        self._pass_over("]")
        if self._peek():
            raise Broken("there is more after the end of its JSON array. Give each array a file.")

    def _item(self) -> bytes:
        self._count += 1
        if not self._peek():
            raise Broken(_CUT_SHORT)
        while True:
            try:
                end = _scan(self._text, self._at)[1]
                # A number may go on in the next block.
                if self._text[end - 1] in '}]"' or self._text[end : end + 3].strip(".eE+-"):
                    break
            except RecursionError:
                raise Broken(f"item {self._count:,} is nested too deeply.") from None
            except json.JSONDecodeError as error:
                rest = self._text[error.pos :]
                may_go_on = len(rest) <= _LONGEST_TOKEN and "]" not in rest
                if not may_go_on and not error.msg.startswith("Unterminated"):
                    raise Broken(f"item {self._count:,} is not valid JSON: {error.msg}.") from None
            if len(self._text) - self._at > self._longest:
                raise Broken(
                    f"item {self._count:,} does not end within {format_size(self._longest)}. "
                    "Mend it, or raise --max-event-size."
                )
            if not self._read_on():
                raise Broken(_CUT_SHORT)
        item, self._at = self._text[self._at : end].encode("latin-1"), end
        return b" ".join(map(bytes.strip, item.splitlines()))

    def _pass_over(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            raise Broken(f"a comma is missing after item {self._count:,}." if found else _CUT_SHORT)
        self._at += 1

    def _peek(self) -> str:
        """The next character that is not a space. Empty at the end of the file."""
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def _read_on(self) -> bool:
        block = next(filter(None, self._blocks), b"")
        self._text, self._at = self._text[self._at :] + block.decode("latin-1"), 0
        return bool(block)
