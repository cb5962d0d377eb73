import pytest

from tests.signing.twins import sign


def figures(*texts):
    return sign(*texts).figures.tolist()


def test_numbers_that_differ():
    numbers = [
        *["none", "15", "1.5", "1,5", "1 5", "2.5", "5", ".5", "-5", "-.5", "-1.5", "05", "5 1"],
        *["1.5 billion", "2.5 billion", "15 billion", "1.5 million", "3万", "3亿", "3"],
    ]
    assert len(set(figures(*(f"It came to {number} in all" for number in numbers)))) == len(numbers)


@pytest.mark.parametrize(
    "texts",
    [
        ["Fares rise 5 percent", "A 5% rise in fares.", "5", "Up...5", "Route A-5", "No.5"],
        ["-5", "−5", "–5", "fell to (-5)", "-$5", "$-5", "－５"],
        ["1.5", "١٫٥", "१.५", "๑.๕", "１．５", "1\u200b.5."],
        ["3-4", "3–4", "3 to 4", "3, 4", "3. 4"],
        ["2 million", "2 MLN", "2mn", "a 2-million deal", "2\u00a0млн", "2 ล้านบาท"],
        ["2 millionaires", "2 teachers"],
        ["", "no numbers here", "a million"],
    ],
)
def test_spellings_of_the_same_numbers(texts):
    assert len(set(figures(*texts))) == 1


def test_the_order_of_numbers_counts():
    assert len(set(figures("from 3 to 5", "from 5 to 3"))) == 2


def test_numbers_in_the_title_count():
    assert len(set(figures(("4 hurt", "A tram derailed."), ("5 hurt", "A tram derailed.")))) == 2


def test_ignored_numbers_do_not_count():
    texts = "5 hurt. Call 555-0100", "5 hurt. Read 17 times", "5 hurt"
    shingled = sign(*texts, ignore=["Call 555 0100"], ignore_pattern=[r"Read \d+ times"])
    assert len(set(shingled.figures)) == 1
