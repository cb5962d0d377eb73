"""The least that a CMS does to use the script: one page, and one address that gives it tokens.

It prints each article that is published as a line of JSON. docs/check.md says how to set it up.
"""

import argparse
import html
import json
import os
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl, urlsplit
from urllib.request import Request, urlopen

PAGE = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--review", default="http://127.0.0.1:9466", help="the review server")
parser.add_argument("--scope", help="the authors' scope, if the service has --scope")
parser.add_argument("--port", type=int, default=8000)
options = parser.parse_args()
if not (main_token := os.environ.get("FIRSTCOPY_REVIEW_TOKEN", "").strip()):
    parser.error("set FIRSTCOPY_REVIEW_TOKEN to the review server's token")


def mint_token() -> bytes:
    """A real CMS first checks the author's login, and takes the scope from their account."""
    request = Request(
        f"{options.review}/widget/tokens",
        data=json.dumps({"scope": options.scope}).encode(),
        headers={"Authorization": f"Bearer {main_token}"},
    )
    with urlopen(request, timeout=5) as response:
        return response.read()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/firstcopy-token":
            try:
                self.send("application/json", mint_token())
            except OSError as error:
                self.send_error(502, explain=f"The review server gave no token: {error}")
        else:
            article = dict(parse_qsl(url.query)).get("id") or uuid.uuid4().hex
            page = PAGE.substitute(review=html.escape(options.review), id=html.escape(article))
            self.send("text/html", page.encode())

    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        print(json.dumps(dict(parse_qsl(form))), flush=True)
        self.send("text/html", b'<p>Published. <a href="/">Write another</a></p>')

    def send(self, kind: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", options.port), Handler).serve_forever()
