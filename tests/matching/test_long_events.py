"""The longer an event is, the fewer originals it is compared with."""

import tracemalloc

from tests.matching.helpers import event, feed, open_engine, reasons, story

WORDS = 750_000  # for which five candidates are the most


def test_the_memory_does_not_grow_with_the_number_of_long_originals(tmp_path):
    text, peaks = story(0, WORDS), []
    with open_engine(tmp_path, differences="ignore", boilerplate="off") as engine:
        batch = engine.sign([event(text)])
        for seeds in range(1, 7), range(7, 9):
            feed(engine, [event(f"{text} {story(seed, 9)}", released=True) for seed in seeds], 1)
            tracemalloc.start()
            try:
                judgement = engine.judge(batch)
                peaks.append(tracemalloc.get_traced_memory()[1])
            finally:
                tracemalloc.stop()
    assert peaks[1] < peaks[0] + WORDS
    assert (reasons(judgement.verdicts), judgement.capped_comparisons) == (["near"], 1)
