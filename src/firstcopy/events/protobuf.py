"""Protobuf without generated code: message classes are made from the registry's descriptors."""

import base64
import io
import re
from contextlib import suppress
from importlib import import_module
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

# Files that a schema may import without a reference, since the registry has them built in.
_BUILT_IN = re.compile(r"(google/(?:protobuf|type)|confluent)(/\w+)+\.proto", re.ASCII)
_ANY_PREFIX = bytes(5)


class ProtobufReader:
    """Reads the messages of one schema as plain data."""

    def __init__(self, schema: Schema, client: SchemaRegistryClient) -> None:
        self._client = client
        self._pool = descriptor_pool.DescriptorPool()
        self._added: set[str] = set()
        self._file = self._add_schema("firstcopy/value.proto", schema)
        self._classes: dict[tuple[int, ...], Any] = {}

    def __call__(self, payload: bytes) -> object:
        schema_id = SchemaId("PROTOBUF")
        message = schema_id.from_bytes(io.BytesIO(_ANY_PREFIX + payload)).read()
        indexes = tuple(schema_id.message_indexes or ())
        if indexes not in self._classes:
            self._classes[indexes] = self._message_class(indexes)
        return _plain(self._classes[indexes].FromString(message))

    def _message_class(self, indexes: tuple[int, ...]) -> Any:
        """A record names its message by position in the schema, outermost first."""
        names, messages = [self._file.package], self._file.message_type
        for index in indexes:
            if not 0 <= index < len(messages):
                raise ValueError(f"there is no message number {index}")
            names.append(messages[index].name)
            messages = messages[index].nested_type
        return GetMessageClass(self._pool.FindMessageTypeByName(".".join(filter(None, names))))

    def _add_schema(self, name: str, schema: Schema) -> Any:
        self._added.add(name)
        for reference in schema.references or ():
            if reference.name and reference.subject and reference.name not in self._added:
                found = self._client.get_version(
                    reference.subject, reference.version or "latest", deleted=True, fmt="serialized"
                )
                self._add_schema(reference.name, found.schema)
        try:
            compiled = base64.b64decode(schema.schema_str or "", validate=True)
        except ValueError:
            raise ValueError(
                "it came as .proto text. Use a registry that gives compiled Protobuf schemas "
                "for format=serialized."
            ) from None
        file = FileDescriptorProto.FromString(compiled)
        file.name = name
        self._add_file(file)
        return file

    def _add_file(self, file: Any) -> None:
        for name in file.dependency:
            if name not in self._added:
                self._added.add(name)
                self._add_file(_built_in(name))
        self._pool.Add(file)


def _built_in(name: str) -> Any:
    """The libraries bring each as a module."""
    if not _BUILT_IN.fullmatch(name):
        raise ValueError(f"it imports {name}, but has no reference to it")
    package = "confluent_kafka.schema_registry." if name.startswith("confluent/") else ""
    module = import_module(package + name.removesuffix(".proto").replace("/", ".") + "_pb2")
    return FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)


def _plain(message: Any) -> object:
    """Unlike Protobuf's JSON, this leaves bytes as they are and keeps an enum's first value."""
    kind = message.DESCRIPTOR
    if kind.file.package == "google.protobuf" and kind.name != "Any":
        # A Timestamp, a Struct or a wrapped value. One that is out of range is read as a message.
        with suppress(ValueError, json_format.Error):
            return json_format.MessageToDict(message)
    enums = [
        (f, 0) for f in kind.fields if f.enum_type and not f.has_presence and not f.is_repeated
    ]
    return {field.name: _field(field, value) for field, value in enums + message.ListFields()}


def _field(field: Any, value: Any) -> object:
    if field.message_type and field.message_type.GetOptions().map_entry:
        of_values = field.message_type.fields_by_name["value"]
        return {str(key): _item(of_values, value[key]) for key in value}
    return [_item(field, item) for item in value] if field.is_repeated else _item(field, value)


def _item(field: Any, value: Any) -> object:
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return _plain(value) if isinstance(value, Message) else value
