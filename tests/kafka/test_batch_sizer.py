from firstcopy.kafka.batch_sizer import INITIAL_LIMIT, TARGET, BatchSizer

MIB = 2**20


def commit(sizer, batches, seconds_for):
    """The times of so many commits. Each batch is read before the last one has been committed."""
    times, size = [], sizer.limit
    for _ in range(batches):
        ahead = min(sizer.limit, 16 * MIB)
        times.append(seconds_for(size))
        sizer.committed(size, times[-1])
        size = ahead
    return times


def test_batches_soon_have_their_full_size_on_a_quick_cluster():
    sizer = BatchSizer()
    commit(sizer, 14, lambda size: 0.05 + size / (50 * MIB))
    assert sizer.limit >= 16 * MIB


def test_a_distant_cluster_gets_large_batches_too():
    sizer = BatchSizer()
    commit(sizer, 60, lambda _: 2.0)
    assert sizer.limit >= 16 * MIB


def test_batches_settle_under_a_quota_that_every_other_commit_pays_for():
    owed = []

    def seconds_for(size):
        owed.append(size)
        return 0.1 if len(owed) % 2 else sum(owed[-2:]) / (MIB / 4)

    times = commit(BatchSizer(), 60, seconds_for)
    assert TARGET / 2 < max(times[20:]) < 3 * TARGET


def test_a_failure_starts_small_again():
    sizer = BatchSizer()
    commit(sizer, 14, lambda _: 0.1)
    sizer.failed()
    assert sizer.limit == INITIAL_LIMIT
