"""Avro, Protobuf and JSON Schema in the Confluent wire format."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from confluent_kafka.schema_registry import Schema

from firstcopy.events.avro import AvroReader
from firstcopy.events.formats import Format, parse_json
from firstcopy.events.model import Record, Stopped, Unreadable
from firstcopy.events.paths import HEADER, from_record
from firstcopy.events.protobuf import ProtobufReader
from firstcopy.events.registry_client import PatientClient
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import excerpt

# Newer producers can put in this header what otherwise starts the value.
SCHEMA_HEADER = HEADER + "__value_schema_id"
_PREFIX_SIZES = {b"\0": 5, b"\1": 17}  # by magic byte, which an id or a GUID follows

_Reader = tuple[str, Callable[[bytes], object]]  # with the name of its format


class Registry(Format):
    """Reads each record with the schema that it was written with, so schemas may evolve."""

    def __init__(self, settings: EngineSettings, stopping: threading.Event) -> None:
        self._first_text_field = settings.text[0]
        self._client = PatientClient(settings, stopping)
        # A client caches one form of each schema, and Protobuf needs the compiled one.
        self._compiled_client = PatientClient(settings, stopping)
        self._readers: dict[tuple[str, bytes], _Reader] = {}

    def parse(self, record: Record) -> dict[str, Any]:
        framed = (from_record(record, SCHEMA_HEADER) or b"") + (record.value or b"")
        size = _PREFIX_SIZES.get(framed[:1])
        # An id is a positive Java int, and a registry has no proper answer for any other.
        if not size or len(framed) < size or (size == 5 and framed[1] > 127):
            raise Unreadable("not in the Schema Registry's wire format: it names no schema")
        topic, prefix = record.partition.rpartition(":")[0], framed[:size]
        if (topic, prefix) not in self._readers:
            try:
                self._readers[topic, prefix] = self._reader(topic, prefix)
            except (Unreadable, Stopped):
                raise
            except Exception as error:  # each library has errors of its own
                name = f"the Schema Registry's schema {_name(prefix)}"
                raise Unreadable(f"{name} cannot be used: {_cause(error)}") from None
        kind, read = self._readers[topic, prefix]
        try:
            parsed = read(framed[size:])
        except Unreadable:
            raise
        except RecursionError:
            raise Unreadable("nested too deeply") from None
        except Exception as error:  # bad bytes raise anything from EOFError to OverflowError
            cause = _cause(error)
            raise Unreadable(f"not valid {kind} for schema {_name(prefix)}: {cause}") from None
        return parsed if isinstance(parsed, dict) else {self._first_text_field: parsed}

    def _reader(self, topic: str, prefix: bytes) -> _Reader:
        schema = _schema(self._client, topic, prefix)
        if schema.schema_type == "PROTOBUF":
            compiled = _schema(self._compiled_client, topic, prefix, "serialized")
            return "Protobuf", ProtobufReader(compiled, self._compiled_client)
        if schema.schema_type == "JSON":
            # Whether an event keeps to its schema is for its consumers to say.
            return "JSON", parse_json
        return "Avro", AvroReader(schema, self._client)


def _name(prefix: bytes) -> int | str:
    return str(UUID(bytes=prefix[1:])) if prefix[0] else int.from_bytes(prefix[1:])


def _cause(error: Exception) -> str:
    return excerpt(str(error) or type(error).__name__, 160)


def _schema(client: PatientClient, topic: str, prefix: bytes, form: str | None = None) -> Schema:
    """An id counts only within a context, which the registry finds by the subject."""
    name = _name(prefix)
    if isinstance(name, str):
        return client.get_schema_by_guid(name, fmt=form)
    with suppress(Unreadable):  # a producer may name its subjects in another way
        return client.get_schema(name, f"{topic}-value", fmt=form)
    return client.get_schema(name, fmt=form)
