"""Asks the service's `POST /v1/check` about a draft."""

import logging
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

import msgspec

from firstcopy.errors import SettingsError
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.settings.service import ServiceSettings
from firstcopy.terminal import excerpt
from firstcopy.web.http.check import TIMEOUT_SECONDS
from firstcopy.web.http.draft import Draft
from firstcopy.web.http.model import CheckResponse, Refusal

logger = logging.getLogger(__name__)

MATCHES = 10  # more than are shown, since some may be the article's own


class CheckClient:
    def __init__(self, settings: ServiceSettings, urls: tuple[str, ...]) -> None:
        if settings.check_token is None:
            raise SettingsError(
                "--allow-origin needs the token of the service's /v1/check. "
                "Set FIRSTCOPY_CHECK_TOKEN."
            )
        if len(urls) != settings.shards:
            raise SettingsError(
                "--allow-origin needs --check-url, with the --check-listen address of each shard: "
                f"{settings.shards} in all, such as http://127.0.0.1:9465."
            )
        self._headers = {"Authorization": f"Bearer {settings.check_token.get_secret_value()}"}
        self._urls, self._by_partition = urls, settings.partitioned_by_scope
        self._errors: dict[int, str] = {}  # by shard, so that each is logged once

    def ask(self, draft: Draft, scope: str) -> list[CheckResponse]:
        """Blocks, and raises Refusal. Where only producers know a scope's shard, all are asked."""
        count = len(self._urls)
        shards = range(count) if self._by_partition else [shard_of_scope(scope, count)]
        body = msgspec.json.encode(Draft(draft.title, draft.text, scope=scope))
        return [answer for shard in shards if (answer := self._answer(shard, body))]

    def _answer(self, shard: int, draft: bytes) -> CheckResponse | None:
        try:
            status, body = self._post(shard, draft)
            answer = (
                msgspec.json.decode(body, type=CheckResponse) if status == HTTPStatus.OK else None
            )
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            raise self._unavailable(shard, str(error)) from None
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise Refusal(HTTPStatus(status), "the text is too long to be checked.")
        if status not in (HTTPStatus.OK, HTTPStatus.UNPROCESSABLE_ENTITY):  # or it has no words
            raise self._unavailable(shard, f"{status} {body.decode(errors='replace').strip()}")
        if self._errors.pop(shard, None):
            logger.info("%s answers checks again", self._urls[shard])
        return answer

    def _post(self, shard: int, draft: bytes) -> tuple[int, bytes]:
        url = urlsplit(self._urls[shard])
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        # Partition N is shard N's, under --partitioned-by-scope.
        path = f"/v1/check?format=draft&least=0&k={MATCHES}&partition={shard}"
        with closing(connect(url.netloc, timeout=TIMEOUT_SECONDS + 1)) as connection:
            connection.request("POST", path, draft, self._headers)
            response = connection.getresponse()
            return response.status, response.read()

    def _unavailable(self, shard: int, cause: str) -> Refusal:
        """The cause is for the operator. A browser is not told of the service's insides."""
        if self._errors.get(shard) != cause:
            self._errors[shard] = cause
            logger.warning("cannot check drafts at %s: %s", self._urls[shard], excerpt(cause, 300))
        return Refusal(
            HTTPStatus.SERVICE_UNAVAILABLE,
            "the service did not answer. The review server's log has the cause.",
        )
