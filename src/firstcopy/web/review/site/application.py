"""The routes, and what every request passes on its way to one."""

import logging
import re
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from firstcopy.settings.review import ReviewSettings
from firstcopy.web.http.checker import decoder_without_retries
from firstcopy.web.http.draft import scope_named
from firstcopy.web.http.model import Refusal
from firstcopy.web.http.requests import read_body
from firstcopy.web.http.server import Listener
from firstcopy.web.pages.templates import STYLE
from firstcopy.web.review.index.connections import IndexReaders
from firstcopy.web.review.index.rows import CATEGORIES
from firstcopy.web.review.indexer import Indexer
from firstcopy.web.review.jobs import Jobs
from firstcopy.web.review.labels import Labels
from firstcopy.web.review.site import api
from firstcopy.web.review.site.access import HEADERS, Access
from firstcopy.web.review.site.forms import Forms
from firstcopy.web.review.site.learning import Learning
from firstcopy.web.review.site.pages import ASSETS, Pages, see
from firstcopy.web.review.site.visit import PageRequest, refused
from firstcopy.web.review.tokens import Permission, ReviewTokens

log = logging.getLogger(__name__)

Handler = Callable[[PageRequest], Response | api.Json]
Endpoint = Callable[[Request], Awaitable[Response]]

LARGEST_FORM = 256 * 1024
ONE_OF_OUR_PAGES = re.compile(r"[a-z-]*(\?[!-~]*)?")
SESSION_ENDED = "Your session has ended, so nothing was done. Log in to return to the form."
FILES = {
    "/look.css": (STYLE, "text/css"),
    "/review.css": (ASSETS / "review.css", "text/css"),
    "/review.js": (ASSETS / "review.js", "text/javascript"),
    "/icon.svg": (ASSETS / "icon.svg", "image/svg+xml"),
}
OPENAPI = Path(__file__).with_name("openapi.yaml")


class AnyText(PathConvertor):
    regex = "(?s:.+)"  # an id may have slashes, and line breaks too


register_url_convertor("any", AnyText())


