"""The settings of `firstcopy review`."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.check import Token, WidgetSettings
from firstcopy.settings.reading import FIELDS, parse_field
from firstcopy.settings.tools import ToolSettings
from firstcopy.settings.units import Names, as_typed


class ReviewSettings(WidgetSettings, ToolSettings):
    listen: Annotated[str, Flag(metavar="HOST:PORT")] = Field(
        "127.0.0.1:9466", description="Address of the pages, the API, /healthz and /readyz."
    )
    review_token: Token | None = Field(
        None, description="Token that opens the pages. Prefer FIRSTCOPY_REVIEW_TOKEN to the flag."
    )
    token_version: Annotated[dict[str, int], Flag(metavar="SCOPE=NUMBER")] = Field(
        {}, description="Raise it from 1 to revoke a scope's token. Then ask for its new one."
    )
    database: Path = Field(
        Path("firstcopy-review.sqlite"), description="File of its own, which it can rebuild."
    )
    link: Annotated[Names, FIELDS] = Field(
        as_typed("url"), description="Fields that may hold an event's web address."
    )
    user_header: Annotated[str | None, Flag(metavar="NAME")] = Field(
        None, description="Header in which your proxy names the user, such as X-Forwarded-User."
    )

    @property
    def token(self) -> str:
        assert self.review_token, "the settings allow no server without a token"
        return self.review_token.get_secret_value()

    @field_validator("link")
    @classmethod
    def _fields_of_links(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(parse_field, fields))

    @field_validator("user_header")
    @classmethod
    def _a_header_without_secrets(cls, typed: str | None) -> str | None:
        if typed and not re.fullmatch(r"[A-Za-z0-9_-]+", typed):
            raise ValueError("expected the name of a header, such as X-Forwarded-User")
        if typed and re.search("authorization|cookie|token", typed.lower()):
            raise ValueError("that header holds a secret, and its value would be put on record")
        return typed or None

    @model_validator(mode="after")
    def _never_without_a_token(self) -> Self:
        if self.review_token is None:
            raise ValueError(
                "the pages need a token. Set FIRSTCOPY_REVIEW_TOKEN, "
                "for example to the output of `openssl rand -hex 24`."
            )
        return self
