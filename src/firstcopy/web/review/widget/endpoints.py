"""Serves the script, mints its tokens and answers its checks."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from firstcopy.settings.review import ReviewSettings
from firstcopy.terminal import excerpt
from firstcopy.web.http.checker import decoder_without_retries
from firstcopy.web.http.draft import Draft, scope_named
from firstcopy.web.http.model import Refusal
from firstcopy.web.http.requests import bearer, read_body
from firstcopy.web.http.server import Listener
from firstcopy.web.review.tokens import ReviewTokens
from firstcopy.web.review.widget.notices import Find, Notice, notices
from firstcopy.web.review.widget.service import CheckClient
from firstcopy.web.review.widget.tokens import (
    LIFETIME_SECONDS,
    PERIOD_SECONDS,
    RateLimits,
    TokenSigner,
)

SCRIPT = Path(__file__).with_name("firstcopy.js")
LONGEST_REQUEST_FOR_A_TOKEN = 4096  # bytes; the scope travels in a header afterwards
WORKERS = 4
MOST_IN_FLIGHT = 32

_NO_SNIFFING = {"x-content-type-options": "nosniff"}
_EXTRA_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"www-authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"retry-after": str(PERIOD_SECONDS)},
}


def application(
    settings: ReviewSettings, main_token: str, find: Find, listener: Listener
) -> Starlette:
    """It guards itself, so mount it outside any login. Raises SettingsError."""
    endpoints = _WidgetEndpoints(settings, main_token, find, listener)
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.allow_origin,
        allow_methods=["POST"],
        allow_headers=["authorization"],
    )
    routes = [
        Route("/firstcopy.js", endpoints.script),
        Route("/tokens", _in_json(endpoints.mint), methods=["POST"]),
        Route("/check", _in_json(endpoints.check), methods=["POST", "OPTIONS"], middleware=[cors]),
    ]
    return Starlette(routes=routes)


def _in_json(
    endpoint: Callable[[Request], Awaitable[object]],
) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            status, body = HTTPStatus.OK, await endpoint(request)
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        headers = _NO_SNIFFING | {"cache-control": "no-store"} | _EXTRA_HEADERS.get(status, {})
        return Response(msgspec.json.encode(body) + b"\n", status, headers, "application/json")

    return respond


class _WidgetEndpoints:
    def __init__(
        self, settings: ReviewSettings, main_token: str, find: Find, listener: Listener
    ) -> None:
        self._settings, self._find = settings, find
        self._review_tokens = ReviewTokens(main_token, settings.token_version)
        self._listener = listener
        self._service = CheckClient(settings, settings.check_url)
        self._decoder = decoder_without_retries(settings)
        self._signer, self._limits = TokenSigner(main_token), RateLimits()
        self._script = SCRIPT.read_bytes()
        # Threads of its own, so that a service which hangs holds up none of the review's pages.
        self._workers = ThreadPoolExecutor(WORKERS, thread_name_prefix="widget")
        self._in_flight = asyncio.Semaphore(MOST_IN_FLIGHT)

    async def script(self, _: Request) -> Response:
        sharing = {"cache-control": "max-age=300", "cross-origin-resource-policy": "cross-origin"}
        return Response(self._script, headers=_NO_SNIFFING | sharing, media_type="text/javascript")

    async def mint(self, request: Request) -> object:
        if "origin" in request.headers:
            raise Refusal(
                HTTPStatus.FORBIDDEN, "ask for tokens from the CMS's server, never from a browser."
            )
        if not (permission := self._review_tokens.read(bearer(request))):
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "the token is missing or wrong. Send FIRSTCOPY_REVIEW_TOKEN as a bearer.",
            )
        self._listener.admit(request)
        body = await read_body(request, LONGEST_REQUEST_FOR_A_TOKEN, "the scope is too long.")
        given = Draft.parse(body or b"{}").scope
        scope = scope_named(self._decoder.scopes, permission.scope if given is None else given)
        if permission.scope not in (None, scope):
            raise Refusal(HTTPStatus.FORBIDDEN, "the token is for another scope.")
        return {"token": self._signer.mint(scope), "expires_in": LIFETIME_SECONDS}

    async def check(self, request: Request) -> object:
        if (origin := request.headers.get("origin", "")) not in self._settings.allow_origin:
            raise Refusal(
                HTTPStatus.FORBIDDEN, f"the origin '{excerpt(origin)}' is not in --allow-origin."
            )
        granted = self._signer.read(bearer(request))
        self._listener.admit(request)
        self._limits.count(granted)
        limit = self._settings.check_max_size
        draft = Draft.parse(await read_body(request, limit, "the text is too long to be checked."))
        if draft.scope is not None and self._decoder.scopes.of_given(draft.scope) != granted.scope:
            raise Refusal(HTTPStatus.FORBIDDEN, "the token is for another scope.")
        if self._in_flight.locked():
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "too many checks are waiting. Try again.")
        async with self._in_flight:
            found = self._workers.submit(self._notices, draft, granted.scope)
            return {"notices": await asyncio.wrap_future(found)}

    def _notices(self, draft: Draft, scope: str) -> list[Notice]:
        # The service is not told the id. In a compacted input it could name another scope's event.
        answers = self._service.ask(draft, scope)
        own_id = self._decoder.ids.of_given(draft.id)
        return notices(answers, draft, own_id, lambda at: self._find(at, scope, own_id))
