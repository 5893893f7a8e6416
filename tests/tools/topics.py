"""Writes and reads topics with an unmodified confluent-kafka client."""

import uuid
from collections.abc import Iterable
from typing import Any

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic


def new_deployment(broker: str, partitions: int = 1) -> dict[str, object]:
    """Settings for a deployment with an input topic of its own, so that many can share a broker."""
    name = f"t{uuid.uuid4().hex[:8]}"
    admin = AdminClient({"bootstrap.servers": broker})
    admin.create_topics([NewTopic(name, partitions)])[name].result()
    return {"topic_prefix": name, "input.topics": name, "shards": 4, "clock.idle_after": "2s"}


def produce(
    broker: str, topic: object, records: Iterable[tuple[str | bytes | None, str | bytes | None]], **config: Any
) -> None:
    """Sends (key, value) pairs, and waits until all are stored."""
    errors: list[KafkaError] = []
    producer = Producer(
        {
            "bootstrap.servers": broker,
            "enable.idempotence": True,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
            **config,
        }
    )
    producer.list_topics(str(topic), timeout=30)
    for key, value in records:
        while True:
            try:
                producer.produce(str(topic), value, key)
                break
            except BufferError:
                producer.poll(0.01)
    if producer.flush(120) or errors:
        raise RuntimeError(f"records were not delivered: {errors[:1]}")


def read_topic(broker: str, topic: str) -> list[tuple[bytes | None, bytes | None]]:
    """Every committed (key, value) pair."""
    consumer = Consumer(
        {
            "bootstrap.servers": broker,
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 20,
        }
    )
    unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition) for partition in unfinished])
    records = []
    while unfinished:
        message = consumer.poll(30)
        if message is None:
            raise TimeoutError(f"cannot read {topic}")
        if message.error():
            unfinished.discard(message.partition())
        else:
            records.append((message.key(), message.value()))
    consumer.close()
    return records
