"""`firstcopy run` logs in to a real broker in each way, or says why it cannot."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.kafka.security.secured import KEY_PASSWORD, PASSWORD, USER
from tests.support.service import Service

WRONG = "made-up-wrong-secret-5Tw"
CLIENT_SECRET = "made-up-client-secret-8Bv"
STORY = "The harbour board has approved a second ferry to the northern islands"


def encoded(part):
    return base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=").decode()


CLAIMS = encoded({"sub": USER, "exp": int(time.time()) + 86_400})
SECRETS = [PASSWORD, KEY_PASSWORD, CLIENT_SECRET, WRONG, CLAIMS]

TLS = {"security.protocol": "SSL", "ssl.ca.location": "{files}/ca.crt"}
MUTUAL = TLS | {
    "ssl.certificate.location": f"{{files}}/{USER}.crt",
    "ssl.key.location": f"{{files}}/{USER}.key",
    "ssl.key.password": KEY_PASSWORD,
}
SASL = TLS | {"security.protocol": "SASL_SSL"}
PLAIN = SASL | {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": PASSWORD}
SCRAM = PLAIN | {"sasl.mechanism": "SCRAM-SHA-512"}
OAUTH = SASL | {
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.oauthbearer.method": "oidc",
    "sasl.oauthbearer.token.endpoint.url": "{tokens}",
    "sasl.oauthbearer.client.id": USER,
    "sasl.oauthbearer.client.secret": CLIENT_SECRET,
}
UNSIGNED = SASL | {"sasl.mechanism": "OAUTHBEARER", "enable.sasl.oauthbearer.unsecure.jwt": "true"}
# AWS's credential chain ends at these variables.
AWS = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYID",
    "AWS_SECRET_ACCESS_KEY": WRONG,
    "AWS_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}

ACCEPTED = {
    "TLS": ("TLS", TLS),
    "mutual TLS": ("MTLS", MUTUAL),
    "PLAIN": ("SASL", PLAIN),
    "SCRAM-SHA-256": ("SASL", SCRAM | {"sasl.mechanism": "SCRAM-SHA-256"}),
    "SCRAM-SHA-512": ("SASL", SCRAM),
    "OAuth": ("SASL", OAUTH),
}
REFUSED = {
    "PLAIN password": ("SASL", PLAIN | {"sasl.password": WRONG}, "Invalid username or password"),
    "SCRAM password": ("SASL", SCRAM | {"sasl.password": WRONG}, "sasl.password"),
    "client secret": ("SASL", OAUTH | {"sasl.oauthbearer.client.secret": WRONG}, "invalid_client"),
    "token setting": (
        "SASL",
        UNSIGNED | {"sasl.oauthbearer.config": f"principal={USER} typo={WRONG}"},
        "Unrecognized sasl.oauthbearer.config",
    ),
    # Apache Kafka cannot verify an MSK token, so its verdict shows that one arrived.
    "MSK token": ("SASL", SASL | {"sasl.mechanism": "AWS_MSK_IAM"}, "invalid_token"),
    "authority": ("TLS", TLS | {"ssl.ca.location": "{files}/stranger.crt"}, "is not trusted"),
    "client certificate": ("MTLS", TLS, "wants a client certificate"),
    "key password": ("MTLS", MUTUAL | {"ssl.key.password": WRONG}, "ssl.key.password"),
    "protocol": ("TLS", {}, "security.protocol=PLAINTEXT"),
}


class TokenEndpoint(BaseHTTPRequestHandler):
    """OAuth's client credentials grant, with an unsigned token."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        offered = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        known = offered == f"{USER}:{CLIENT_SECRET}"
        token = {"access_token": f"{encoded({'alg': 'none'})}.{CLAIMS}."}
        body = json.dumps(token if known else {"error": "invalid_client"}).encode()
        self.send_response(200 if known else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def start(secured, tmp_path_factory):
    """Starts the service on a listener, with these settings in its --kafka-config."""
    services = []

    def start(listener, settings, topic, *arguments):
        directory = tmp_path_factory.mktemp("replica")
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        config = directory / "kafka.properties"
        config.write_text(lines.format(files=secured.directory, tokens=url))
        where = ["--bootstrap-servers", secured.address(listener), "--input", topic]
        services.append(Service(directory, *where, "--kafka-config", config, *arguments, env=AWS))
        return services[-1].start()

    with ThreadingHTTPServer(("127.0.0.1", 0), TokenEndpoint) as tokens:
        url = f"http://127.0.0.1:{tokens.server_port}/token"
        threading.Thread(target=tokens.serve_forever, daemon=True).start()
        yield start
        tokens.shutdown()
    for service in services:
        service.kill()


@pytest.fixture(scope="module")
def refused(secured, start):
    """All at once, since most of them wait for a timeout."""
    topic = secured.topic()
    return {name: start(*case[:2], topic) for name, case in REFUSED.items()}


def assert_no_secret_in(text):
    assert [secret for secret in SECRETS if secret in text] == []


@pytest.mark.parametrize("method", ACCEPTED)
def test_it_logs_in_works_and_shows_no_secret_even_when_debugging(secured, start, method):
    topic = secured.topic()
    secured.produce(topic, [{"text": STORY}] * 2)
    debugging = ["--log-level", "debug", "-X", "debug=security,conf,broker"]
    service = start(*ACCEPTED[method], topic, *debugging)
    service.wait_for(lambda: service.metric("firstcopy_events_total") == 2, "two verdicts")
    metrics = service.get("/metrics")[1]
    assert service.stop() == 0
    assert len(secured.read(f"{topic}.clean", count=1)) == 1
    assert len(secured.read(f"{topic}.duplicates", count=1)) == 1
    assert "Broker SSL certificate verified" in service.log
    assert_no_secret_in(service.log + metrics)


@pytest.mark.parametrize("wrong", REFUSED)
def test_a_refusal_is_one_message_that_names_its_cause(refused, wrong):
    service = refused[wrong]
    assert service.wait() == 1
    assert service.log.count(REFUSED[wrong][2]) == 1, service.log
    assert "Traceback" not in service.log
    assert_no_secret_in(service.log)
