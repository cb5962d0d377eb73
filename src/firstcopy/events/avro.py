"""Avro, read as leniently as Java reads it: an odd field matters only to whoever uses it."""

import io
import json
from collections.abc import Callable
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from fastavro import parse_schema, schemaless_reader
from fastavro.read import LOGICAL_READERS

_LENIENT = "lenient-"


class AvroReader:
    """Reads the values of one schema as plain data."""

    def __init__(self, schema: Schema, client: SchemaRegistryClient) -> None:
        self._client = client
        self._named: dict[str, Any] = {}
        self._added: set[tuple[str, object]] = set()
        root = self._with_references(schema)
        self._is_raw = root in ("bytes", {"type": "bytes"})  # written without a length
        # Only a parsed record carries the named types with it. This one adds no byte to a value.
        field = {"name": "value", "type": root}
        self._schema = parse_schema(
            {"type": "record", "name": "_firstcopy", "fields": [field]}, self._named
        )

    def __call__(self, payload: bytes) -> object:
        if self._is_raw:
            return payload
        wrapped: Any = schemaless_reader(io.BytesIO(payload), self._schema, None)
        return wrapped["value"]

    def _with_references(self, schema: Schema) -> Any:
        for reference in schema.references or ():
            subject, version = reference.subject or "", reference.version
            if (subject, version) not in self._added:
                self._added.add((subject, version))
                found = self._client.get_version(subject, version or "latest", deleted=True)
                parse_schema(self._with_references(found.schema), self._named)
        return _relaxed(json.loads(schema.schema_str or ""))


def _relaxed(schema: Any) -> Any:
    """Without defaults, which only another schema's values need, and with lenient logical types."""
    if isinstance(schema, list):
        return [_relaxed(branch) for branch in schema]
    if not isinstance(schema, dict):
        return schema
    relaxed = {
        key: _relaxed(part) if key in ("type", "fields", "items", "values") else part
        for key, part in schema.items()
        if key != "default"
    }
    if "logicalType" in relaxed:
        relaxed["logicalType"] = f"{_LENIENT}{relaxed['logicalType']}"
    return relaxed


def _add_lenient_reader(name: str, read: Callable[..., object]) -> None:
    kind, _, logical_type = name.partition("-")

    def read_leniently(raw: object, *schemas: object) -> object:
        try:
            return read(raw, *schemas)
        except (ValueError, ArithmeticError, KeyError, TypeError):
            # Not the bare number, which could pass for a time in another unit.
            return raw if isinstance(raw, str) else f"{logical_type} {raw!r}"

    LOGICAL_READERS[f"{kind}-{_LENIENT}{logical_type}"] = read_leniently


for _name, _read in list(LOGICAL_READERS.items()):
    _add_lenient_reader(_name, _read)
