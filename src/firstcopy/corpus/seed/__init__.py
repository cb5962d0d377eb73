"""`firstcopy seed`: puts archives into the service's index, and publishes nothing."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

from firstcopy.actions.records import now
from firstcopy.corpus.seed.archive import Archive, for_files
from firstcopy.corpus.seed.seeder import Seeder
from firstcopy.events.columnar import Events, indexes_of
from firstcopy.files.report import DEAD_LETTERS_NAMED, counted, progress_bar, say
from firstcopy.kafka.clients import connected
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.errors import RefusalError
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.units import FOREVER
from firstcopy.terminal import printable

KINDS = {"clean": "indexed", "duplicate": "duplicates of those", "dead_letter": "unreadable"}


def seed(
    paths: Sequence[str],
    settings: ServiceSettings,
    stand_ins: Mapping[str, str],
    stopping: threading.Event,
    show_progress: bool = False,
) -> None:
    """Seeds --shard, or else each shard in turn. Raises Stopped if `stopping` is set meanwhile."""
    reading = for_files(settings, stand_ins)
    archives = list({each.name: each for each in (Archive(p, reading) for p in paths)}.values())
    for archive in archives:
        for sentence in archive.inputs.left_out:
            say(sentence)
        archive.check_settings()
    for shard in range(settings.shards) if settings.shard is None else [settings.shard]:
        own, tally = settings.of_shard(shard), SeedCounts(settings)
        with connected(own) as clients, closing(Cluster(clients)) as cluster:
            _refuse_tables(cluster, own)
            seeder = Seeder(own, clients, cluster, archives, stopping)
            with progress_bar(None, show_progress) as progress:
                for events, verdicts in seeder.run():
                    tally.add(events, verdicts)
                    progress(0, tally.counts.total())
        say("\n".join(tally.summary(own.shard_group)))


def _refuse_tables(cluster: Cluster, settings: ServiceSettings) -> None:
    for topic in cluster.describe(settings.input).values():
        if topic.compacted:
            raise RefusalError(
                f"{topic.name} is compacted, and its clean topic must hold every kept key, which a "
                "seeded one would not. Produce the archive to that topic instead."
            )


class SeedCounts:
    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self.counts: Counter[str] = Counter()
        self._old = 0

    def add(self, events: Events, verdicts: Verdicts) -> None:
        room = max(0, DEAD_LETTERS_NAMED - self.counts["unreadable"])
        for index in indexes_of(verdicts.errors)[:room]:
            say(printable(f"{events.records.sources[index]}: {verdicts.errors[index]}"))
        windows, today = self._settings.by_scope("window", events.scopes), now()
        for outcome, reason, time, window in zip(
            verdicts.outcomes, verdicts.reasons, events.times, windows, strict=True
        ):
            kind = "without text or scope" if reason == "unchecked" else KINDS[outcome]
            self.counts[kind] += 1
            self._old += kind == "indexed" and time < today - window

    def summary(self, group: str) -> Iterator[str]:
        if not self.counts:
            yield f"Nothing new to seed into {group}."
            return
        total = self.counts.total()
        yield f"Seeded {counted(total, 'event')} into {group}, and published none."
        for kind, count in self.counts.most_common():
            yield f"  {count:>{len(f'{total:,}')},} {kind}"
        if self._old:
            yield (
                f"{self._old:,} of those indexed are older than --window, so copies with today's "
                "time will pass as new. To catch those, give seed and run a longer --window."
            )
        elif not self._settings.time and self._settings.window != FOREVER:
            yield "Without --time they count as of now, and expire one --window from now."
