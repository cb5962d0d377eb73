"""Installs and upgrades the chart on a real Kubernetes API server, which has no nodes."""

import json
import secrets
import shutil
from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.chart import CHART, LEAST, REVIEW, SCRIPT, example, output, run
from tests.support.processes import free_port, spawn, wait_for
from tests.support.tools import require

EVERY_OPTION = {
    "check": {"enabled": True, "tokenSecret": {"name": "token"}},
    "monitoring": {"dashboard": {"enabled": True}},
}
VALUES = {
    "plain": LEAST,
    "secured": example("strimzi") | EVERY_OPTION,
    "sharded": example("sharded") | EVERY_OPTION,
}


class Kubernetes:
    def __init__(self, directory):
        self.directory = directory
        self.port = free_port()
        self.token = secrets.token_hex()
        self.environment = {"HOME": str(directory), "KUBECONFIG": str(directory / "kubeconfig")}
        cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(directory / "apiserver.crt"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        (directory / "kubeconfig").write_text(json.dumps(config))
        (directory / "kubeconfig").chmod(0o600)

    def servers(self):
        """The command lines of etcd and the API server."""
        key, tokens = self.directory / "accounts.key", self.directory / "tokens.csv"
        output("openssl", "genrsa", "-out", key, 2048)
        tokens.write_text(f"{self.token},test,1,system:masters\n")
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        yield [
            require("etcd"),
            f"--data-dir={self.directory / 'etcd'}",
            "--unsafe-no-fsync",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]
        yield [
            require("kube-apiserver"),
            f"--etcd-servers={client}",
            f"--cert-dir={self.directory}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.0.1.0/24",
            f"--token-auth-file={tokens}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://localhost",
        ]

    def attempt(self, tool, *arguments, given=None):
        return run(tool, *arguments, stdin=json.dumps(given), env=self.environment)

    def do(self, tool, *arguments, given=None):
        result = self.attempt(tool, *arguments, given=given)
        assert result.returncode == 0, result.stderr
        assert "warning" not in result.stderr.lower(), result.stderr
        return result.stdout

    def get(self, kind, namespace):
        return json.loads(self.do("kubectl", "get", kind, "-n", namespace, "-ojson"))["items"]

    def restricted_namespace(self, name):
        labels = {f"pod-security.kubernetes.io/{m}": "restricted" for m in ("enforce", "warn")}
        metadata = {"name": name, "labels": labels}
        given = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        self.do("kubectl", "create", "-f-", given=given)

    def submit_pod(self, statefulset):
        """Pod Security only warns of a StatefulSet, so do its controller's job and make the Pod."""
        pod = {"apiVersion": "v1", "kind": "Pod", **statefulset["spec"]["template"]}
        pod["metadata"] |= {key: statefulset["metadata"][key] for key in ("name", "namespace")}
        pod["spec"]["volumes"].append(
            {"name": "state", "persistentVolumeClaim": {"claimName": "state"}}
        )
        return self.attempt("kubectl", "create", "--dry-run=server", "-f-", given=pod)


def operator_resource(kind):
    """Enough of the Prometheus Operator's definition for the API server to store one."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    }


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    cluster = Kubernetes(tmp_path_factory.mktemp("kubernetes"))
    with ExitStack() as stack:
        log = stack.enter_context((cluster.directory / "servers.log").open("w"))
        for command in cluster.servers():
            server = stack.enter_context(spawn(command, stdout=log, stderr=log))
            stack.callback(server.kill)
        wait_for(
            lambda: cluster.attempt("kubectl", "get", "--raw=/readyz").returncode == 0,
            f"the API server, whose log is {log.name}",
            interval=1,
        )
        for kind in ("PodMonitor", "PrometheusRule"):
            cluster.do("kubectl", "create", "-f-", given=operator_resource(kind))
        # It fails at once on a definition that has no conditions yet.
        established = "kubectl", "wait", "--for=condition=Established", "crd", "--all"
        wait_for(lambda: cluster.attempt(*established).returncode == 0, "the definitions")
        yield cluster


@pytest.fixture
def next_version(tmp_path):
    chart = shutil.copytree(CHART, tmp_path / "firstcopy")
    description = yaml.safe_load((chart / "Chart.yaml").read_text())
    newer = description | {"version": "99.0.0", "appVersion": "99.0.0"}
    (chart / "Chart.yaml").write_text(yaml.safe_dump(newer))
    return chart


@pytest.mark.parametrize("name", VALUES)
def test_install_then_upgrade_under_the_restricted_level(kubernetes, next_version, name):
    def helm(*arguments):
        kubernetes.do("helm", *arguments, "-n", name, "--values=-", given=VALUES[name])
        return kubernetes.get("statefulsets", name)

    kubernetes.restricted_namespace(name)
    before = helm("install", "news", CHART)
    changes = "--set=replicas=3,settings.threshold=0.8,commonLabels.team=desk,podLabels.tier=1"
    after = helm("upgrade", "news", next_version, changes)

    assert len(after) == VALUES[name].get("shards", 1)
    for old, new in zip(before, after, strict=True):
        assert new["metadata"]["uid"] == old["metadata"]["uid"]
        assert (old["spec"]["replicas"], new["spec"]["replicas"]) == (2, 3)
        assert new["spec"]["template"]["spec"]["containers"][0]["image"] == "firstcopy:99.0.0"
        admitted = kubernetes.submit_pod(new)
        assert admitted.returncode == 0, admitted.stderr
    assert len(kubernetes.get("podmonitors,prometheusrules", name)) == 2


def test_an_upgrade_can_add_the_review_server(kubernetes):
    kubernetes.restricted_namespace("desk")
    values = LEAST | {"networkPolicy": {"enabled": True, "egress": [{"ports": [{"port": 9092}]}]}}
    kubernetes.do("helm", "install", "news", CHART, "-n", "desk", "--values=-", given=values)
    more = "--reset-then-reuse-values", REVIEW, SCRIPT
    kubernetes.do("helm", "upgrade", "news", CHART, "-n", "desk", *more)

    _, review = kubernetes.get("statefulsets", "desk")
    admitted = kubernetes.submit_pod(review)
    assert (review["metadata"]["name"], admitted.returncode) == ("news-firstcopy-review", 0)


def test_the_namespace_does_refuse_a_pod_that_may_gain_privileges(kubernetes):
    kubernetes.restricted_namespace("lax")
    values = LEAST | {"securityContext": {"allowPrivilegeEscalation": True}}
    kubernetes.attempt("helm", "install", "news", CHART, "-n", "lax", "--values=-", given=values)

    (statefulset,) = kubernetes.get("statefulsets", "lax")
    assert 'violates PodSecurity "restricted' in kubernetes.submit_pod(statefulset).stderr
