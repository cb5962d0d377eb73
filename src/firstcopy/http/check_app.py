"""The HTTP side of a check, as an ASGI application."""

import asyncio
import hashlib
import hmac
import logging
import time
from concurrent.futures import Executor
from http import HTTPStatus
from pathlib import Path
from typing import Any

import msgspec

from firstcopy.http.checker import Checker
from firstcopy.http.model import Question, Refusal
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.check import CheckSettings
from firstcopy.settings.units import format_size

logger = logging.getLogger(__name__)

OPENAPI = Path(__file__).with_name("openapi.yaml")
PATIENCE_SECONDS = 5.0  # for a question's turn and its answer together

_EXTRA_HEADERS = {
    HTTPStatus.UNAUTHORIZED: [(b"www-authenticate", b"Bearer")],
    HTTPStatus.METHOD_NOT_ALLOWED: [(b"allow", b"POST")],
    HTTPStatus.SERVICE_UNAVAILABLE: [(b"retry-after", b"1")],
}


class Application:
    def __init__(
        self, checker: Checker, settings: CheckSettings, worker: Executor, metrics: Metrics | None
    ) -> None:
        assert settings.check_token, "the settings allow no address without a token"
        self._token = _digest(settings.check_token.get_secret_value().encode())
        self._max_size = settings.check_max_size
        self._checker, self._worker, self._metrics = checker, worker, metrics
        self._openapi = OPENAPI.read_bytes()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if (scope["method"], scope["path"]) == ("GET", "/v1/openapi.yaml"):
            await _respond(send, HTTPStatus.OK, self._openapi, b"application/yaml")
            return
        started = time.perf_counter()
        body: object
        try:
            status, body = HTTPStatus.OK, await self._answer(scope, receive)
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        except Exception:
            logger.exception("a check failed")
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            body = {"error": "the check failed. The replica's log has the cause."}
        if self._metrics:
            self._metrics.checked(status, time.perf_counter() - started)
        await _respond(send, status, msgspec.json.encode(body) + b"\n", b"application/json")

    async def _answer(self, scope: Any, receive: Any) -> object:
        if scope["path"] != "/v1/check":
            raise Refusal(HTTPStatus.NOT_FOUND, "try POST /v1/check or GET /v1/openapi.yaml.")
        if scope["method"] != "POST":
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "use POST, with the event as the body.")
        headers = dict(scope["headers"])
        self._authenticate(headers.get(b"authorization", b""))
        scope["state"]["admit"]()
        question = Question.parse(scope["query_string"], await self._body(headers, receive))
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await asyncio.wrap_future(self._worker.submit(self._checker.check, question))
        except TimeoutError:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE, "this replica is too busy to answer. Try again."
            ) from None

    def _authenticate(self, authorization: bytes) -> None:
        scheme, _, token = authorization.partition(b" ")
        if (
            not hmac.compare_digest(_digest(token.strip()), self._token)
            or scheme.lower() != b"bearer"
        ):
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "the token is missing or wrong. Send the header Authorization: Bearer TOKEN.",
            )

    async def _body(self, headers: dict[bytes, bytes], receive: Any) -> bytes:
        if headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the event uncompressed.")
        self._limit(int(headers.get(b"content-length", 0)))
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message["body"]
            self._limit(len(body))
            if not message["more_body"]:
                return bytes(body)
        raise Refusal(HTTPStatus.BAD_REQUEST, "the connection ended before the event did.")

    def _limit(self, size: int) -> None:
        if size > self._max_size:
            raise Refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"the event is larger than --check-max-size ({format_size(self._max_size)}).",
            )


def _digest(token: bytes) -> bytes:
    """Digests are of one length, so comparing them does not give away even the token's."""
    return hashlib.sha256(token).digest()


async def _respond(send: Any, status: HTTPStatus, body: bytes, content_type: bytes) -> None:
    headers = [
        (b"content-type", content_type),
        (b"content-length", b"%d" % len(body)),
        (b"x-content-type-options", b"nosniff"),
        *_EXTRA_HEADERS.get(status, ()),
    ]
    await send({"type": "http.response.start", "status": int(status), "headers": headers})
    await send({"type": "http.response.body", "body": body})
