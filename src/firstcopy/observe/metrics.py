"""Every metric, declared once, and one method for each thing that the service reports."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from firstcopy.events.columnar import Events, indexes_of, picked
from firstcopy.events.model import Event
from firstcopy.matching.verdict import (
    MATCHES,
    NOT_OF_THE_SERVICE,
    OUTCOMES,
    REASONS,
    Outcome,
    Relation,
    Verdict,
    Verdicts,
)
from firstcopy.observe.backlog import Backlog
from firstcopy.observe.breakdown import Breakdown
from firstcopy.observe.collectors import BatchHistogram, Labelled
from firstcopy.settings.service import ServiceSettings
from firstcopy.version import VERSION

Role = Literal["starting", "restoring", "standby", "owner", "stalled"]
Step = Literal["prepare", "follow", "fence", "resume", "read", "index", "commit"]
Stage = Literal["decode", "sign", "judge", "commit", "apply"]
Failure = Literal["failed", "fenced"]

# By code. The other matches' scores are not held to the threshold.
_IS_COPY = np.isin(REASONS, ("exact", "near"))
_OVERRULED = tuple(match for match in MATCHES if match not in NOT_OF_THE_SERVICE)
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
SIMILARITIES = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99, 1)


class Metrics:
    """What one replica reports. No method blocks, and each takes a whole batch at a time."""

    def __init__(
        self,
        settings: ServiceSettings,
        *,
        group: str,
        shard: int,
        state_dir: Path,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._registry = CollectorRegistry()
        self._clock = clock
        self._backlog = Backlog()
        self.collector = Labelled(self._registry, {"group": group, "shard": str(shard)})
        self._declare_replica(settings)
        self._declare_verdicts()
        self._breakdown = Breakdown(settings)
        self._registry.register(self._breakdown)
        self._declare_work()
        self._declare_lag()
        self._declare_state(state_dir)
        self.role: Role = "starting"
        self.become("starting")

    @property
    def ready(self) -> bool:
        """Whether this replica is a warm copy of the state, and able to work."""
        return self.role in ("standby", "owner")

    def become(self, role: Role) -> None:
        """Mirror a change of the service's role."""
        if role == "owner":
            self._takeovers.inc()
            self._input_checked.set(self._clock())
            self._changelog_lag.set(0)
        else:
            self._backlog.clear()  # only the owner speaks for the input
        self.role = role
        if self.ready:
            self._restored.set(1)
        for name in get_args(Role):
            self._role.labels(name).set(name == role)

    def timed(self, stage: Stage) -> AbstractContextManager[object]:
        return self._stages.labels(stage).time()

    def committed(self, events: Sequence[Event], verdicts: Sequence[Verdict]) -> None:
        """Count a batch once its transaction has committed, so that no retry counts twice."""
        events, verdicts = Events.of(events), Verdicts.of(verdicts)
        ours, sizes = ~np.array(events.foreign, bool), events.records.buffer.sizes
        codes = verdicts.codes[ours]
        counts, totals = np.bincount(codes).tolist(), np.bincount(codes, sizes[ours]).tolist()
        for code in indexes_of(counts):
            self._events.labels(OUTCOMES[code], REASONS[code]).inc(counts[code])
            self._bytes.labels(OUTCOMES[code]).inc(totals[code])
        copies = picked(verdicts.originals, np.flatnonzero(_IS_COPY[verdicts.codes]).tolist())
        self._similarity.observe([original.similarity for original in copies if original])
        for index in indexes_of(verdicts.relations):
            self._links.labels(verdicts.relations[index]).inc(verdicts.outcomes[index] == "clean")
        self._breakdown.add(events, verdicts, ours)
        self._transactions.labels("committed").inc()

    def transaction_lost(self, failure: Failure) -> None:
        self._transactions.labels(failure).inc()

    def stalled(self, step: Step) -> None:
        self._stalls.labels(step).inc()

    def throttled(self, seconds: float) -> None:
        self._throttled.inc(seconds)

    def capped(self, buckets: int, comparisons: int) -> None:
        self._caps.labels("bucket").inc(buckets)
        self._caps.labels("comparisons").inc(comparisons)

    def skipped(self, records: int) -> None:
        self._skipped.inc(records)

    def lost_to_retention(self, records: int) -> None:
        self._lost.inc(records)

    def releases(self, published: int, refused: int) -> None:
        self._releases.labels("published").inc(published)
        self._releases.labels("refused").inc(refused)

    def overruled(self, match: str) -> None:
        """Count a release by the `match` that had set its event aside. A refused one has none."""
        if match in _OVERRULED:
            self._overruled.labels(match).inc()

    def blocks(self, standing: int) -> None:
        self._blocks.set(standing)

    def checked(self, status: int, seconds: float) -> None:
        """Count an answer of `POST /v1/check`."""
        self._checks.labels(f"{status // 100}xx").inc()
        self._check_seconds.observe(seconds)

    def input_offsets(self, done: int, end: int) -> None:
        """Take the committed and end offsets, each summed over the owner's partitions.

        Call it only with end offsets that came from the broker: silence here raises an alert.
        """
        now = self._clock()
        self._backlog.update(done, end, now)
        self._input_checked.set(now)

    def changelog_offsets(self, start: int, applied: int, end: int) -> None:
        """Take the changelog's first offset, the next one to apply, and its end."""
        lag = max(0, end - max(start, applied))
        self._changelog_lag.set(lag)
        if not self.ready:
            self._restored.set(1 - lag / max(1, end - start))

    def state(self, originals: int, disk_bytes: int) -> None:
        self._originals.set(originals)
        self._state_bytes.set(disk_bytes)

    def _declare_replica(self, settings: ServiceSettings) -> None:
        ProcessCollector(registry=self._registry)
        self._gauge("info", "Always 1.", "version", "mode").labels(VERSION, settings.mode).set(1)
        self._gauge("shards", "The --shards setting.").set(settings.shards)
        self._gauge("threshold_ratio", "The --threshold setting.").set(settings.threshold)
        self._gauge("memory_budget_bytes", "The --memory setting.").set(settings.memory)
        self._role = self._gauge("role", "1 for the role that this replica has.", "role")
        self._takeovers = self._counter("takeovers", "Times that this replica became the owner.")

    def _declare_verdicts(self) -> None:
        self._events = Counter(
            "firstcopy_events",
            "Events whose verdict was committed.",
            ("outcome", "reason"),
            registry=self._registry,
        )
        for reason, outcome in zip(REASONS, OUTCOMES, strict=True):
            if reason not in NOT_OF_THE_SERVICE:
                self._events.labels(outcome, reason)
        self._bytes = self._counter(
            "event_bytes", "Bytes in the values of those events.", outcome=get_args(Outcome)
        )
        self._similarity = BatchHistogram(
            "firstcopy_similarity_ratio", "Similarity of a duplicate to its original.", SIMILARITIES
        )
        self._registry.register(self._similarity)
        self._links = self._counter(
            "links", "Kept events that joined an earlier one's story.", relation=get_args(Relation)
        )
        self._caps = self._counter(
            "caps", "Times that a cap cut a search short.", cap=("bucket", "comparisons")
        )
        self._releases = self._counter(
            "releases", "Requests to release a duplicate.", result=("published", "refused")
        )
        self._overruled = self._counter(
            "overruled", "Releases, by the verdict that they overruled.", match=_OVERRULED
        )
        self._blocks = self._gauge("blocks", "Events that are taken down, and not yet lifted.")

    def _declare_work(self) -> None:
        self._transactions = self._counter(
            "transactions",
            "Transactions, by how they ended.",
            result=("committed", *get_args(Failure)),
        )
        self._stalls = self._counter(
            "stalls", "Times that the owner made no progress.", step=get_args(Step)
        )
        self._throttled = self._counter(
            "throttled_seconds", "Time for which a broker's quota held this replica back."
        )
        self._stages = self._seconds(
            "stage_duration", "Time that a batch spent in a stage.", "stage"
        )
        for stage in get_args(Stage):
            self._stages.labels(stage)
        self._checks = self._counter(
            "check_requests", "Answers of POST /v1/check.", code=("2xx", "4xx", "5xx")
        )
        self._check_seconds = self._seconds("check_duration", "Time to answer POST /v1/check.")

    def _declare_lag(self) -> None:
        self._gauge("input_lag_records", "Input records that await a verdict.").set_function(
            lambda: self._backlog.records
        )
        self._gauge("input_lag_seconds", "How long the oldest of them has waited.").set_function(
            self._waited
        )
        self._input_checked = self._gauge(
            "input_checked_timestamp_seconds", "When this replica, as owner, last measured the lag."
        )
        self._skipped = self._counter("input_skipped_records", "Records of other shards.")
        self._lost = self._counter(
            "input_lost_records",
            "Records that the input's retention deleted before they were read.",
        )
        self._changelog_lag = self._gauge(
            "changelog_lag_records", "Changelog records that this replica has yet to apply."
        )
        self._restored = self._gauge("restore_progress_ratio", "Share of the changelog applied.")

    def _declare_state(self, directory: Path) -> None:
        self._originals = self._gauge("originals", "Kept events in the index.")
        self._state_bytes = self._gauge("state_bytes", "Size of the index on disk.")
        self._gauge("disk_free_bytes", "Room left on the state's file system.").set_function(
            lambda: shutil.disk_usage(_nearest_existing(directory)).free
        )
        self._gauge("disk_size_bytes", "Size of the state's file system.").set_function(
            lambda: shutil.disk_usage(_nearest_existing(directory)).total
        )

    def _waited(self) -> float:
        since = self._backlog.since
        return 0 if since is None else max(0, self._clock() - since)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"firstcopy_{name}", meaning, labels, registry=self._registry)

    def _counter(self, name: str, meaning: str, **label: Sequence[str]) -> Counter:
        """A counter that starts at zero for each value of its label, so `rate` sees all."""
        counter = Counter(f"firstcopy_{name}", meaning, label, registry=self._registry)
        for values in label.values():
            for value in values:
                counter.labels(value)
        return counter

    def _seconds(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(
            f"firstcopy_{name}_seconds", meaning, labels, registry=self._registry, buckets=SECONDS
        )


def _nearest_existing(directory: Path) -> Path:
    # The state directory is missing before the first start, and while a damaged one is replaced.
    directory = directory.absolute()
    return next(path for path in (directory, *directory.parents) if path.exists())


def metrics_for(settings: ServiceSettings) -> Metrics:
    return Metrics(
        settings,
        group=settings.base_group,
        shard=settings.shard_index,
        state_dir=settings.state_dir,
    )
