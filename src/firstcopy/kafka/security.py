"""Credentials for Kafka's clients: supplying them, hiding them, and explaining their refusal."""

import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

from confluent_kafka import KafkaError

from firstcopy.errors import FirstcopyError, SettingsError

log = logging.getLogger(__name__)

MSK_IAM = "AWS_MSK_IAM"  # the name that Amazon's Java client gives the mechanism
MSK_HOST = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")
ROLE_LASTS = 300.0  # seconds at least, for the credentials that botocore hands out
MECHANISM_KEYS = ("sasl.mechanism", "sasl.mechanisms")

SECRET_KEY = re.compile(r"password|passphrase|secret|key\.pem|oauthbearer\.config")
# Secrets that are quoted in part: a URL's password, and the rest of a setting that is malformed.
SECRET_PART = re.compile(r"(://[^/:@\s]*:)[^/\s]+(?=@)|(oauthbearer\.config\b.*?: ).+")
HIDDEN = "[redacted]"

# A login that got no answer, from the broker or from a token endpoint, is worth another try.
# So is one that failed on an old connection, because AWS has renamed the role's session.
CUT_SHORT = re.compile(
    r"transport failure|handle destroyed|timed out|could not (connect|resolve)"
    r"|cannot change principals",
    re.IGNORECASE,
)
CLIENT_CERTIFICATE_ALERT = re.compile(r"alert (bad certificate|certificate \w+|unknown ca)")
DENIALS = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
)


class AccessError(FirstcopyError):
    """The cluster refused our credentials or an operation, or we refused its certificate."""


class Security:
    """What follows from the Kafka properties that the user gave.

    With MSK IAM, making one asks AWS's credential chain for credentials, which may block.
    """

    def __init__(self, properties: Mapping[str, str], group: str = "") -> None:
        self._group = group
        secrets = {value for key, value in properties.items() if value and SECRET_KEY.search(key)}
        self._secrets = sorted(secrets, key=len, reverse=True)  # one may contain another
        self._mechanism = next((properties[k] for k in MECHANISM_KEYS if k in properties), "")
        self.config: dict[str, Any] = dict(properties)  # the base of every client's configuration
        if self._mechanism == MSK_IAM:
            self.config = _for_msk(properties)
        _refuse_unusable(self.config)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return SECRET_PART.sub(rf"\1\2{HIDDEN}", text)

    def refusal(self, error: KafkaError, needs: str = "") -> AccessError | None:
        """Explain an error that credentials or ACLs would mend. For any other, return None.

        `needs` names the ACL of the call that failed, such as "Write on topic news.clean".
        """
        code, cause = error.code(), self.redact(error.str())
        if code in DENIALS:
            missing = self._missing_acl(code, needs)
            return AccessError(f"Kafka denied access ({cause}). Grant this user {missing}.")
        if CLIENT_CERTIFICATE_ALERT.search(cause):
            return AccessError(
                f"Kafka wants a client certificate that it trusts ({cause}). "
                "Check ssl.certificate.location and ssl.key.location."
            )
        if code == KafkaError._SSL and "certificate verify failed" in cause:
            return AccessError(
                f"the broker's certificate is not trusted ({cause}). "
                "Check ssl.ca.location, and that the certificate names this host."
            )
        login = code in (KafkaError._AUTHENTICATION, KafkaError.SASL_AUTHENTICATION_FAILED)
        if login and not CUT_SHORT.search(cause):
            return AccessError(
                f"the login to Kafka failed ({cause}). Check {self._suspect(cause)}."
            )
        return None

    def invalid(self, error: KafkaError) -> SettingsError:
        """Explain why a client could not be made."""
        cause = self.redact(error.str())
        if re.search(r"ssl\.key\.(location|pem) failed", cause):  # OpenSSL says only "PEM lib"
            cause += ". Check that it is a PEM key, and ssl.key.password if it is encrypted."
        return SettingsError(f"Kafka settings: {cause}")

    @property
    def protocol_hint(self) -> str:
        """For a broker that does not answer: it hangs up on the wrong protocol without a word."""
        protocol = self.config.get("security.protocol", "PLAINTEXT").upper()
        return f"Check the address, and that its listener has security.protocol={protocol}."

    def _missing_acl(self, code: int, needs: str) -> str:
        # A client looks for its coordinator in the background, so any call may be told of that.
        if code == KafkaError.GROUP_AUTHORIZATION_FAILED:
            return f"Read on group {self._group} (Describe will do for all but `firstcopy run`)"
        if code == KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
            return f"Write on transactional id {self._group}"
        return needs or "the ACLs that docs/security.md lists"

    def _suspect(self, cause: str) -> str:
        if "mechanism handshake failed" in cause:
            return "security.protocol and sasl.mechanism"
        if self._mechanism == MSK_IAM:
            return "that the IAM policy allows kafka-cluster:Connect"
        if self._mechanism == "OAUTHBEARER":
            return "the sasl.oauthbearer settings"
        return "sasl.username and sasl.password"


