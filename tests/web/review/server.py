"""`firstcopy review` in this process or in its own, and a client for it."""

import json
import re
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

import click
import lxml.html

from firstcopy.cli.options import settings_options
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.review.server import serving
from tests.support.processes import wait_for
from tests.support.service import Service

TOKEN = "a-token-for-the-review-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Answer(NamedTuple):
    status: int
    headers: object
    text: str


class Client:
    """Of a server at `address`. It follows no redirect and keeps no cookie."""

    bearer = BEARER

    def of_scope(self, scope):
        """Another client, with the token of that scope."""
        client = Client()
        client.address = self.address
        client.token = json.loads(self.request("/v1/tokens", {"scope": scope}).text)["token"]
        client.bearer = {"Authorization": f"Bearer {client.token}"}
        return client

    def request(self, path, form=None, headers=None):
        headers = self.bearer if headers is None else headers
        body = None if form is None else urlencode(form, doseq=True)
        with closing(HTTPConnection(self.address, timeout=30)) as connection:
            connection.request("GET" if form is None else "POST", path, body, headers)
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())

    def json(self, path, status=200, **query):
        answer = self.request(f"{path}?{urlencode(query)}" if query else path)
        assert answer.status == status, answer.text
        return json.loads(answer.text)

    def events(self, **query):
        """Every page of a search."""
        found, query = [], {"limit": 200} | query
        while True:
            page = self.json("/v1/events", **query)
            found += page["events"]
            if not page["next"]:
                return found
            query["after"] = page["next"]

    def ids(self, **query):
        return [event["id"] for event in self.events(**query)]

    def wait_for_events(self, count):
        wait_for(lambda: sum(self.counts().values()) == count, f"{count} events", 60)

    def act(self, action, *sources, headers=None):
        """As the button does. Gives the page with the answer."""
        form = {"action": action, "source": sources}
        asked = self.request("/act", form, self.bearer | (headers or {}))
        assert asked.status == 303, asked.text

        def answer():
            page = self.request(asked.headers["location"][1:]).text
            return "refresh" not in page and page

        return wait_for(answer, "the answer", 60)

    def words(self, path):
        """The main part of a page, as it is read."""
        [main] = lxml.html.fromstring(self.request(path).text).iter("main")
        return " ".join(" ".join(main.itertext()).split())

    def form(self, path, action):
        """What a browser sends for the button with this value."""
        page = lxml.html.fromstring(self.request(path).text)
        [button] = page.xpath("//button[@value=$value]", value=action)
        return [*next(button.iterancestors("form")).form_values(), (button.get("name"), action)]

    def counts(self):
        """As the tabs show them."""
        tabs = re.findall(r'"\./([\w-]+)".*class="count">([\d,]+)', self.request("/actions").text)
        return {name: int(count.replace(",", "")) for name, count in tabs}


class InProcess(Client, ExitStack):
    """Quicker to start than a process. It takes the command's arguments."""

    def __init__(self, *arguments):
        super().__init__()

        @click.command
        @click.argument("files", nargs=-1)
        @settings_options(ReviewSettings)
        def start(files, settings):
            self.database = settings.database
            self.server = self.enter_context(serving(settings, files))

        given = ["--listen", "127.0.0.1:0", "--review-token", TOKEN, *map(str, arguments)]
        start.main(given, standalone_mode=False)
        self.address = f"127.0.0.1:{self.server.port}"

    def wait_until_ready(self):
        wait_for(lambda: self.request("/readyz").status == 200, "readiness", 60)
        return self


class Review(Client, Service):
    def __init__(self, directory, *arguments, env=None):
        self.database = directory / "review.sqlite"
        env = {"FIRSTCOPY_REVIEW_TOKEN": TOKEN} | (env or {})
        super().__init__(directory, *arguments, "--database", self.database, env=env)

    def command(self):
        arguments = ["--listen", self.address, *self.arguments]
        return [sys.executable, "-m", "firstcopy", "review", *arguments]
