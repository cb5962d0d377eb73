import time
from datetime import UTC, datetime

from tests.chaos.pauses import Pause, pauses, trace
from tests.chaos.watch import Look

NO_SHARD, SHARD_0 = frozenset(), frozenset({0})


def test_only_the_time_without_a_leader_or_a_replica_is_excused_and_only_once():
    looks = [
        Look(8, 12, True, NO_SHARD),  # half of it before the pause
        Look(12, 15, True, SHARD_0),
        Look(15, 19, False, SHARD_0),
        Look(19, 30, False, frozenset({1})),
        Look(30, 50, False, NO_SHARD),
        Look(50, 60, True, NO_SHARD),
    ]
    before, pause = pauses(0, [9, 10, 50], looks)
    assert (before.raw, before.net) == (1, 0)
    assert pause == Pause(0, start=10, raw=40, leaderless=5, deserted=4)
    assert pause.net == 31


def test_a_trace_merges_the_faults_and_logs_around_a_pause():
    def logged(seconds, text):
        return f"{datetime.fromtimestamp(wall + seconds, UTC).isoformat()[:23]}Z {text}\n"

    start, wall = time.monotonic(), time.time()
    deeds = [(start - 60, "long before"), (start + 1, "kill")]
    log = logged(-2, "standby") + logged(9, "owner") + "    more\n" + logged(60, "long after")
    assert [line.split() for line in trace(Pause(0, start, 10), deeds, {"a": log})] == [
        ["-2.0", "s", "a", "standby"],
        ["+1.0", "s", "harness", "kill"],
        ["+9.0", "s", "a", "owner"],
    ]
