"""A Schema Registry client that waits out an outage, which is no fault of the record in hand."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from firstcopy.errors import SettingsError
from firstcopy.events.model import Stopped, Unreadable
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import excerpt

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8.0
REMEMBER_MISSES = 10.0

_NOT_FOUND = (40401, 40402, 40403)
# Without one of those codes, these mean a wrong URL or a proxy with nothing behind it; or else a
# registry that lacks this kind of look-up. Asking for an id that none has tells which.
_NOT_UNDERSTOOD = (400, 404, 405, 422, 501)
_UNUSED_ID = 2**31 - 1
_NUMERIC_OPTIONS = ("timeout", "cache.capacity", "cache.latest.ttl.sec", "max.retries")
_ADVICE = {
    401: "it refused the credentials. Set basic.auth.user.info with --schema-registry-option",
    403: "these credentials may not read the schema",
    404: "it has no such path. Check --schema-registry",
}

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")


class PatientClient(SchemaRegistryClient):
    """Look-ups block until the registry answers. They raise Unreadable or Stopped."""

    def __init__(self, settings: EngineSettings, stopping: threading.Event) -> None:
        config = _config(settings)
        try:
            super().__init__(config)
        except (ValueError, TypeError, OSError) as error:
            raise SettingsError(f"--schema-registry-option: {error}") from None
        self._url, self._stopping = config["url"], stopping
        self._misses: set[str] = set()
        self._misses_expire = 0.0

    def get_schema(
        self, schema_id: int, subject_name: str | None = None, *args: Any, **kwargs: Any
    ) -> Schema:
        look_up = partial(super().get_schema, schema_id, subject_name, *args, **kwargs)
        return self._ask(
            f"{schema_id} under {subject_name}" if subject_name else f"{schema_id}", look_up
        )

    def get_schema_by_guid(self, guid: str, *args: Any, **kwargs: Any) -> Schema:
        return self._ask(guid, partial(super().get_schema_by_guid, guid, *args, **kwargs))

    def get_version(self, subject_name: str, *args: Any, **kwargs: Any) -> Any:
        look_up = partial(super().get_version, subject_name, *args, **kwargs)
        return self._ask(excerpt(subject_name), look_up)

    def _ask(self, name: str, look_up: Callable[[], Answer]) -> Answer:
        pause, was_up = FIRST_PAUSE, False
        while name not in self._misses or time.monotonic() > self._misses_expire:
            try:
                return look_up()
            except Exception as error:  # the client lets through its HTTP, TLS and JSON errors
                not_understood = getattr(error, "http_status_code", None) in _NOT_UNDERSTOOD
                if _is_not_found(error) or (not_understood and was_up):
                    self._note_miss(name)
                    continue
                if was_up := not_understood and self._is_up():
                    continue  # once more, since an outage may have ended just now
                log.warning("Waiting for the Schema Registry at %s: %s.", self._url, _cause(error))
            self._wait(pause)
            pause = min(LONGEST_PAUSE, 2 * pause)
        raise Unreadable(f"the Schema Registry has no schema {name}")

    def _is_up(self) -> bool:
        try:
            super().get_schema(_UNUSED_ID)
        except Exception as error:
            return _is_not_found(error)
        return False  # an answer that is cached from now on, and so proves nothing

    def _note_miss(self, name: str) -> None:
        """A registry's replica can trail a new schema, so the first miss in a while is retried."""
        if time.monotonic() <= self._misses_expire:
            self._misses.add(name)
            return
        self._wait(4 * FIRST_PAUSE)
        self._misses, self._misses_expire = set(), time.monotonic() + REMEMBER_MISSES

    def _wait(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped


def _is_not_found(error: Exception) -> bool:
    return getattr(error, "error_code", None) in _NOT_FOUND


def _config(settings: EngineSettings) -> dict[str, Any]:
    # The client's own retries would sleep through a request to stop.
    config: dict[str, Any] = {"timeout": 5, "max.retries": 0, **settings.schema_registry_option}
    for name in config:
        if name in _NUMERIC_OPTIONS or name.endswith(".ms"):
            try:
                config[name] = float(config[name])
            except ValueError:
                raise SettingsError(f"--schema-registry-option: {name} must be a number") from None
    urls = [urlsplit(url.strip()) for url in (settings.schema_registry or "").split(",")]
    # Credentials leave the URL, since the HTTP library logs that.
    if urls[0].username:
        credentials = f"{urls[0].username}:{urls[0].password or ''}"
        config.setdefault("basic.auth.user.info", unquote(credentials))
    bare = (url._replace(netloc=url.netloc.rpartition("@")[2]).geturl() for url in urls)
    return config | {"url": ",".join(bare)}


def _cause(error: Exception) -> str:
    """Without the body of the answer or the text of a request, which could repeat a secret."""
    if isinstance(error, SchemaRegistryError):
        status = error.http_status_code
        return f"{_ADVICE.get(status, 'it cannot answer')} (HTTP {status})"
    if type(error).__name__ == "ConnectError":
        return excerpt(str(error), 200)
    return f"no usable answer ({type(error).__name__})"
