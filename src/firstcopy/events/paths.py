"""Where a field is: a dotted path into the value, `@key` or `@header.NAME`."""

from collections.abc import Iterator, Sequence

import msgspec

from firstcopy.events.cells import Rows
from firstcopy.events.columnar import Faults, Records, read_each
from firstcopy.events.formats import Column, Format, Picker, decode_json
from firstcopy.events.model import Record
from firstcopy.kernels.strings import Strings

KEY = "@key"
HEADER = "@header."


def column_reader(form: Format, fields: Sequence[str | None]) -> Picker:
    """Its columns are these fields. Those of a fault are None."""
    inside = [field for field in fields if field and not outside_value(field)]
    roots = roots_of(inside)
    pick_roots = form.picker(roots)

    def read(records: Records, faults: Faults) -> list[Column]:
        if isinstance(records, Rows):
            columns = records.values.pick(roots, faults)
        else:
            columns = pick_roots(records, faults)
        top = dict(zip(roots, columns, strict=True))
        return [_column(field, top, records, faults) for field in fields]

    return read


def roots_of(fields: Sequence[str]) -> list[str]:
    """The top-level names under which these may be. A name may have dots in it."""
    return list(dict.fromkeys(root for field in fields for root in (field, field.split(".")[0])))


def _column(field: str | None, top: dict[str, Column], records: Records, faults: Faults) -> Column:
    if not field:
        return Strings.absent(len(records))
    if field not in top:
        return [None if at in faults else from_record(one, field) for at, one in enumerate(records)]
    root, _, rest = field.partition(".")
    if not rest:
        return top[field]

    def inner(node: object) -> object:
        return from_value(node, rest)

    found = read_each(inner, top[root], faults, None)
    # A name may have dots in it.
    return [one if whole is None else whole for whole, one in zip(top[field], found, strict=True)]


def split(setting: str | None) -> list[str]:
    """The fields of `--id` or `--scope`."""
    return setting.split(",") if setting else []


def parents(fields: Sequence[str]) -> list[str]:
    """`a` and `a.b`, for `a.b.c`."""
    inside = [field for field in fields if not outside_value(field)]
    return sorted({field[:at] for field in inside for at, c in enumerate(field) if c == "."})


def outside_value(field: str) -> bool:
    """Of a setting that names several fields, whether every one is."""
    return all(part == KEY or part.startswith(HEADER) for part in field.split(","))


def from_record(record: Record, field: str) -> bytes | None:
    if field == KEY:
        return record.key
    wanted = field.removeprefix(HEADER)
    # Of several headers with one name, Kafka's clients take the last.
    return next((value for name, value in reversed(record.headers or ()) if name == wanted), None)


def from_value(node: object, path: str) -> object:
    """What is at `path`, or None. A step into a list is an index, or else visits every item."""
    if isinstance(node, str):
        node = _embedded(node)
    step, _, rest = path.partition(".")
    if isinstance(node, dict):
        if (whole := node.get(path)) is not None or not rest:  # a name may have dots in it
            return whole
        return from_value(node.get(step), rest)
    if not isinstance(node, list):
        return None
    if not (step.isascii() and step.isdigit()):
        return [found for item in node if (found := from_value(item, path)) is not None] or None
    item = node[int(step)] if int(step) < len(node) else None
    return from_value(item, rest) if rest else item


def _embedded(text: str) -> object:
    """Some envelopes, such as Debezium's for MongoDB, hold their JSON in a string."""
    if not text.startswith(("{", "[")):
        return None
    try:
        return decode_json(text.encode())
    except msgspec.DecodeError:
        return None


def leaves(node: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Every value that is neither an object nor a list, with a path that reaches it."""
    pending = [(path, node)]
    while pending:
        path, node = pending.pop()
        if isinstance(node, dict):
            # Cut short, or a long name above many values would be copied for each of them.
            prefix = path[:200] + "." if path else ""
            pending += [(f"{prefix}{name}", item) for name, item in reversed(node.items())]
        elif isinstance(node, list):
            pending += [(path, item) for item in reversed(node)]
        else:
            yield path, node