def _refuse_unusable(config: Mapping[str, Any]) -> None:
    if "sasl.jaas.config" in config:
        raise SettingsError(
            "sasl.jaas.config is for Java clients. Set sasl.username and sasl.password instead."
        )
    if "security.protocol" in config:
        return
    for key in config:
        # librdkafka would ignore the setting, and send the events unencrypted.
        if key.startswith(("ssl.", "sasl.")):
            raise SettingsError(
                f"Kafka setting {key} has no effect without security.protocol. "
                "Set that to SSL, SASL_SSL or SASL_PLAINTEXT."
            )


def _for_msk(properties: Mapping[str, str]) -> dict[str, Any]:
    """MSK takes a signed AWS request as an OAUTHBEARER token."""
    sign = _msk_signer(_msk_region(properties.get("bootstrap.servers", "")))
    sign()  # here a failure has a cause; in a client it is only a timeout

    def refresh(_: str) -> tuple[str, float]:
        try:
            return sign()
        except AccessError as error:
            log.warning("%s", error)  # the client drops the message, and tries again
            raise

    others = {key: value for key, value in properties.items() if key not in MECHANISM_KEYS}
    ours = {"sasl.mechanism": "OAUTHBEARER", "oauth_cb": refresh}
    return {"security.protocol": "SASL_SSL", **others, **ours}


def _msk_region(bootstrap_servers: str) -> str:
    if host := MSK_HOST.search(bootstrap_servers):
        return host[1]
    if region := os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
        return region
    raise SettingsError(f"{MSK_IAM}: the brokers' names do not tell their region. Set AWS_REGION.")


def _msk_signer(region: str) -> Callable[[], tuple[str, float]]:
    try:
        from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import (
            generate_auth_token_from_credentials_provider,
        )
        from botocore.credentials import CredentialProvider, RefreshableCredentials
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
    except ImportError:
        raise SettingsError(f"{MSK_IAM} needs AWS's signer. Install the extra `msk`.") from None

    class Chain(CredentialProvider):  # type: ignore[misc]
        """A role is assumed once, and then renews itself under the same session name.

        That name is part of the principal, which a connection may not change.
        """

        found: Any = None

        def load(self) -> Any:
            if not isinstance(self.found, RefreshableCredentials):  # keys may have been rotated
                self.found = Session().get_credentials()
            if self.found is None:
                raise AccessError(
                    f"{MSK_IAM}: no AWS credentials were found. Give this process an IAM role, "
                    "or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
                )
            return self.found.get_frozen_credentials()

    chain = Chain()

    def sign() -> tuple[str, float]:
        try:
            token, expiry_ms = generate_auth_token_from_credentials_provider(region, chain)
        except (BotoCoreError, ClientError, OSError, ValueError) as error:
            raise AccessError(f"{MSK_IAM}: cannot get AWS credentials: {error}") from None
        if isinstance(chain.found, RefreshableCredentials):
            return token, time.time() + ROLE_LASTS
        return token, expiry_ms / 1000

    return sign
