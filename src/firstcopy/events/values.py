"""A field's value, whatever its type, as a name or as text."""

import unicodedata
from collections.abc import Iterator

import msgspec

from firstcopy.events import debezium
from firstcopy.events.formats import to_text
from firstcopy.events.links import data_address
from firstcopy.events.paths import leaves

_PART_TEXTS = ("text", "content")  # as chats and rich-text editors name them


def as_name(value: object) -> str | None:
    """An id or a scope. 7, 7.0 and "7" are one name; null and "" are none."""
    if isinstance(value, str):
        return value or None
    if value is None:
        return None
    if isinstance(value, bytes):
        return _spelled(value) or None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | dict | list):
        return (
            msgspec.json.encode(value, order="sorted", enc_hook=str).decode()
            if value not in ({}, [])
            else None
        )
    return str(value)


def as_label(value: object) -> str | None:
    """A name that a person may have typed: padding and the encoding of accents do not count."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()) or None
    return as_name(value)


def as_unordered_label(value: object) -> str | None:
    """Nor does the order of a list, such as an alert's zones."""
    if type(value) is list:
        value = sorted(value, key=lambda item: (as_name(item) or "", type(item).__name__))
    return as_label(value)


def _spelled(raw: bytes) -> str:
    """Keys that are text stand as they are; others, such as Avro or integers, in hexadecimal."""
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return "0x" + raw.hex()
    return text if text.isprintable() or min(raw) >= ord(" ") else "0x" + raw.hex()


def as_text(value: object) -> str | None:
    """The text in a field, where a list's parts are paragraphs. An object alone holds none."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(as_text, _parts(value)))) or None
    if isinstance(value, bytes):
        return to_text(value)
    if isinstance(value, dict):
        return debezium.from_map(value)
    return None if isinstance(value, bool) else as_name(value)


def attachments(value: object) -> list[str]:
    """An address for each part of a list that has no text, such as a picture or a tool call."""
    if not isinstance(value, list):
        return []
    return [_address(part) for part in _parts(value) if isinstance(part, dict)]


def _parts(items: list[object]) -> Iterator[object]:
    """The items of a list at any depth. An object stands for its text, if it has one."""
    for item in items:
        if isinstance(item, list):
            yield from _parts(item)
        elif isinstance(item, dict) and (inner := [item[n] for n in _PART_TEXTS if item.get(n)]):
            yield from _parts(inner)
        else:
            yield item


def _address(part: dict[str, object]) -> str:
    # In a table, a part has the fields of all other parts too, as nulls.
    fields = sorted(f"{path}={leaf}" for path, leaf in leaves(part) if leaf is not None)
    return data_address(repr(fields))
