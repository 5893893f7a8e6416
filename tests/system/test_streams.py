"""Awkward streams, through a real broker."""

import json
import time

import pandas as pd
import pytest
from confluent_kafka import Producer
from tools.api import messages
from tools.services import Process, wait_for
from tools.topics import new_deployment, produce

REGISTRY = b"\0\0\0\0\x07"
DAY = 86400
JANUARY_2011 = 1293840000


def event(customer, seconds=JANUARY_2011, **fields):
    return json.dumps({"customer_id": customer, "time": int(seconds), "amount": 5, **fields})


def history(days):
    return [event(f"c{i}", JANUARY_2011 + day * DAY, order_id=day, amount=i + 1) for day in days for i in range(20)]


def rejects(up, count):
    def listed():
        return [json.loads(line) for line in up.run("rejects", "--all", "--json").stdout.splitlines()]

    wait_for(lambda: len(listed()) >= count, f"{count} rejects")
    return listed()


def codes(listed):
    return [reject["reason"].split(":")[0] for reject in listed]


def test_every_record_is_applied_or_kept_and_can_be_sent_again(kafka):
    def change(op, position, before=None, after=None):
        def row(total):
            return total and {"id": key, "buyer": "changed", "created_at": JANUARY_2011 * 10**6, "total": total}

        key = position // 10
        payload = {"before": row(before), "after": row(after), "op": op, "source": {"lsn": position}}
        return json.dumps({"id": key}), json.dumps({"schema": {}, "payload": payload})

    message = messages("event").Event(customer_id="framed", time={"seconds": JANUARY_2011 + 1}, amount=7)
    nested = json.dumps({"who": {"card": "fixed"}, "time": JANUARY_2011, "amount": 5})
    values = [event("good"), "{", event("x", amount="NaN"), event("x").encode().replace(b"x", b"\xff"), event("good")]
    values += [REGISTRY + event("framed").encode(), REGISTRY + b"\0" + message.SerializeToString()]
    values += [REGISTRY + b"\x08avro\x80\xf0\x9b\xce\xcd\x5a", nested, nested, event("x", "4070908800")]
    records = [(None, value) for value in values]
    records += [change("c", 10, after="10"), change("u", 11, "10", "30"), change("c", 20, after="500")]
    records += [change("d", 21, "500"), (json.dumps({"id": 2}), None), change("c", 30, after="AfQ=")]
    settings = new_deployment(kafka)
    produce(kafka, settings["input.topics"], [(key, value) for key, value in records if key is None])
    changes = new_deployment(kafka)["input.topics"]
    produce(kafka, changes, [(key, value) for key, value in records if key])
    settings["input.topics"] += f",{changes}"
    settings[f"input.mappings.{changes}.customer_id"] = "buyer"
    with Process(kafka=kafka, settings=settings) as up:
        listed = rejects(up, 8)
        expected = "bad_amount bad_amount bad_encoding bad_format bad_json future_time no_customer no_customer"
        assert sorted(codes(listed)) == expected.split()
        shown = up.run("rejects").stdout
        assert "decimal.handling.mode=string" in shown
        assert "value.converter" in shown
        wait_for(lambda: up.status().as_of.seconds > JANUARY_2011, "the topics to fall idle")
        up.settle()
        applied = {"good": 10, "framed": 12, "changed": 30}
        assert up.export().monetary.to_dict() == applied

        assert "Sent 0 " in up.run("rejects", "resend").stdout
        for flags, more in [(["--dry-run"], {}), ([], {"fixed": 10}), ([], {"fixed": 10})]:
            assert " 2 rejects" in up.run("rejects", "resend", "--map", "customer_id=who.card", *flags).stdout
            up.settle()
            assert up.export().monetary.to_dict() == applied | more


@pytest.mark.parametrize(
    ("start", "wild"),
    [(time.time() - 60, 4070908800), (JANUARY_2011, 4070908800), (JANUARY_2011, time.time())],
    ids=["live", "replay", "today in a replay"],
)
def test_one_wild_time_does_not_move_the_clock(kafka, start, wild):
    settings = new_deployment(kafka)
    values = [event("a", start), event("wild", wild), event("b", start + 1)]
    produce(kafka, settings["input.topics"], [(None, value) for value in values])
    with Process(kafka=kafka, settings=settings) as up:
        wait_for(lambda: up.status().as_of.seconds > start, "the last good event")
        up.settle(2)
        assert up.export().recency_days["a"] < 1
        assert up.status().clock.seconds < start + DAY


def test_an_empty_partition_holds_nothing_back_and_a_late_one_loses_nothing(kafka):
    settings = new_deployment(kafka, partitions=3) | {"window": "10d"}
    producer = Producer({"bootstrap.servers": kafka, "linger.ms": 1000})
    # A fetch holds one of these batches, so one partition is read to its end before the other is begun.
    settings["kafka.properties"] = "{fetch.max.bytes: 1000000, max.partition.fetch.bytes: 1000}"
    for partition in (0, 1):
        for value in history(range(partition, 60, 2)):
            producer.produce(settings["input.topics"], value + " " * 1200, partition=partition)
    assert producer.flush(60) == 0
    with Process(kafka=kafka, settings=settings) as up:
        wait_for(lambda: up.status().clock.seconds >= JANUARY_2011 + 50 * DAY, "the windows to close")
        up.settle(1200)
        assert up.status().model_version > 0
        assert up.status().late == 0
        assert up.export().frequency.tolist() == [60] * 20


def test_keys_and_partitioners_do_not_matter(kafka):
    settings = new_deployment(kafka, partitions=4)
    ways = {"none": (False, "consistent_random"), "librdkafka": (True, "consistent_random"), "java": (True, "murmur2")}
    for index, (name, (keyed, partitioner)) in enumerate(ways.items()):
        # Each way sends one set of customers by itself, and a third of another set together with the others.
        values = [value.replace('": "c', f'": "{name}-') for value in history(range(30))]
        values += [value.replace('": "c', '": "mixed-') for value in history(range(index, 30, 3))]
        records = [(str(json.loads(value)["order_id"]) if keyed else None, value) for value in values]
        produce(kafka, settings["input.topics"], records, partitioner=partitioner)
    with Process(kafka=kafka, settings=settings) as up:
        up.settle(2400)
        table = up.export()[["recency_days", "frequency", "monetary", "avg_gap_days"]]
    expected = pd.DataFrame([[0, 30, 30 * (i + 1), 1] for i in range(20)], columns=table.columns)
    for name in [*ways, "mixed"]:
        assert table.loc[[f"{name}-{i}" for i in range(20)]].to_numpy().tolist() == expected.to_numpy().tolist()
