from firstcopy.kafka.pace import FIRST_LIMIT, TARGET, Pace

MIB = 2**20


def commit(pace, batches, seconds_for):
    """The times of so many commits. Each batch is read before the last one has been committed."""
    times, size = [], pace.limit
    for _ in range(batches):
        ahead = min(pace.limit, 16 * MIB)
        times.append(seconds_for(size))
        pace.committed(size, times[-1])
        size = ahead
    return times


def test_batches_soon_have_their_full_size_on_a_quick_cluster():
    pace = Pace()
    commit(pace, 14, lambda size: 0.05 + size / (50 * MIB))
    assert pace.limit >= 16 * MIB


def test_a_distant_cluster_gets_large_batches_too():
    pace = Pace()
    commit(pace, 60, lambda _: 2.0)
    assert pace.limit >= 16 * MIB


def test_batches_settle_under_a_quota_that_every_other_commit_pays_for():
    owed = []

    def seconds_for(size):
        owed.append(size)
        return 0.1 if len(owed) % 2 else sum(owed[-2:]) / (MIB / 4)

    times = commit(Pace(), 60, seconds_for)
    assert TARGET / 2 < max(times[20:]) < 3 * TARGET


def test_a_failure_starts_small_again():
    pace = Pace()
    commit(pace, 14, lambda _: 0.1)
    pace.failed()
    assert pace.limit == FIRST_LIMIT
