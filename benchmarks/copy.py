"""A bare transactional copy with two headers: what Kafka costs before any judging.

python -m benchmarks.copy BROKER TOPIC OUTPUT COUNT     prints the seconds that it took
"""

import sys
import time

from confluent_kafka import Consumer, Producer, TopicPartition


def main(broker, topic, output, count):
    common = {"bootstrap.servers": broker}
    consumer = Consumer(
        common | {"group.id": output, "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
    )
    producer = Producer(common | {"transactional.id": output, "retry.backoff.ms": 5})
    producer.init_transactions(60)
    producer.list_topics(output)
    partitions = consumer.list_topics(topic).topics[topic].partitions
    consumer.assign([TopicPartition(topic, partition, 0) for partition in partitions])
    left, started = int(count), None
    while left:
        if not (records := consumer.consume(min(left, 4000), 0.05)):
            continue
        started = started or time.perf_counter()
        producer.begin_transaction()
        for record in records:
            source = f"{topic}:{record.partition()}:{record.offset()}"
            headers = [("source", source), ("reason", "new")]
            producer.produce(output, record.value(), record.key(), headers=headers)
        offsets = consumer.position(consumer.assignment())
        producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata(), 60)
        producer.commit_transaction(60)
        left -= len(records)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
