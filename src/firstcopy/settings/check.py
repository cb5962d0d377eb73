"""The settings of `POST /v1/check`, and of the script that asks it for an author."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr, field_validator, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.units import Names, Size

SHORTEST_TOKEN = 16
_DEFAULT_PORTS = {"http": 80, "https": 443}


def _usable_in_a_header(given: SecretStr) -> SecretStr:
    token = given.get_secret_value().strip()  # a Secret made from a file ends in a newline
    if len(token) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
        raise ValueError(
            f"expected {SHORTEST_TOKEN} or more ASCII characters without spaces, "
            "such as the output of `openssl rand -hex 24`"
        )
    return SecretStr(token)


Token = Annotated[SecretStr, AfterValidator(_usable_in_a_header)]


class CheckSettings(BaseModel):
    check_listen: str | None = Field(
        None, description="HOST:PORT on which to serve POST /v1/check. Off unless set."
    )
    check_token: Token | None = Field(
        None, description="Bearer token for /v1/check. Prefer FIRSTCOPY_CHECK_TOKEN to the flag."
    )
    check_max_size: Size = Field(
        "1MiB", gt=0, validate_default=True, description="Largest request to /v1/check."
    )

    @model_validator(mode="after")
    def _never_open(self) -> Self:
        if self.check_listen is not None and self.check_token is None:
            raise ValueError("--check-listen needs a bearer token. Set FIRSTCOPY_CHECK_TOKEN.")
        return self


class WidgetSettings(BaseModel):
    """The review server has these beside the settings of the service."""

    allow_origin: Annotated[Names, Flag(metavar="ORIGIN,...")] = Field(
        (),
        description="Web origins, such as https://cms.example.com, that may use the script "
        "for authors. Off unless set.",
    )
    check_url: Annotated[Names, Flag(metavar="URL,...")] = Field(
        (), description="Where the service answers /v1/check: one URL for each shard, in order."
    )

    @field_validator("allow_origin", "check_url")
    @classmethod
    def _origins(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_origin, typed))


def _origin(typed: str) -> str:
    """Spelled as a browser spells it. A path is left out, so a page's whole address will do."""
    try:
        url = urlsplit(typed)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
        default_port = _DEFAULT_PORTS[url.scheme]
        well_formed = re.fullmatch(r"[\w.:-]+", host) and url.username is None
    except (ValueError, KeyError):
        well_formed = False
    if not well_formed:
        raise ValueError(
            "expected a scheme and a host, without * or a password, such as https://cms.example.com"
        )
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + ("" if port in (None, default_port) else f":{port}")
