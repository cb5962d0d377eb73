"""The tokens that open the review server: the main one, and those of one scope each.

A scope's token is its name and a signature, so nothing is stored, however many scopes there are.
"""

import hashlib
import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from firstcopy.web.http.requests import is_token


class Permission(NamedTuple):
    scope: str | None  # None for every scope


class Signer:
    def __init__(self, main_token: str, purpose: str) -> None:
        self._secret, self._salt = main_token.encode(), f"firstcopy {purpose}".encode()

    def sign(self, claims: str) -> str:
        return hmac.new(self._key, claims.encode(), "sha256").hexdigest()

    @cached_property
    def _key(self) -> bytes:
        # Slow to derive, since whoever holds a signature can try guesses of the main token on it.
        return hashlib.scrypt(self._secret, salt=self._salt, n=2**14, r=8, p=1)


class ReviewTokens:
    def __init__(self, main_token: str, versions: Mapping[str, int]) -> None:
        self._main_token, self._versions = main_token, versions
        self._signer = Signer(main_token, "scope")

    def of_scope(self, scope: str) -> str:
        name = urlsafe_b64encode(scope.encode()).decode().rstrip("=")
        return f"{name}.{self._signer.sign(f'{name}.{self._versions.get(scope, 1)}')}"

    def read(self, token: str) -> Permission | None:
        """What it opens, if anything."""
        if is_token(token, self._main_token):
            return Permission(None)
        try:
            scope = urlsafe_b64decode(token.partition(".")[0] + "==").decode()
        except ValueError:
            return None
        return Permission(scope) if scope and is_token(token, self.of_scope(scope)) else None
