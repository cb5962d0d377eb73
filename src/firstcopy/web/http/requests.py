"""A request's token, and its body."""

import hashlib
import hmac
from http import HTTPStatus

from starlette.requests import ClientDisconnect, Request

from firstcopy.web.http.model import Refusal


def bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip(" \t") if scheme.lower() == "bearer" else ""


def has_bearer(request: Request, token: str) -> bool:
    return is_token(bearer(request), token)


def is_token(given: str, token: str) -> bool:
    """Digests are of one length, so comparing them does not give away even the token's."""
    one, other = (hashlib.sha256(each.encode()).digest() for each in (given, token))
    return hmac.compare_digest(one, other)


async def read_body(request: Request, limit: int, too_large: str) -> bytes:
    """Raises Refusal, and reads no further, as soon as it is known to be over the limit."""
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large)
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > limit:
                raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, too_large)
    except ClientDisconnect:
        raise Refusal(HTTPStatus.BAD_REQUEST, "the connection ended before the body did.") from None
    return bytes(body)
