"""The sections of `inputs` and `scopes`."""

import pytest

from firstcopy.errors import SettingsError
from firstcopy.settings.base import build_settings
from firstcopy.settings.service import ServiceSettings

COMMON = {"input": "a,b", "clean": "c", "duplicates": "d", "dead_letter": "e", "group": "g"}


def built(**values):
    return build_settings(ServiceSettings, COMMON | {"scope": "tenant"} | values)


def test_a_section_changes_only_what_it_names():
    settings = built(numbers="strict", scopes={" jobs": {"window": "7d", "distinct-by": "city"}})
    jobs, other = settings.of_scope("jobs"), settings.of_scope("other")
    assert (jobs.window, jobs.distinct_by, jobs.numbers) == (7 * 86_400_000, ("city",), "strict")
    assert (other.window, other.distinct_by) == (settings.window, ())


def test_a_section_may_be_yaml_in_a_flag():
    assert built(inputs={"a": "{id: guid, text: [x, y]}"}).of_input("a").text == ("x", "y")


@pytest.mark.parametrize("preset", ["news", None])
def test_a_preset_of_its_own_takes_the_common_one_back(preset):
    own = built(preset="plain", scopes={"x": {"preset": preset}}).of_scope("x")
    assert (own.preset, own.differences, own.revisions) == (preset, "keep", "keep")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"scopes": {"x": {"shingle": "word:2"}}}, "scopes: x: shingle cannot be set here"),
        ({"scopes": {"x": {"text": "body"}}}, "x: text cannot be set here. These can: threshold,"),
        ({"scopes": {"x": {"treshold": 1}}}, "Did you mean threshold?"),
        ({"scopes": {"x": {"threshold": 2}}}, "x: threshold: must be less than or equal to 1"),
        ({"scopes": {"x": "0.9"}}, "x: expected settings"),
        ({"scopes": {"x": "{a: [}"}}, "x: not valid YAML"),
        ({"scopes": {"x": {"set-aside": "excerpts"}}}, "x: set-aside needs stories: on"),
        ({"scopes": {"x": {}}, "scope": None}, "scopes needs --scope"),
        ({"inputs": {"a": {"threshold": 1}}}, "inputs: a: threshold cannot be set here"),
        ({"inputs": {"z": {}}}, "inputs names z, which is not an input. Name one of a, b."),
        ({"inputs": {"a": {"format": "registry"}}}, "inputs: a: --format registry needs"),
        ({"inputs": {"a": {"scope": None}}, "shards": 2}, "--shards needs --scope"),
        ({"prefer": "a,z"}, "prefer names z, which is not an input"),
        ({"retractions": "c"}, "topic c is named twice"),
    ],
)
def test_a_wrong_section_is_refused_by_name(values, message):
    with pytest.raises(SettingsError) as refusal:
        built(**values)
    assert message in str(refusal.value)


def test_the_retractions_are_named_after_the_only_input_or_else_the_group():
    assert (built(input="a").retractions_topic, built().retractions_topic) == (
        "a.retractions",
        "g.retractions",
    )
