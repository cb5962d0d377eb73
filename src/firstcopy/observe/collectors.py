"""What prometheus-client lacks: a histogram fed by the batch, and labels on a whole registry."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from threading import Lock

from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString


class BatchHistogram:
    def __init__(self, name: str, documentation: str, bounds: Sequence[float]) -> None:
        self._name = name
        self._documentation = documentation
        self._at_most = dict.fromkeys((*bounds, inf), 0)
        self._sum = 0.0
        self._lock = Lock()

    def observe(self, values: Iterable[float]) -> None:
        ordered = sorted(values)
        with self._lock:
            for bound in self._at_most:
                self._at_most[bound] += bisect_right(ordered, bound)
            self._sum += sum(ordered)

    def collect(self) -> Iterator[Metric]:
        with self._lock:
            buckets = [(floatToGoString(bound), count) for bound, count in self._at_most.items()]  # type: ignore[no-untyped-call]
            total = self._sum
        yield HistogramMetricFamily(self._name, self._documentation, buckets, total)


class Labelled:
    """Another collector's metrics, each with the same labels added."""

    def __init__(self, collector: Collector, labels: dict[str, str]) -> None:
        self._collector = collector
        self._labels = labels

    def collect(self) -> Iterator[Metric]:
        for metric in self._collector.collect():
            metric.samples = [
                sample._replace(labels=self._labels | sample.labels)
                for sample in metric.samples
                if not sample.name.endswith("_created")  # they double the series, unread
            ]
            yield metric
