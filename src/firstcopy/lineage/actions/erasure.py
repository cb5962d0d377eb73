"""`firstcopy erase`: have the service, or a state directory, forget a scope."""

import uuid
from pathlib import Path

from firstcopy.actions.log import actions_path
from firstcopy.actions.records import Erase, Erased, now
from firstcopy.errors import FirstcopyError
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.lineage.actions.topic_log import TopicLog
from firstcopy.lineage.reader import open_run
from firstcopy.lineage.reader.topics import TopicRunReader
from firstcopy.settings.tools import ToolSettings


def erase(settings: ToolSettings, scope: str, who: str | None, wait: float) -> list[Erased | None]:
    """The answer of each shard that may have it, or None if that has not come in time."""
    if settings.state_dir and not settings.input:
        return [_from_state(settings, settings.state_dir, scope, who)]
    with open_run(settings, ()) as run:
        assert isinstance(run, TopicRunReader)
        own = [shard_of_scope(scope, settings.shards)]
        shards = range(settings.shards) if settings.partitioned_by_scope else own
        topics = [settings.of_shard(shard).releases_topic for shard in shards]
        requests = [(topic, Erase(uuid.uuid4().hex, scope, now(), who)) for topic in topics]
        answers = TopicLog(run, wait).exchange(requests, Erased)
    return [answers.get(request.id) for _, request in requests]


def _from_state(settings: ToolSettings, directory: Path, scope: str, who: str | None) -> Erased:
    from firstcopy.actions.file_engine import FileEngine  # the engine takes a while to import
    from firstcopy.store.directory import INDEX

    if not (directory / INDEX).is_dir():
        raise FirstcopyError(f"{directory} holds no state. Set --state-dir as for the run.")
    with FileEngine(settings, directory) as engine:
        if engine.store.position:
            raise FirstcopyError(f"{directory} belongs to a service. Set --input, to ask that.")
        engine.heed(actions_path(directory, None))
        return engine.erase(scope, who)
