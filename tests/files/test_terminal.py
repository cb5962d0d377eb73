from firstcopy.terminal import excerpt, printable


def test_what_a_terminal_would_act_on_is_spelled_out():
    assert printable("a\x1b[2J\r\n\x9b\u202e\udc80") == "a\\x1b[2J\\r\\n\\x9b\\u202e\\udc80"


def test_text_in_any_script_is_left_alone():
    text = "é 漢字 می\u200cروم 👩\u200d🔬 C:\\news"
    assert printable(text) == text


def test_an_excerpt_shows_that_it_was_cut():
    assert (excerpt("abc", 3), excerpt("a\nbc", 3)) == ("abc", "a\\nb…")
