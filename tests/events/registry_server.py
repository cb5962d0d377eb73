"""A stand-in for the Schema Registry: the part of Confluent's REST API that serializers use."""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class RegistryServer(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.schemas = []
        self.credentials = None  # "user:password"
        self.failure = None  # an HTTP status to answer with, or "hang up"
        self.requests = 0
        self.compiles = True  # whether it heeds format=serialized

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def register(self, subject, body):
        body = {
            name: body[name] for name in ("schema", "schemaType", "references") if body.get(name)
        }
        if body.get("schemaType") == "AVRO":
            del body["schemaType"]  # the registry leaves out the default
        for known in self.schemas:
            if (known["subject"], known["schema"]) == (subject, body["schema"]):
                return known
        number = 1 + sum(_context(known["subject"]) == _context(subject) for known in self.schemas)
        version = 1 + sum(known["subject"] == subject for known in self.schemas)
        place = {"subject": subject, "version": version, "id": number}
        self.schemas.append(body | place | {"guid": str(uuid.UUID(int=len(self.schemas) + 1))})
        return self.schemas[-1]

    def find(self, path, form, asked_subject):
        match path:
            case ["schemas", "ids", number]:
                wanted, error = {"id": int(number)}, 40403
            case ["schemas", "guids", guid]:
                wanted, error = {"guid": guid}, 40403
            case ["subjects", subject, "versions", version]:
                wanted, error = {"subject": subject, "version": int(version)}, 40402
            case _:
                return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        for schema in self.schemas:
            if wanted.items() <= schema.items() and (
                "id" not in wanted or _is_under(schema, asked_subject)
            ):
                if schema.get("schemaType") == "PROTOBUF" and not (
                    form == "serialized" and self.compiles
                ):
                    return 200, schema | {
                        "schema": 'syntax = "proto3"; // source, not a descriptor'
                    }
                return 200, schema
        return 404, {"error_code": error, "message": "Schema not found"}


def _context(subject):
    """`:.east:` for `:.east:news-value`."""
    return subject[: subject.rfind(":") + 1]


def _is_under(schema, subject):
    """A subject is looked for in every context. Without one, only the default context is."""
    context = _context(schema["subject"])
    return schema["subject"] == context + subject if subject else not context


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests += 1
        expected = "Basic " + base64.b64encode((server.credentials or "").encode()).decode()
        if server.failure == "hang up":
            return
        if server.failure:
            self._answer(server.failure, {"error_code": server.failure, "message": "Failed"})
        elif server.credentials and self.headers["Authorization"] != expected:
            self._answer(401, {"error_code": 401, "message": "Unauthorized"})
        else:
            query = dict(parse_qsl(url.query))
            self._answer(*server.find(self._path(), query.get("format"), query.get("subject")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(200, self.server.register(self._path()[1], body))

    def _path(self):
        return [unquote(part) for part in urlsplit(self.path).path.strip("/").split("/")]

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
