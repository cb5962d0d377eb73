"""Kafka's AlterClientQuotas request, which librdkafka lacks."""

import socket
import struct

_ALTER_CLIENT_QUOTAS = 49


def alter_quota(address, client_id, rates):
    """Asks one broker. Returns whether the change was accepted."""
    header = struct.pack(">hhi", _ALTER_CLIENT_QUOTAS, 0, 1) + _string("tests")
    entity = _array([_string("client-id") + _string(client_id)])
    changes = [_string(k) + struct.pack(">d?", v or 0, v is None) for k, v in rates.items()]
    request = header + _array([entity + _array(changes)]) + struct.pack(">?", False)
    host, port = address.split(":")
    try:
        with socket.create_connection((host, int(port)), timeout=10) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            with connection.makefile("rb") as answer:
                *_size_id_throttle_and_count, error = struct.unpack(">iiiih", answer.read(18))
    except (OSError, struct.error):
        return False
    return error == 0


def _string(text):
    return struct.pack(">h", -1) if text is None else struct.pack(">h", len(text)) + text.encode()


def _array(items):
    return struct.pack(">i", len(items)) + b"".join(items)
