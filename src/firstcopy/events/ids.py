"""Where an id is unique, and so when two events that have it are versions of one."""

from firstcopy.events.origins import topic_of

# Elsewhere it takes related texts: this share of the shorter one's shingles is in the other.
RELATED = 1 / 3
EVERYWHERE = ""  # also the name of the input of an event that is in none yet


def id_space(source: str, id: str | None) -> str:
    """A topic has ids of its own. A file has numbers of its own, and shares any other id."""
    partition = source.rpartition(":")[0]
    is_file = not partition.startswith(":")  # a row on Spark has no input, but a label
    return topic_of(partition) or (partition if is_file and (id or "").isdecimal() else EVERYWHERE)


def share_ids(one: str, other: str) -> bool:
    """Of two id spaces."""
    return one == other or EVERYWHERE in (one, other)
