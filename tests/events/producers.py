"""Values as confluent-kafka's serializers write them."""

import json

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, text_format, timestamp_pb2
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

BYLINE_PROTO = """
    name: "byline.proto" package: "desk" syntax: "proto3"
    message_type { name: "Byline" field { name: "site_name" number: 1 type: TYPE_STRING } }
"""
NEWS_PROTO = """
    name: "news.proto" package: "news" syntax: "proto3"
    dependency: ["byline.proto", "google/protobuf/timestamp.proto"]
    enum_type { name: "Language" value { name: "EN" number: 0 } value { name: "FR" number: 1 } }
    message_type { name: "Note" field { name: "content" number: 1 type: TYPE_BYTES } }
    message_type {
        name: "Feed"
        nested_type {
            name: "Article"
            field { name: "id" number: 1 type: TYPE_INT64 }
            field { name: "body" number: 2 type: TYPE_STRING label: LABEL_REPEATED }
            field { name: "at" number: 3 type_name: ".google.protobuf.Timestamp" }
            field { name: "byline" number: 4 type_name: ".desk.Byline" }
            field { name: "language" number: 5 type_name: ".news.Language" }
            field { name: "tags" number: 6 type_name: "TagsEntry" label: LABEL_REPEATED }
            nested_type {
                name: "TagsEntry" options { map_entry: true }
                field { name: "key" number: 1 type: TYPE_STRING }
                field { name: "value" number: 2 type: TYPE_STRING }
            }
        }
    }
"""


class Producers:
    def __init__(self, url):
        self._client = SchemaRegistryClient({"url": url})
        self._pool = descriptor_pool.DescriptorPool()
        self._pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
        for source in (BYLINE_PROTO, NEWS_PROTO):
            file = text_format.Parse(source, descriptor_pb2.FileDescriptorProto())
            self._pool.AddSerializedFile(file.SerializeToString())

    def avro(self, value, headers=None, conf=None, **types):
        """A record whose fields are strings, but for those in `types`."""
        fields = [{"name": name, "type": types.get(name, "string")} for name in value]
        schema = json.dumps({"type": "record", "name": "Article", "fields": fields})
        return AvroSerializer(self._client, schema, conf=conf)(value, _context(headers))

    def protobuf(self, value, message="news.Feed.Article"):
        kind = GetMessageClass(self._pool.FindMessageTypeByName(message))
        return ProtobufSerializer(kind, self._client)(ParseDict(value, kind()), _context())

    def json(self, value):
        schema = json.dumps({"title": "Article", "type": "object", "required": list(value)})
        return JSONSerializer(schema, self._client)(value, _context())


def _context(headers=None):
    return SerializationContext("news", MessageField.VALUE, headers)
