"""Who may look and act: the token, sessions, and where a request came from."""

import secrets
import time
from collections import Counter
from http import HTTPStatus
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from firstcopy.web.http.model import Refusal
from firstcopy.web.http.requests import bearer
from firstcopy.web.review.tokens import Permission, ReviewTokens

SESSION_SECONDS = 12 * 3600
MOST_SESSIONS = 10_000
LONGEST_NAME = 200

HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # a text that is taken down must not live on in a cache
}


class Session(NamedTuple):
    permission: Permission
    end: float


class Access:
    def __init__(self, tokens: ReviewTokens, user_header: str | None, port: int) -> None:
        self._tokens, self._user_header = tokens, user_header
        self._cookie = f"firstcopy-review-{port}"  # a browser shares cookies among a host's ports
        self._sessions: dict[str, Session] = {}  # the oldest first

    def permission(self, request: Request) -> Permission | None:
        return self._tokens.read(bearer(request)) or self._of_session(request)

    def has_session(self, request: Request) -> bool:
        return self._of_session(request) is not None

    def _of_session(self, request: Request) -> Permission | None:
        session = self._sessions.get(request.cookies.get(self._cookie, ""))
        return session.permission if session and session.end > time.time() else None

    def log_in(self, request: Request, typed: str, response: Response) -> bool:
        if not (permission := self._tokens.read(typed.strip())):
            return False
        if len(self._sessions) >= MOST_SESSIONS:
            self._make_room()
        session = secrets.token_urlsafe(32)
        self._sessions[session] = Session(permission, time.time() + SESSION_SECONDS)
        # Without a path it holds for the folder of the login, whatever prefix a proxy adds.
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, session, path=None, secure=secure, httponly=True)
        return True

    def _make_room(self) -> None:
        """The token with the most sessions loses its oldest, so no tenant can log another out."""
        sessions = self._sessions
        [(largest, _)] = Counter(each.permission for each in sessions.values()).most_common(1)
        del sessions[next(name for name, each in sessions.items() if each.permission == largest)]

    def log_out(self, request: Request) -> None:
        self._sessions.pop(request.cookies.get(self._cookie, ""), None)

    def user(self, request: Request) -> str | None:
        """Of several such headers the last, which is the proxy's if it only appends."""
        names = request.headers.getlist(self._user_header) if self._user_header else []
        name = names[-1].encode("latin-1").decode(errors="replace") if names else ""
        return name.strip()[:LONGEST_NAME] or None

    def refuse_other_sites(self, request: Request) -> None:
        """Also with the bearer token, which a proxy may add to whatever a browser sends."""
        headers = request.headers
        if site := headers.get("sec-fetch-site"):
            ours = site == "same-origin"
        elif origin := headers.get("origin"):  # over plain HTTP, a browser sends only this
            hosts = (headers.get("host"), headers.get("x-forwarded-host"))
            ours = origin.partition("://")[2] in filter(None, hosts)
        else:
            ours = not self.has_session(request)  # then it is no browser
        if not ours:
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                "this request did not come from these pages, so nothing was done. "
                "A proxy must pass on the Host header, or set X-Forwarded-Host.",
            )
