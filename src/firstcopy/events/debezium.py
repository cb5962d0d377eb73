"""What Debezium writes in place of a large column that an update left unchanged."""

import base64

_MARK = "__debezium_unavailable_value"

# As `values.as_text` gives them, for each type of column.
PLACEHOLDERS = (  # not a set, which would hash every text
    _MARK,  # text, JSON, bytes, and arrays of those
    base64.b64encode(_MARK.encode()).decode(),  # bytes, in JSON
    _MARK.encode().hex(),
    "\n\n".join(map(str, _MARK.encode())),  # an array of numbers
    f'{{"{_MARK}":"{_MARK}"}}',  # hstore
)


def from_map(column: dict[str, object]) -> str | None:
    """An hstore column may come as an object."""
    return _MARK if _MARK in column else None
