import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstcopy.lineage.diff import word_diff


def changes(before, after):
    passages = word_diff(before, after)
    assert "".join(passage.before for passage in passages) == before
    assert "".join(passage.after for passage in passages) == after
    return [(each.before.strip(), each.after.strip()) for each in passages if each.changed]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("The ferry runs on Monday.", "The ferry runs on Friday.", [("Monday", "Friday")]),
        ("The ferry runs.", "The night ferry runs.", [("", "night")]),
        ("one  two\r\nthree", " one two\nthree\n", []),
        ("", "new", [("", "new")]),
        ("渡轮将于周一恢复运营", "渡轮将于周五恢复运营", [("一", "五")]),
        ("フェリーは月曜に再開", "フェリーは金曜に再開", [("月", "金")]),
        ("フェリーは再開", "フェンスは再開", [("フェリー", "フェンス")]),
        ("ข่าว เรือออกวันนี้ จบ", "ข่าว เรือออกวันนั้น จบ", [("นี้", "นั้น")]),
        ("การท่าเรือสั่งซื้อเรือไฟฟ้าสามลำ", "การท่าเรือ สั่งซื้อ เรือไฟฟ้า สามลำ", []),
        ("เรือจะออกวันจันทร์เวลาเช้า", "เรือจะออกวันอาทิตย์เวลาเช้า", [("จันทร์", "อาทิตย์")]),
        ("ผู้ว่าเมืองเชียงรายกล่าว", "ผู้ว่าเมืองกาญจนบุรีกล่าว", [("เชียงราย", "กาญจนบุรี")]),
        ("កប៉ាល់\u200bចេញ", "កប៉ាល់\u200bចូល", [("ចេញ", "ចូល")]),
        ("It costs 1,500.", "It costs 1,600.", [("1,500", "1,600")]),
        ("It can't run", "It can run", [("can't", "can")]),
        ("The ferry runs", "The __ferry__ runs", [("", "__"), ("", "__")]),
        (
            "https://a.example/1 it runs",
            "it runs https://a.example/2",
            [("https://a.example/1", ""), ("", "https://a.example/2")],
        ),
        ("flag 🇫🇷", "flag 🇫🇮", [("🇫🇷", "🇫🇮")]),
        ("\u200fتبحر العبارة", "تبحر العبارة\u200e", []),
        ("नौका सोमवार को चलेगी", "नौका शुक्रवार को चलेगी", [("सोमवार", "शुक्रवार")]),
    ],
)
def test_only_what_changed_is_marked(before, after, expected):
    assert changes(before, after) == expected


@settings(derandomize=True, deadline=None, max_examples=60)
@given(*[st.lists(st.sampled_from(["a ", "b ", "c", "\n", "水", "\u0301", "."])).map("".join)] * 2)
def test_unchanged_passages_differ_in_spacing_at_most(before, after):
    for repeats in (1, 40):
        changes(before * repeats, after * repeats)
        for passage in word_diff(before * repeats, after * repeats):
            assert passage.changed or "".join(passage.before.split()) == "".join(
                passage.after.split()
            )


@pytest.mark.parametrize("vocabulary", [8, 5000])
def test_scattered_edits_in_a_long_text_are_each_found(vocabulary):
    chance = random.Random(1)
    words = [f"w{chance.randrange(vocabulary)}" for _ in range(30_000)]
    edited = ["edit" if i % 500 == 250 else word for i, word in enumerate(words)]
    assert changes(" ".join(words), " ".join(edited)) == [
        (word, "edit") for word in words[250::500]
    ]


def test_a_long_run_of_one_word_between_two_edits():
    body = "la " * 30_000
    assert changes(f"a {body}b", f"c {body}d") == [("a", "c"), ("b", "d")]
