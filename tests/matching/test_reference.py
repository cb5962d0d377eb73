"""`Engine.index` and `Engine.look_up`: one side against another, and neither against itself."""

from tests.matching.helpers import edited, event, open_engine, reasons, story

ONE, OTHER, THIRD = map(story, range(3))


def test_every_indexed_event_is_found_whatever_its_id(tmp_path):
    with open_engine(tmp_path) as engine:
        reference = [event(ONE, id="1"), event(""), event(OTHER, id="1"), event(ONE, id="2")]
        engine.index(engine.sign(reference))
        assert engine.store.originals == 3
        asked = [reference[0], event(edited(OTHER, 30), id="1"), event(THIRD, id="2"), event(THIRD)]
        verdicts, _ = engine.look_up(engine.sign(asked))
        assert reasons(verdicts) == ["exact", "near", "new", "new"]
        assert [one.source for one in verdicts.originals[:2]] == [
            reference[0].record.source,
            reference[2].record.source,
        ]
        assert engine.store.originals == 3
