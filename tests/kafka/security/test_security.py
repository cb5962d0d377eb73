import base64
import os
import sys
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlparse

import pytest
from botocore.credentials import BaseAssumeRoleCredentialFetcher
from confluent_kafka import KafkaError

from firstcopy.errors import SettingsError
from firstcopy.kafka.security import AccessError, Security

SECRET = "made-up-secret-9Kd"
MSK = {
    "sasl.mechanism": "AWS_MSK_IAM",
    "bootstrap.servers": "b-1.example.abc123.c2.kafka.eu-west-1.amazonaws.com:9098",  # not dialled
}


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """An environment in which AWS's credential chain has nowhere to look but its variables."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUPKEYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    return monkeypatch


def signed_request(security, lasting=900):
    token, expiry = security.config["oauth_cb"]("")
    assert lasting - 100 < expiry - time.time() <= lasting
    return parse_qs(urlparse(base64.urlsafe_b64decode(token + "==").decode()).query)


@pytest.mark.parametrize(
    "key",
    [
        "sasl.password",
        "ssl.key.password",
        "ssl.key.pem",
        "ssl.keystore.password",
        "sasl.oauthbearer.config",
        "sasl.oauthbearer.client.secret",
        "sasl.oauthbearer.assertion.private.key.passphrase",
        "sasl.oauthbearer.assertion.private.key.pem",
    ],
)
def test_a_secret_is_redacted_and_the_user_is_not(key):
    security = Security({"security.protocol": "SASL_SSL", "sasl.username": "desk", key: SECRET})
    assert security.redact(f"desk sent {SECRET}") == "desk sent [redacted]"


def test_a_password_in_a_url_is_redacted():
    text = Security({}).redact(f"no answer from https://desk:{SECRET}@127.0.0.1:1/token")
    assert text == "no answer from https://desk:[redacted]@127.0.0.1:1/token"


@pytest.mark.parametrize("key", ["ssl.ca.location", "sasl.username"])
def test_a_forgotten_protocol_does_not_mean_plaintext(key):
    with pytest.raises(SettingsError, match=f"{key} has no effect without security.protocol"):
        Security({key: "x"})


def test_a_java_login_is_refused_with_the_way_out():
    with pytest.raises(SettingsError, match=r"Set sasl\.username and sasl\.password") as refused:
        Security({"sasl.jaas.config": f'PlainLoginModule required password="{SECRET}";'})
    assert SECRET not in str(refused.value)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (KafkaError._TRANSPORT, "Connect to ipv4#127.0.0.1:1 failed: Connection refused"),
        (KafkaError._AUTHENTICATION, "Cannot change principals during re-authentication from A: B"),
        (KafkaError._SSL, "SSL handshake failed: unexpected eof while reading"),
        (
            KafkaError._AUTHENTICATION,
            "SASL PLAIN mechanism handshake failed: Local: Broker transport failure",
        ),
        (
            KafkaError._AUTHENTICATION,
            "Failed to acquire SASL OAUTHBEARER token: Failed to connect to 127.0.0.1:1 after 0 ms:"
            " Could not connect to server",
        ),
    ],
)
def test_a_broken_connection_is_no_refusal(code, text):
    assert Security({}).refusal(KafkaError(code, text)) is None


def test_msk_gets_a_token_signed_for_the_brokers_region(aws):
    aws.setenv("AWS_REGION", "us-east-2")
    security = Security(MSK)
    assert security.config["security.protocol"] == "SASL_SSL"
    assert security.config["sasl.mechanism"] == "OAUTHBEARER"
    request = signed_request(security)
    assert request["Action"] == ["kafka-cluster:Connect"]
    key_id, _, region, service, _ = request["X-Amz-Credential"][0].split("/")
    assert (key_id, region, service) == ("MADEUPKEYID", "eu-west-1", "kafka-cluster")


def test_msk_behind_another_name_takes_its_region_from_the_environment(aws):
    properties = MSK | {"bootstrap.servers": "127.0.0.1:1"}
    with pytest.raises(SettingsError, match="Set AWS_REGION"):
        Security(properties)
    aws.setenv("AWS_REGION", "us-east-2")
    assert "/us-east-2/" in signed_request(Security(properties))["X-Amz-Credential"][0]


def test_msk_tokens_follow_rotated_credentials(aws):
    security = Security(MSK)
    aws.setenv("AWS_ACCESS_KEY_ID", "ROTATED")
    assert signed_request(security)["X-Amz-Credential"][0].startswith("ROTATED/")


@pytest.mark.parametrize("role_of", ["pod", "profile"])
def test_msk_renews_a_role_under_one_session_name(aws, tmp_path, role_of):
    sessions = []

    def assume_role(fetcher):
        """In place of the call to AWS, with credentials that are due for renewal at once."""
        sessions.append(fetcher._assume_kwargs["RoleSessionName"])
        expiry = (datetime.now(UTC) + timedelta(minutes=4)).isoformat()
        key = f"KEY{len(sessions)}"
        return {"access_key": key, "secret_key": SECRET, "token": "t", "expiry_time": expiry}

    aws.setattr(BaseAssumeRoleCredentialFetcher, "fetch_credentials", assume_role)
    aws.delenv("AWS_ACCESS_KEY_ID")
    role = "arn:aws:iam::000000000000:role/made-up"
    if role_of == "pod":
        (tmp_path / "token").write_text("made-up")
        aws.setenv("AWS_ROLE_ARN", role)
        aws.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    else:
        keys = f"aws_access_key_id=MADEUPKEYID\naws_secret_access_key={SECRET}"
        config = f"[default]\nrole_arn={role}\nsource_profile=base\n[profile base]\n{keys}"
        (tmp_path / "config").write_text(config)
        aws.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    security = Security(MSK)
    time.sleep(1.1)  # a session is named after the second
    security.config["oauth_cb"]("")

    assert len(set(sessions)) == 1
    assert not signed_request(security, 300)["X-Amz-Credential"][0].startswith("KEY1/")


@pytest.mark.parametrize(
    ("unset", "message"),
    [
        ("AWS_ACCESS_KEY_ID", "no AWS credentials were found"),
        ("AWS_SECRET_ACCESS_KEY", "missing: AWS_SECRET_ACCESS_KEY"),
    ],
)
def test_msk_without_credentials_says_so(aws, unset, message):
    aws.delenv(unset)
    with pytest.raises(AccessError, match=message):
        Security(MSK)


def test_msk_without_its_extra_says_what_to_install(aws):
    aws.setitem(sys.modules, "aws_msk_iam_sasl_signer.MSKAuthTokenProvider", None)
    with pytest.raises(SettingsError, match="extra `msk`"):
        Security(MSK)
