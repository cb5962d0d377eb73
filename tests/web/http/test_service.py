"""The check in `firstcopy run`, on a real broker."""

import resource
import socket
from contextlib import ExitStack, closing

from tests.corpus.tune.helpers import run
from tests.support.processes import free_port
from tests.web.http.replica import STORIES, TOKEN, Client


def test_owner_and_standby_foretell_the_verdict(kafka, run_service):
    topic, wire = kafka.topic(), STORIES["ferry-wire"]
    kafka.produce(topic, [STORIES["ferry-release"]])
    replicas, answers = [], []
    for _ in range(2):
        port = free_port()
        arguments = (
            "--input",
            topic,
            "--preset",
            "news",
            "--check-listen",
            f"127.0.0.1:{port}",
            "--log-level",
            "debug",
        )
        replica = run_service(kafka, *arguments, env={"FIRSTCOPY_CHECK_TOKEN": TOKEN})
        replicas.append(replica.wait_until_ready())
        client = Client(port)
        with closing(client.connection):
            replica.wait_for(lambda client=client: client.check(wire)[1].get("matches"), "a match")
            answers.append(client.check(wire)[1])
            assert client.check(wire, headers={"Authorization": f"Bearer {TOKEN}x"})[0] == 401
    assert [replica.get("/readyz")[1] for replica in replicas] == ["owner\n", "standby\n"]

    kafka.produce(topic, [wire])
    lineage = kafka.read(f"{topic}.duplicates", count=1)[0].lineage
    match = {
        "id": lineage["original_id"],
        "source": lineage["original_source"],
        "time": lineage["original_time"],
        "similarity": float(lineage["similarity"]),
    }
    expected = {"outcome": "duplicate", "reason": "near", "threshold": 0.7, "matches": [match]}
    assert answers == [expected, expected]
    for replica in replicas:
        assert replica.metric("firstcopy_check_requests_total", code="4xx") == 1
        assert TOKEN not in replica.get("/metrics")[1]
        assert replica.stop() == 0
        assert TOKEN not in replica.log


def test_more_slow_connections_than_open_files_stop_neither_probes_nor_the_stream(
    kafka, run_service
):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    topic, check_port = kafka.topic(), free_port()
    arguments = "--input", topic, "--preset", "news", "--check-listen", f"127.0.0.1:{check_port}"
    replica = run_service(kafka, *arguments, env={"FIRSTCOPY_CHECK_TOKEN": TOKEN})
    replica.wait_until_ready()
    resource.prlimit(replica.process.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    with ExitStack() as slow:
        for number in range(1030):
            for port in (int(replica.address.split(":")[1]), check_port):
                peer = slow.enter_context(socket.create_connection(("127.0.0.1", port), 60))
                peer.sendall(b"GET /hea")
            if number % 100 == 29:
                assert replica.get("/healthz", timeout=60) == (200, "ok\n")
                assert 0 < replica.metric("process_open_fds") < 500
        kafka.produce(topic, [STORIES["ferry-release"], STORIES["ferry-wire"]])
        kafka.read(f"{topic}.duplicates", count=1)
        assert replica.stop() == 0
    assert "Traceback" not in replica.log


def test_a_check_of_a_text_that_was_taken_down_says_so(kafka, run_service):
    topic, port = kafka.topic(), free_port()
    kafka.produce(topic, [STORIES["ferry-release"]])
    arguments = "--input", topic, "--check-listen", f"127.0.0.1:{port}"
    replica = run_service(kafka, *arguments, env={"FIRSTCOPY_CHECK_TOKEN": TOKEN})
    replica.wait_until_ready()
    kafka.read(f"{topic}.clean", count=1)
    place = "--bootstrap-servers", kafka.bootstrap_servers, "--input", topic
    assert run("block", "ferry-release", *place).exit_code == 0

    client = Client(port)
    with closing(client.connection):
        _, answer = client.check(STORIES["ferry-wire"])
    assert (answer["outcome"], answer["reason"]) == ("duplicate", "blocked")
    assert [match["id"] for match in answer["matches"]] == ["ferry-release"]
