"""The settings of `POST /v1/check`."""

import re
from typing import Self

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from firstcopy.settings.units import Size

SHORTEST_TOKEN = 16


class CheckSettings(BaseModel):
    check_listen: str | None = Field(
        None, description="HOST:PORT on which to serve POST /v1/check. Off unless set."
    )
    check_token: SecretStr | None = Field(
        None, description="Bearer token for /v1/check. Prefer FIRSTCOPY_CHECK_TOKEN to the flag."
    )
    check_max_size: Size = Field(
        "1MiB", gt=0, validate_default=True, description="Largest request to /v1/check."
    )

    @field_validator("check_token")
    @classmethod
    def _usable_in_a_header(cls, given: SecretStr | None) -> SecretStr | None:
        if given is None:
            return None
        token = given.get_secret_value().strip()  # a Secret made from a file ends in a newline
        if len(token) < SHORTEST_TOKEN or not re.fullmatch(r"[!-~]+", token):
            raise ValueError(
                f"expected {SHORTEST_TOKEN} or more ASCII characters without spaces, "
                "such as the output of `openssl rand -hex 24`"
            )
        return SecretStr(token)

    @model_validator(mode="after")
    def _never_open(self) -> Self:
        if self.check_listen is not None and self.check_token is None:
            raise ValueError("--check-listen needs a bearer token. Set FIRSTCOPY_CHECK_TOKEN.")
        return self
