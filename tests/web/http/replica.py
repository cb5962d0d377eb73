"""The real server on a real engine, and a client that holds each response to the description."""

import json
from contextlib import ExitStack
from http.client import HTTPConnection
from itertools import count

import yaml
from jsonschema import Draft202012Validator

from firstcopy.demo import FEED
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Record
from firstcopy.matching.engine import Engine
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings
from firstcopy.web.http.check import OPENAPI, serving
from firstcopy.web.http.checker import Checker

TOKEN = "only-for-tests-0123456789"
DESCRIPTION = yaml.safe_load(OPENAPI.read_text())
STORIES = {story["id"]: story for story in map(json.loads, FEED.read_bytes().splitlines())}


def encoded(event):
    return json.dumps(event).encode() if isinstance(event, dict) else event


class Client:
    def __init__(self, port):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=120)

    def check(self, event, query="", headers=None):
        """The status and the body."""
        headers = {"Authorization": f"Bearer {TOKEN}"} if headers is None else headers
        self.connection.request("POST", f"/v1/check?{query}", encoded(event), headers)
        self.response = response = self.connection.getresponse()
        body = json.load(response)
        described = DESCRIPTION["paths"]["/v1/check"]["post"]["responses"][str(response.status)]
        if "$ref" in described:
            described = DESCRIPTION["components"]["responses"][described["$ref"].split("/")[-1]]
        schema = described["content"][response.headers["Content-Type"]]["schema"]
        Draft202012Validator(schema | {"components": DESCRIPTION["components"]}).validate(body)
        return response.status, body


class Replica(ExitStack):
    def __init__(self, directory, table=False, **values):
        super().__init__()
        values = {"preset": "news", "input": "news"} | values  # the sample is wire copy
        values |= {"check_listen": "127.0.0.1:0", "check_token": TOKEN}
        self.settings = build_settings(ServiceSettings, values)
        settings = self.settings.for_table() if table else self.settings
        self.engine = self.enter_context(Engine(settings, directory, table=table))
        self.checker = Checker(self.settings)
        self.checker.offer(self.engine)
        self.port = self.enter_context(serving(self.checker, self.settings))
        self.client = self.new_client()
        self.check = self.client.check
        self._offsets = count()

    def new_client(self):
        client = Client(self.port)
        self.callback(client.connection.close)
        return client

    def publish(self, story, **record):
        """Judges an event as the stream does, and returns its lineage."""
        record = Record(encoded(story), "news:0", next(self._offsets), **record)
        [event] = open_decoder(self.engine.settings).decode([record])
        judgement = self.engine.judge(self.engine.sign([event]))
        self.engine.store.apply(judgement.delta)
        return self.engine.lineage(event, judgement.verdicts[0])
