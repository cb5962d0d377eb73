"""Protobuf without generated code: message classes are made from the registry's descriptors."""

import base64
import io
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass


class ProtobufReader:
    """Reads the messages of one schema as plain data."""

    def __init__(self, schema: Schema, client: SchemaRegistryClient) -> None:
        self._client = client
        self._pool = descriptor_pool.DescriptorPool()
        self._added: set[str] = set()
        self._file = self._add_schema("firstcopy/value.proto", schema)
        self._deserializers: dict[tuple[int, ...], ProtobufDeserializer] = {}

    def __call__(self, framed: bytes) -> object:
        schema_id = SchemaId("PROTOBUF")
        schema_id.from_bytes(io.BytesIO(framed))
        indexes = tuple(schema_id.message_indexes or ())
        if indexes not in self._deserializers:
            self._deserializers[indexes] = ProtobufDeserializer(self._message_class(indexes))
        return _plain(self._deserializers[indexes](framed))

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
        file = FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or ""))
        file.name = name
        self._add_file(file)
        return file

    def _add_file(self, file: Any) -> None:
        """Imports that are not references are well known, and come with the libraries."""
        for name in file.dependency:
            if name not in self._added:
                self._added.add(name)
                known = descriptor_pool.Default().FindFileByName(name)
                self._add_file(FileDescriptorProto.FromString(known.serialized_pb))
        self._pool.Add(file)


def _plain(message: Any) -> object:
    """Unlike Protobuf's JSON, this leaves bytes as they are and keeps an enum's first value."""
    kind = message.DESCRIPTOR
    if kind.file.package == "google.protobuf" and kind.name != "Any":
        return json_format.MessageToDict(message)  # a Timestamp, a Struct or a wrapped value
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
