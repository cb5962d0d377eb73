"""A field's value, whatever its type, as a name or as text."""

import unicodedata

import msgspec

from firstcopy.events import debezium
from firstcopy.events.formats import to_text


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
    """The text in a field, where a list's items are paragraphs. An object holds none."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n\n".join(filter(None, map(as_text, value))) or None
    if isinstance(value, bytes):
        return to_text(value)
    if isinstance(value, dict):
        return debezium.from_map(value)
    return None if isinstance(value, bool) else as_name(value)
