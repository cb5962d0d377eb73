import json

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.settings.engine import EngineSettings

STORY = (
    "The harbour authority will dredge the northern channel this winter, so that larger ferries "
    "can berth at low tide. Work starts in November and should take eleven weeks, during which "
    "the evening crossing leaves from the old fish quay."
)
COPY = STORY.replace("should", "shuold")
OTHER = (
    "The orchard cooperative expects its smallest plum harvest in a decade, after a late frost "
    "caught the blossom. Members will meet on Friday to decide whether to buy in fruit for jam."
)


def record(value, **parts):
    if isinstance(value, dict | list):
        value = json.dumps(value)
    return Record(value.encode() if isinstance(value, str) else value, "news:0", 7, **parts)


def decode(value, *, key=None, headers=None, timestamp=None, **settings):
    one = record(value, key=key, headers=headers, timestamp=timestamp)
    [event] = Decoder(EngineSettings(**settings)).decode([one])
    return event
