"""The rendered pod runs the real service against a real broker, and Prometheus watches it."""

import json
import re
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from confluent_kafka.admin import ScramMechanism

from firstcopy.demo import FEED
from tests.deploy.chart import DASHBOARD, REVIEW, SCRIPT, example, output, render
from tests.deploy.pod import Pod
from tests.deploy.prometheus import scraping
from tests.kafka.security.secured import KEY_PASSWORD, PASSWORD, USER, SecuredBroker
from tests.support.processes import free_port, wait_for

pytestmark = pytest.mark.timeout(900)

STORIES = FEED.read_bytes().splitlines()
TOKEN = "made-up-token-for-checks"
REVIEW_TOKEN = "made-up-token-for-review"
COMPILING = 600  # seconds of patience


@pytest.fixture(scope="module")
def node():
    """A directory that another user may enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(prefix="firstcopy-node-") as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


@pytest.fixture
def start_pod(node):
    pods = []

    def start(values, *arguments, secrets=None, number=0):
        loopback = f"--set=listenHost=127.0.0.1,metricsPort={free_port()},check.port={free_port()}"
        objects = render(loopback, *arguments, values=values)
        pod = Pod(node / str(len(list(node.iterdir()))), objects, secrets, number)
        # Where the package has no compiled kernels, only the first pod makes its own.
        if earlier := next(node.glob("*/tmp/kernels"), None):
            subprocess.run(["cp", "-a", earlier, pod.root / "tmp"], check=True)
        pods.append(pod.start())
        pod.wait_for(lambda: pod.passes("livenessProbe"), "liveness")
        return pod

    yield start
    for pod in pods:
        pod.kill()
        print(pod.log)


def wait_until_ready(pod):
    pod.wait_for(lambda: pod.passes("readinessProbe"), "readiness", COMPILING)
    return pod


def check(pod, story):
    with closing(HTTPConnection("127.0.0.1", pod.ports["check"], timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        connection.request("POST", "/v1/check", story, headers)
        return connection.getresponse().status


def dashboard_queries(group):
    """Each panel's title and query, with the variables filled in as Grafana would."""
    variables = {"namespace": "compose", "group": group, "__rate_interval": "5m", "__range": "1h"}
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", ()):
            query = re.sub(r"\$([a-z_]+)", lambda name: variables[name[1]], target["expr"])
            yield panel["title"], query


def kernels(pod):
    return sorted(path.name for path in (pod.root / "tmp/kernels").rglob("*.kernel"))


def test_a_pair_of_pods_fills_the_dashboard_and_fails_over(kafka, start_pod, tmp_path):
    topic = kafka.topic()
    values = {
        "input": topic,
        "kafka": {"bootstrapServers": kafka.bootstrap_servers},
        "check": {"enabled": True, "tokenSecret": {"name": "cms"}},
    }
    secrets = {"cms": {"token": f"{TOKEN}\n"}}
    owner = wait_until_ready(start_pod(values, secrets=secrets))
    compiled_when_ready = kernels(owner)
    owner.wait_for(lambda: owner.is_owner, "an owner")
    standby = wait_until_ready(start_pod(values, secrets=secrets))
    queries = list(dashboard_queries(f"firstcopy-{topic}"))

    with scraping(tmp_path, [owner.address, standby.address]) as prometheus:
        wait_for(lambda: prometheus.numbers("up") == [1, 1], "the first scrapes")
        kafka.produce(topic, [*STORIES, b"not JSON"])
        kafka.read(f"{topic}.dead-letter", count=1)
        assert check(standby, STORIES[0]) == 200
        counted = "sum(firstcopy_events_total) + sum(firstcopy_check_requests_total)"
        wait_for(lambda: prometheus.numbers(counted) == [len(STORIES) + 2], "the counts")
        clean, duplicates = kafka.read(f"{topic}.clean"), kafka.read(f"{topic}.duplicates")
        wait_for(lambda: prometheus.numbers("firstcopy_originals") == [len(clean)] * 2, "the sizes")

        shown = {title: prometheus.numbers(query) for title, query in queries}
        assert [title for title, query in queries if not prometheus.numbers(query)] == []
        assert shown["Service"] == shown["Warm standbys"] == [1]
        assert sorted(shown["Roles"]) == [2, 3]
        assert shown["Lag in records"] == shown["Oldest waiting event"] == [0]
        assert shown["Standby lag"] == [0, 0]
        assert shown["Share of the stream"] == [pytest.approx(len(duplicates) / (len(STORIES) + 1))]
        assert min(shown["Index size"]) > 0
        assert len(shown["Time for a batch, p99"]) == 5
        saved = prometheus.numbers('sum(firstcopy_event_bytes_total{outcome="duplicate"})')
        assert saved == [sum(len(message.value) for message in duplicates)]

        wait_for(lambda: prometheus.numbers('ALERTS{alertname="FirstcopyDeadLetters"}'), "an alert")
        (group,) = prometheus.get("rules")["groups"]
        assert {rule["health"] for rule in group["rules"]} == {"ok"}
        (alert,) = [
            alert for alert in prometheus.get("alerts")["alerts"] if alert["state"] == "firing"
        ]
        assert f"records of firstcopy-{topic} could not" in alert["annotations"]["description"]

    output("promtool", "check", "metrics", stdin=owner.get("/metrics")[1])
    assert compiled_when_ready == kernels(owner), "a ready replica has nothing left to compile"
    assert all(path.stat().st_uid != 0 for path in (owner.root / "var/lib/firstcopy").rglob("*"))
    with standby.execute("audit", stdout=subprocess.DEVNULL) as audit:  # as by `kubectl exec`
        assert audit.wait() == 0
    assert owner.stop() == 0
    assert all(json.loads(line)["message"] for line in owner.log.splitlines())
    kafka.produce(topic, [{"text": "written after the first pod has gone"}])
    assert len(kafka.read(f"{topic}.clean", count=len(clean) + 1)) == len(clean) + 1


