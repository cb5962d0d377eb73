"""The changes between two events, as they are quoted to people."""

import pytest

from firstcopy.matching.changes import ChangeFinder
from firstcopy.settings.engine import EngineSettings
from tests.matching.helpers import event, feed, open_engine
from tests.matching.rules.stories import ENGLISH


def told(sentence, title=""):
    return event(f"{ENGLISH.story}\n{sentence}\n{ENGLISH.footer}", title=title)


@pytest.mark.parametrize(
    ("sentence", "before", "after", "kind"),
    [
        ("Take {} mg a day.", "125", "0.125", "figure"),
        ("Die ﬁrma liegt an der {} im Norden.", "Großstraße", "Hauptstraße", "name"),
        ("Cafe\u0301 so\u00adfts in {} open.", "İzmir", "Adana", "name"),
        ("It holds if {} now.", "a < b", "a > b", "code"),
        ("See {} now.", "https://a.example/Ann", "https://a.example/Bo", "link"),
        ("工厂将建在{}附近。", "松江", "浦口", "name"),
    ],
)
def test_the_deciding_words_are_quoted_as_written(tmp_path, sentence, before, after, kind):
    original, later = (told(sentence.format(one), "Trams") for one in (before, after))
    assert ChangeFinder(EngineSettings()).between(original, later) == [(kind, before, after)]
    with open_engine(tmp_path) as engine:
        feed(engine, [original])
        verdict, _ = engine.preview(later, 1)
    assert (verdict.difference, verdict.words) == (kind, after)


def test_harmless_changes_are_left_out_and_allowed_ones_come_last():
    original = told("They backed the plan. It will cost 3 crowns in the first year.")
    later = told("They urged the paln. IT WILL COST 5 crowns in the first year.")
    figure, wording = ("figure", "3", "5"), ("wording", "backed", "urged")
    changes = ChangeFinder(EngineSettings()).between(original, later)
    assert [change.kind for change in changes] == ["figure", "wording"]
    assert changes[0] == figure and wording[1] in changes[1].before
    assert ChangeFinder(EngineSettings(allow="figure")).between(original, later) == changes[::-1]