class Site:
    def __init__(
        self,
        settings: ReviewSettings,
        listener: Listener,
        readers: IndexReaders,
        indexer: Indexer,
        jobs: Jobs,
        labels: Labels,
    ) -> None:
        self._listener, self._readers, self._indexer = listener, readers, indexer
        self._tokens = ReviewTokens(settings.token, settings.token_version)
        self._scopes = decoder_without_retries(settings).scopes
        self._access = Access(self._tokens, settings.user_header, listener.getsockname()[1])
        self._pages = Pages(settings, indexer, labels)
        self._forms = Forms(self._pages, jobs, settings)
        self._learning = Learning(self._pages, labels, settings)

    def application(self, *others: BaseRoute) -> Starlette:
        pages, forms, learning = self._pages, self._forms, self._learning
        openapi = OPENAPI.read_bytes()
        looking: dict[str, Handler] = {
            "/": lambda _: see(CATEGORIES[0]),
            **{f"/{category}": partial(pages.category, category) for category in CATEGORIES},
            "/event": pages.event,
            "/story": pages.story,
            "/actions": pages.actions,
            "/origins": pages.origins,
            "/suggestions": learning.suggestions,
            "/release": forms.selection,
            "/take-down": forms.confirmation,
            "/answer": forms.answer,
            "/login": lambda _: see(CATEGORIES[0]),
            "/v1/events": api.events,
            "/v1/events/{id:any}": api.event,
            "/v1/stories/{id:any}": api.story,
            "/v1/actions": api.actions,
            "/v1/origins": api.origins,
            "/v1/answers": learning.download,
            "/v1/openapi.yaml": lambda _: Response(openapi, media_type="application/yaml"),
        }
        routes = [
            Route("/healthz", _health),
            Route("/readyz", self._readiness),
            *(Route(path, _file(*file)) for path, file in FILES.items()),
            *(Route(path, self._guarded(handler)) for path, handler in looking.items()),
            Route("/act", self._guarded(forms.act), methods=["POST"]),
            Route("/mark", self._guarded(learning.mark), methods=["POST"]),
            Route("/v1/tokens", self._guarded(self._token_of_scope), methods=["POST"]),
            Route("/login", self._answered(self._log_in), methods=["POST"]),
            Route("/logout", self._answered(self._log_out), methods=["POST"]),
            *others,
        ]
        application = Starlette(routes=routes, exception_handlers={HTTPException: self._no_route})
        application.router.redirect_slashes = False  # its address would lack a proxy's prefix
        return application

    async def _readiness(self, _: Request) -> Response:
        if self._indexer.caught_up.is_set():
            return PlainTextResponse("ready\n")
        return PlainTextResponse("catching up\n", HTTPStatus.SERVICE_UNAVAILABLE)

    def _token_of_scope(self, visit: PageRequest) -> api.Json:
        if visit.scope is not None:
            raise Refusal(HTTPStatus.FORBIDDEN, "only FIRSTCOPY_REVIEW_TOKEN can ask for tokens.")
        parts: list[str | int | float] = [*visit.given.getlist("scope")]
        if not parts:
            raise refused("name the scope in a form, as `curl -d scope=north` does.")
        if not (scope := scope_named(self._scopes, parts if parts[1:] else parts[0])):
            raise refused("--scope is not set, so there are no scopes.")
        return {"scope": scope, "token": self._tokens.of_scope(scope)}

    def _guarded(self, handler: Handler) -> Endpoint:
        async def guarded(request: Request) -> Response:
            if not (permission := self._access.permission(request)):
                return self._challenge(request)
            self._listener.admit(request)
            given = await self._form(request) if request.method == "POST" else request.query_params
            return await run_in_threadpool(self._handled, handler, request, given, permission)

        return self._answered(guarded)

    def _handled(
        self, handler: Handler, request: Request, given: QueryParams, permission: Permission
    ) -> Response:
        name, user = request.path_params.get("id", ""), self._access.user(request)
        with self._readers.snapshot(permission.scope) as reader:
            visit = PageRequest(reader, given, name, user, self._access.has_session(request))
            try:
                answer = handler(visit)
            except Refusal as refusal:
                return self._refused(request, refusal, visit)
        return answer if isinstance(answer, Response) else _json(answer)

    def _answered(self, endpoint: Endpoint) -> Endpoint:
        async def answered(request: Request) -> Response:
            try:
                response = await endpoint(request)
            except Refusal as refusal:
                response = self._refused(request, refusal)
            except Exception:
                log.exception("a request failed")
                message = "something went wrong. The server's log has the cause."
                response = self._refused(
                    request, Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, message)
                )
            response.headers.update(HEADERS)
            if response.status_code == HTTPStatus.UNAUTHORIZED:
                response.headers["www-authenticate"] = "Bearer"
            return response

        return answered

    async def _form(self, request: Request) -> QueryParams:
        self._access.refuse_other_sites(request)
        return QueryParams(await read_body(request, LARGEST_FORM, "the form is too large."))

    def _challenge(self, request: Request) -> Response:
        if _is_api(request):
            message = "the token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            raise Refusal(HTTPStatus.UNAUTHORIZED, message)
        if request.method == "POST":  # back to the page that has the form
            wanted, notice = request.headers.get("referer", ""), SESSION_ENDED
        else:
            wanted, notice = f"{request.scope['path']}?{request.query_params}", ""
        path, _, query = wanted.partition("?")
        return self._login_page(f"{path.rpartition('/')[2]}?{query}".rstrip("?"), notice)

    def _login_page(self, wanted: str, notice: str) -> Response:
        status = HTTPStatus.UNAUTHORIZED
        return self._pages.render("login", None, status, wanted=wanted, notice=notice)

    async def _log_in(self, request: Request) -> Response:
        form = await self._form(request)
        wanted = form.get("next", "") if ONE_OF_OUR_PAGES.fullmatch(form.get("next", "")) else ""
        response = RedirectResponse(f"./{wanted}", HTTPStatus.SEE_OTHER)
        if self._access.log_in(request, form.get("token", ""), response):
            return response
        return self._login_page(wanted, "That is not the token.")

    async def _log_out(self, request: Request) -> Response:
        self._access.refuse_other_sites(request)
        self._access.log_out(request)
        return see("")

    async def _no_route(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        advice = "see /v1/openapi.yaml." if _is_api(request) else "there is no such page."
        response = self._refused(request, Refusal(HTTPStatus(error.status_code), advice))
        response.headers.update(HEADERS | dict(error.headers or {}))
        return response

    def _refused(
        self, request: Request, refusal: Refusal, visit: PageRequest | None = None
    ) -> Response:
        if _is_api(request):
            return _json(refusal.body, refusal.status)
        return self._pages.render("refusal", visit, refusal.status, refusal=refusal)


async def _health(_: Request) -> Response:
    return PlainTextResponse("ok\n")


def _file(path: Path, media_type: str) -> Endpoint:
    """The login page needs these, and they tell nothing."""
    content = path.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, headers=HEADERS, media_type=media_type)

    return serve


def _is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/v1/"))


def _json(body: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(body) + b"\n", status, media_type="application/json")