def test_the_review_pod_follows_the_service_from_its_own_volume(kafka, start_pod):
    topic = kafka.topic()
    kafka.produce(topic, STORIES)
    values = {"input": topic, "kafka": {"bootstrapServers": kafka.bootstrap_servers}}
    secrets = {"cms": {"token": TOKEN}, "desk": {"token": f"{REVIEW_TOKEN}\n"}}
    port = f"--set=review.port={free_port()}"
    review = start_pod(values, REVIEW, SCRIPT, port, secrets=secrets, number=-1)
    assert not review.passes("readinessProbe")
    wait_until_ready(start_pod(values))
    wait_until_ready(review)

    def status(token):
        with closing(HTTPConnection(review.address, timeout=60)) as connection:
            headers = {"Authorization": f"Bearer {token}"}
            connection.request("GET", "/v1/events/ferry-wire", headers=headers)
            return connection.getresponse().status

    review.wait_for(lambda: status(REVIEW_TOKEN) == 200, "the event")
    assert (status(TOKEN), review.get("/widget/firstcopy.js")[0]) == (401, 200)
    assert (review.root / "var/lib/firstcopy/review.sqlite").exists()
    assert review.stop() == 0


def test_pods_log_in_with_strimzis_secrets_and_outlast_the_broker(start_pod, tmp_path):
    with SecuredBroker(tmp_path) as broker:
        broker.add_user(USER, ScramMechanism.SCRAM_SHA_512)
        key = output(
            "openssl",
            "pkey",
            "-in",
            tmp_path / f"{USER}.key",
            "-passin",
            "stdin",
            stdin=KEY_PASSWORD,
        )
        secrets = {
            "events-cluster-ca-cert": {"ca.crt": (tmp_path / "ca.crt").read_text()},
            "firstcopy": {
                "password": f"{PASSWORD}\n",  # as `--from-file` leaves it
                "user.crt": (tmp_path / f"{USER}.crt").read_text(),
                "user.key": key,
            },
            "file": {"kafka.properties": f"bootstrap.servers={broker.address('MTLS')}\n"},
        }
        scram = example("strimzi")
        scram["kafka"]["bootstrapServers"] = broker.address("SASL")
        scram["kafka"]["sasl"]["username"] = USER
        client = {"name": "firstcopy", "certificateKey": "user.crt", "privateKeyKey": "user.key"}
        tls = scram["kafka"]["tls"] | {"clientSecret": client}
        mutual_tls = {"kafka": {"tls": tls, "configSecret": {"name": "file"}}}

        for values in (scram, mutual_tls):
            topic = broker.topic()
            broker.produce(topic, STORIES[:1])
            pod = wait_until_ready(start_pod(values | {"input": topic}, secrets=secrets))
            assert broker.read(f"{topic}.clean", count=1)[0].value == STORIES[0]
            assert PASSWORD not in pod.log

    pod.wait_for(lambda: not pod.is_owner, "it to miss the broker")
    assert pod.passes("livenessProbe")
    assert pod.passes("readinessProbe")
