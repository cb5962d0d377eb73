"""The gaps between a shard's commits, and what happened around one."""

import re
import time
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

LEAD_IN = 5  # seconds before a pause that its trace covers
MOST_LINES = 100
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?")


class Pause(NamedTuple):
    shard: int = 0
    start: float = 0  # on the monotonic clock
    raw: float = 0  # seconds
    leaderless: float = 0  # while a partition had no leader
    deserted: float = 0  # while, besides, the harness had left the shard no replica

    @property
    def net(self):
        return self.raw - self.leaderless - self.deserted


def pauses(shard, commits, looks):
    """One for each gap between the times in `commits`. `looks` are the watch's."""
    looks = [look for look in looks if look.leaderless or shard in look.deserted]
    for start, end in pairwise(sorted(commits)):
        leaderless = deserted = 0
        for look in looks:
            if look.start < end and look.end > start:
                overlap = min(end, look.end) - max(start, look.start)
                leaderless += overlap * look.leaderless
                deserted += overlap * (not look.leaderless)
        yield Pause(shard, start, end - start, leaderless, deserted)


def trace(pause, deeds, logs):
    """The harness's `deeds` and the replicas' `logs` as one list, timed from the pause's start."""
    wall_start = pause.start + time.time() - time.monotonic()
    entries = [(at - pause.start, "harness", deed) for at, deed in deeds]
    for name, log in logs.items():
        for line in log.splitlines():
            if stamp := _STAMP.match(line):
                at = datetime.fromisoformat(stamp[0]).timestamp() - wall_start
                entries.append((at, name, line[stamp.end() :].strip()))
    lines = [
        f"{at:+7.1f} s  {who:<17}  {what[:200]}"
        for at, who, what in sorted(entries)
        if -LEAD_IN <= at <= pause.raw + 1
    ]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["..."]
    return lines
