"""Short-lived tokens for browsers, and the limits on how often each may ask.

A token is signed, so nothing is stored and a restart ends none.
"""

import hmac
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus

import msgspec
from msgspec import Struct

from firstcopy.web.http.model import Refusal
from firstcopy.web.review.tokens import Signer

LIFETIME_SECONDS = 900

PERIOD_SECONDS = 10
MOST_FOR_A_TOKEN = 10  # in a period; the script sends half as many at most
MOST_FOR_A_SCOPE = 300  # since an author can get new tokens at will


class TokenClaims(Struct, frozen=True, array_like=True):
    """What a token says of its bearer."""

    scope: str
    expires: int  # epoch seconds
    serial: str  # tells one page's token from another's


class TokenSigner:
    def __init__(self, main_token: str, clock: Callable[[], float] = time.time) -> None:
        self._signature = Signer(main_token, "widget").sign
        self._clock = clock

    def mint(self, scope: str) -> str:
        granted = TokenClaims(scope, int(self._clock()) + LIFETIME_SECONDS, secrets.token_hex(8))
        claims = urlsafe_b64encode(msgspec.json.encode(granted)).decode()
        return f"{claims}.{self._signature(claims)}"

    def read(self, token: str) -> TokenClaims:
        """Raises Refusal unless it was minted with this main token, and is still good."""
        claims, _, signature = token.partition(".")
        if hmac.compare_digest(signature.encode(), self._signature(claims).encode()):
            granted = msgspec.json.decode(urlsafe_b64decode(claims), type=TokenClaims)
            if self._clock() < granted.expires:
                return granted
        raise Refusal(
            HTTPStatus.UNAUTHORIZED,
            "the token is missing, wrong or out of date. Get another from the CMS's server.",
        )


class RateLimits:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._counts: Counter[TokenClaims | str] = Counter()

    def count(self, granted: TokenClaims) -> None:
        """Raises Refusal for a request too many, which is then not counted."""
        if self._clock() >= self._started + PERIOD_SECONDS:
            self._started, self._counts = self._clock(), Counter()
        counts = self._counts
        if counts[granted] >= MOST_FOR_A_TOKEN or counts[granted.scope] >= MOST_FOR_A_SCOPE:
            raise Refusal(
                HTTPStatus.TOO_MANY_REQUESTS, f"too many checks. Wait {PERIOD_SECONDS} seconds."
            )
        counts.update([granted, granted.scope])
