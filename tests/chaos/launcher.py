"""Runs firstcopy with traps laid inside its commit and, on request, with one safeguard broken."""

import os
import uuid
from contextlib import suppress

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException

from tests.chaos.traps import Traps

traps = Traps(os.environ["CHAOS_TRAPS"])
sabotage = os.environ["CHAOS_SABOTAGE"]


class TrappedProducer(confluent_kafka.Producer):
    def __init__(self, config):
        if sabotage == "no-fencing":
            config = config | {"transactional.id": str(uuid.uuid4())}
        super().__init__(config)
        self.in_a_batch = False
        self.input_records = 0

    def reach(self, point):
        # Flushed, so that the fault meets a transaction that the broker knows of.
        if traps.spring(point, before_waiting=self._flush):
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, f"injected when {point}"))

    def _flush(self):
        # How a fenced producer fails here. The service's own next call will find that out.
        with suppress(KafkaException, SystemError):
            self.flush(5)

    def init_transactions(self, *arguments):
        super().init_transactions(*arguments)
        self.reach("last owner fenced")

    def begin_transaction(self):
        super().begin_transaction()
        if self.in_a_batch:
            self.reach("begun")

    def send_offsets_to_transaction(self, *arguments):
        self.reach("written")
        super().send_offsets_to_transaction(*arguments)

    def commit_transaction(self, *arguments):
        self.reach("offsets sent" if self.in_a_batch else "marker written")
        super().commit_transaction(*arguments)
        if self.in_a_batch:
            traps.note_commit(self.input_records)
        self.reach("committed" if self.in_a_batch else "marker committed")


def _trap_the_owner(transactions_class, store_class):
    commit = transactions_class.commit
    apply, set_position = store_class.apply, store_class.set_position
    latest = {}

    def at_marker(store, position):
        set_position(store, position)
        latest["store"] = store

    def halting(producer, outputs):
        yield from outputs[: len(outputs) // 2]
        producer.reach("half written")
        yield from outputs[len(outputs) // 2 :]

    def trapped_commit(transactions, outputs, delta, progress):
        producer = transactions._producer
        producer.in_a_batch = True
        producer.input_records = sum(progress.offsets.values())
        latest["delta"] = delta
        if sabotage == "early-apply":
            apply(latest["store"], delta, latest["store"].position)
        return commit(transactions, halting(producer, list(outputs)), delta, progress)

    def trapped_apply(store, delta, position=b""):
        ours = delta is latest.get("delta")
        if ours and sabotage == "early-apply":
            store.set_position(position)
        else:
            apply(store, delta, position)
        if ours and traps.spring("applied", before_waiting=store.flush):
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "injected when applied"))

    store_class.set_position, store_class.apply = at_marker, trapped_apply
    transactions_class.commit = trapped_commit


def main():
    confluent_kafka.Producer = TrappedProducer  # before firstcopy imports that name

    from firstcopy import cli
    from firstcopy.kafka.transaction import Transactions
    from firstcopy.store.store import Store

    _trap_the_owner(Transactions, Store)
    cli.main()


if __name__ == "__main__":
    main()
