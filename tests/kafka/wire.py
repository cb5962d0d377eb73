"""Writes a record that the Python client would not, by speaking Kafka's protocol."""

import socket
import struct
import time


def produce_with_header_name(kafka, topic, value, name):
    record = b"\0" + _varint(0) * 2 + _varint(-1) + _sized(value)
    record += _varint(1) + _sized(name) + _sized(b"value")
    now = int(time.time() * 1000)
    checked = struct.pack(">hiqqqhii", 0, 0, now, now, -1, -1, -1, 1) + _sized(record)
    batch = struct.pack(">qiibI", 0, 9 + len(checked), 0, 2, _crc32c(checked)) + checked
    request = struct.pack(">hhih", 0, 3, 1, -1)  # Produce, version 3
    request += struct.pack(">hhiih", -1, -1, 30_000, 1, len(topic)) + topic.encode()
    request += struct.pack(">iii", 1, 0, len(batch)) + batch
    host, port = kafka.bootstrap_servers.rsplit(":", 1)
    with socket.create_connection((host, int(port))) as broker, broker.makefile("rb") as answers:
        broker.sendall(struct.pack(">i", len(request)) + request)
        answer = answers.read(int.from_bytes(answers.read(4)))
    assert struct.unpack_from(">h", answer, 18 + len(topic)) == (0,)


def _varint(number):
    rest, encoded = number << 1 ^ number >> 63, b""
    while rest > 0x7F:
        rest, encoded = rest >> 7, encoded + bytes([rest & 0x7F | 0x80])
    return encoded + bytes([rest])


def _sized(data):
    return _varint(len(data)) + data


def _crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF
