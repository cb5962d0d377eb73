"""A consumer that keeps a search index right, from clean and the retractions.

python search_index.py BROKERS CLEAN_TOPIC RETRACTIONS_TOPIC
"""

import json
import sys
from collections import defaultdict

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition


class SearchIndex:
    """The result is the same whichever of the two topics is read first."""

    def __init__(self):
        self.documents = defaultdict(dict)  # by id, and then by tenant
        self.retracted = {}  # by source and cause

    def publish(self, key, value, headers):
        if value is None:  # a tombstone
            self.documents.pop(key.decode(), None)
            return
        event, source = json.loads(value), dict(headers)["firstcopy.source"].decode()
        self.documents[event.get("id") or event["guid"]][event["tenant"]] = source, event

    def retract(self, value):
        retraction = json.loads(value)
        if retraction["cause"] == "lifted":
            self.retracted.pop((retraction["source"], retraction["lifts"]), None)
        else:
            self.retracted[retraction["source"], retraction["cause"]] = retraction

    def visible(self):
        """Each event that a search may show, by tenant and id."""
        blocks = (one for one in self.retracted.values() if one["cause"] == "blocked")
        blocked = {(one["scope"], one["id"]) for one in blocks}
        return {
            (tenant, id): event
            for id, tenants in self.documents.items()
            for tenant, (source, event) in tenants.items()
            if (source, "replaced") not in self.retracted and (tenant, id) not in blocked
        }


def main(brokers, clean, retractions):
    """Reads both topics to their ends, and prints the index. A real consumer would go on."""
    settings = {"isolation.level": "read_committed", "enable.partition.eof": True}
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "search-index", **settings})
    topics, index = consumer.list_topics(timeout=30).topics, SearchIndex()
    unread = {(name, number) for name in (clean, retractions) for number in topics[name].partitions}
    consumer.assign([TopicPartition(name, number, 0) for name, number in unread])
    while unread:
        message = consumer.poll()
        if not (error := message.error()):
            if message.topic() == clean:
                index.publish(message.key(), message.value(), message.headers())
            else:
                index.retract(message.value())
        elif error.code() == KafkaError._PARTITION_EOF:
            unread.discard((message.topic(), message.partition()))
        else:
            raise KafkaException(error)
    consumer.close()
    print(f"{len(index.visible())} in the index:", *(id for _, id in sorted(index.visible())))


if __name__ == "__main__":
    main(*sys.argv[1:])
