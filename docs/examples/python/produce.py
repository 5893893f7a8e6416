"""Sends one purchase to Kafka. usage: produce.py BROKERS TOPIC CUSTOMER AMOUNT"""

import json
import sys
import uuid
from datetime import UTC, datetime

from confluent_kafka import KafkaError, Producer

brokers, topic, customer, amount = sys.argv[1:]
event = {
    "customer_id": customer,
    "time": datetime.now(UTC).isoformat(),
    "amount": float(amount),
    # Take these from your own system: an event that is sent again with the same id counts once.
    "order_id": str(uuid.uuid4()),
    "event_id": str(uuid.uuid4()),
}

errors: list[KafkaError | None] = []
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True, "message.timeout.ms": 30_000})
producer.produce(topic, json.dumps(event), key=customer, on_delivery=lambda error, _: errors.append(error))
producer.flush()
if errors[0]:
    sys.exit(f"the event was not stored: {errors[0].str()}")
