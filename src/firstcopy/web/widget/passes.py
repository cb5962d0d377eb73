"""Short-lived tokens for browsers. Each is signed, so nothing is stored and a restart ends none."""

import hashlib
import hmac
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from http import HTTPStatus

import msgspec
from msgspec import Struct

from firstcopy.web.http.model import Refusal

LIFETIME_SECONDS = 900


class Pass(Struct, frozen=True, array_like=True):
    """What a token says of its bearer."""

    scope: str
    expires: int  # epoch seconds
    serial: str  # tells one page's token from another's


class Passes:
    def __init__(self, main_token: str, clock: Callable[[], float] = time.time) -> None:
        # Slow to derive, since any author holds a signature to try guesses of the main token on.
        self._key = hashlib.scrypt(main_token.encode(), salt=b"firstcopy widget", n=2**14, r=8, p=1)
        self._clock = clock

    def mint(self, scope: str) -> str:
        granted = Pass(scope, int(self._clock()) + LIFETIME_SECONDS, secrets.token_hex(8))
        claims = urlsafe_b64encode(msgspec.json.encode(granted)).decode()
        return f"{claims}.{self._signature(claims)}"

    def read(self, token: str) -> Pass:
        """Raises Refusal unless it was minted with this main token, and is still good."""
        claims, _, signature = token.partition(".")
        if hmac.compare_digest(signature.encode(), self._signature(claims).encode()):
            granted = msgspec.json.decode(urlsafe_b64decode(claims), type=Pass)
            if self._clock() < granted.expires:
                return granted
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "the token is missing, wrong or out of date. Get another from the CMS's server.",
        )

    def _signature(self, claims: str) -> str:
        return hmac.new(self._key, claims.encode(), "sha256").hexdigest()
