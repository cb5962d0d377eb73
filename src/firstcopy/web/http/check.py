"""Serves `POST /v1/check` and its description."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from firstcopy.observe.metrics import Metrics
from firstcopy.settings.check import CheckSettings
from firstcopy.settings.units import format_size
from firstcopy.web.http.checker import Checker
from firstcopy.web.http.model import CheckRequest, CheckResponse, Refusal
from firstcopy.web.http.requests import has_bearer, read_body
from firstcopy.web.http.server import listen, running

logger = logging.getLogger(__name__)

OPENAPI = Path(__file__).with_name("openapi.yaml")
TIMEOUT_SECONDS = 5.0  # for a question's turn and its answer together

_NO_SNIFFING = {"x-content-type-options": "nosniff"}
_EXTRA_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"www-authenticate": "Bearer"},
    HTTPStatus.METHOD_NOT_ALLOWED: {"allow": "POST"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"retry-after": "1"},
}


@contextmanager
def serving(
    checker: Checker, settings: CheckSettings, metrics: Metrics | None = None
) -> Iterator[int]:
    """Answer on --check-listen until the block ends. Yields the port, for those who gave 0."""
    # One worker: however many clients ask, the stream shares its processors with a single thread.
    worker = ThreadPoolExecutor(1, thread_name_prefix="check-worker")
    with listen(settings.check_listen or "", "--check-listen") as listener, worker:
        endpoints = _CheckEndpoints(checker, settings, worker, listener.admit, metrics)
        with running(endpoints.application(), listener, keep_alive=True):
            host, port = listener.getsockname()[:2]
            logger.info("serving /v1/check on %s, port %d", host, port)
            yield port


class _CheckEndpoints:
    def __init__(
        self,
        checker: Checker,
        settings: CheckSettings,
        worker: Executor,
        admit: Callable[[Request], None],
        metrics: Metrics | None,
    ) -> None:
        assert settings.check_token, "the settings allow no address without a token"
        self._token = settings.check_token.get_secret_value()
        self._max_size = settings.check_max_size
        self._checker, self._worker, self._admit, self._metrics = checker, worker, admit, metrics
        self._openapi = OPENAPI.read_bytes()

    def application(self) -> Starlette:
        application = Starlette(
            routes=[
                Route("/v1/check", self._check, methods=["POST"]),
                Route("/v1/openapi.yaml", self._describe),
            ]
        )
        for status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            application.add_exception_handler(status, self._no_route)
        return application

    async def _describe(self, _: Request) -> Response:
        return Response(self._openapi, headers=_NO_SNIFFING, media_type="application/yaml")

    async def _no_route(self, request: Request, _: Exception) -> Response:
        if request.scope["path"] == "/v1/check":
            status, advice = HTTPStatus.METHOD_NOT_ALLOWED, "use POST, with the event as the body."
        else:
            status, advice = HTTPStatus.NOT_FOUND, "try POST /v1/check or GET /v1/openapi.yaml."
        return self._counted(status, {"error": advice}, 0.0)

    async def _check(self, request: Request) -> Response:
        started = time.perf_counter()
        body: object
        try:
            status, body = HTTPStatus.OK, await self._answer(request)
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        except Exception:
            logger.exception("a check failed")
            status = HTTPStatus.INTERNAL_SERVER_ERROR
            body = {"error": "the check failed. The replica's log has the cause."}
        return self._counted(status, body, time.perf_counter() - started)

    def _counted(self, status: HTTPStatus, body: object, seconds: float) -> Response:
        if self._metrics:
            self._metrics.checked(status, seconds)
        headers = _NO_SNIFFING | _EXTRA_HEADERS.get(status, {})
        return Response(msgspec.json.encode(body) + b"\n", status, headers, "application/json")

    async def _answer(self, request: Request) -> CheckResponse:
        if not has_bearer(request, self._token):
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "the token is missing or wrong. Send the header Authorization: Bearer TOKEN.",
            )
        self._admit(request)
        too_large = f"the event is larger than --check-max-size ({format_size(self._max_size)})."
        body = await read_body(request, self._max_size, too_large)
        question = CheckRequest.parse(request.scope["query_string"], body)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await asyncio.wrap_future(self._worker.submit(self._checker.check, question))
        except TimeoutError:
            raise Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE, "this replica is too busy to answer. Try again."
            ) from None
