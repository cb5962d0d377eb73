"""The review server in the chart."""

from tests.deploy.chart import LEAST, REVIEW, SCRIPT, container, example, render


def variables(found):
    return {variable["name"]: variable for variable in found["env"]}


def test_it_is_off_by_default_and_turning_it_on_leaves_the_service_alone():
    before, after = render(), render(REVIEW, "--set=review.link=meta.url")
    assert "review" not in str(before).lower()
    assert after["StatefulSet"][:-1] == before["StatefulSet"]


def test_it_has_its_own_token_volume_and_service():
    objects = render(REVIEW, "--set=review.persistence.size=5Gi")
    review = objects["StatefulSet"][-1]["spec"]

    token = variables(container(objects, -1))["FIRSTCOPY_REVIEW_TOKEN"]
    assert token["valueFrom"]["secretKeyRef"] == {"name": "desk", "key": "token"}
    assert review["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"] == "5Gi"
    assert review["replicas"] == 1
    assert "prometheus.io/scrape" not in review["template"]["metadata"]["annotations"]
    (service,) = [s for s in objects["Service"] if s["metadata"]["name"].endswith("-review")]
    assert service["spec"]["selector"] == review["selector"]["matchLabels"]
    assert review["selector"] != objects["StatefulSet"][0]["spec"]["selector"]


def test_a_scope_s_token_is_ended_without_a_restart_of_the_service():
    before, after = render(REVIEW), render(REVIEW, "--set=review.tokenVersions.north=2")
    assert "--token-version=north=2" in container(after, -1)["args"]
    assert after["StatefulSet"][:-1] == before["StatefulSet"][:-1]


def test_the_script_is_pointed_at_each_shards_check_in_order():
    objects = render(REVIEW, SCRIPT, values=example("sharded"))
    review = container(objects, -1)
    names = [s["metadata"]["name"] for s in objects["Service"] if "check" in s["metadata"]["name"]]

    urls = [argument for argument in review["args"] if argument.startswith("--check-url")]
    assert urls == [f"--check-url=http://{name}.media:9465" for name in names]
    assert len(urls) == 3
    assert "FIRSTCOPY_CHECK_TOKEN" in variables(review)


def test_a_strict_policy_still_lets_it_ask_the_service():
    kafka = {"ports": [{"port": 9092}]}
    strict = {"enabled": True, "metricsFrom": [], "checkFrom": [], "egress": [kafka]}
    objects = render(REVIEW, SCRIPT, values=LEAST | {"networkPolicy": strict})
    policy = objects["NetworkPolicy"][0]["spec"]

    assert {rule["ports"][0]["port"]: rule["from"] for rule in policy["ingress"]} == {
        "check": [{"podSelector": objects["StatefulSet"][-1]["spec"]["selector"]}],
        "review": [{"podSelector": {}}],
    }
    assert {"ports": [{"port": 9465}], "to": [{"podSelector": policy["podSelector"]}]} in policy[
        "egress"
    ]


def test_values_that_are_reused_from_a_chart_without_it_still_render():
    policy = "--set=networkPolicy.enabled=true"
    assert render(policy, "--set=review=null,networkPolicy.reviewFrom=null") == render(policy)
