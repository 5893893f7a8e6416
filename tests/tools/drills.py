"""Breaks a deployment on a real broker while it is under load, then recounts everything with pandas."""

import itertools
import json
import os
import random
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

import grpc
import pandas as pd
from confluent_kafka import OFFSET_END, Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions

from tools.api import messages
from tools.broker import Broker
from tools.services import Process, Settings, wait_for
from tools.topics import new_deployment, read_topic

START = datetime(2001, 1, 1, tzinfo=UTC)
WINDOW_DAYS = 30
SECONDS_PER_WINDOW = 2


class Recovery(NamedTuple):
    """Seconds from a fault until the scorer showed new work, and until it then saw the clock move."""

    takeover: float
    clock: float | None = None


class Load(threading.Thread):
    """Sends unkeyed events without ids, so that any record read twice counts twice, and a few that are not JSON."""

    def __init__(self, address: str, topic: str, rate: int) -> None:
        super().__init__(daemon=True)
        self.topic, self.rate = topic, rate
        self.partitions = 3
        self.events: list[tuple[str, str, str, int]] = []
        self.newcomers: deque[tuple[str, int]] = deque()
        self.bad: list[bytes] = []
        self.errors: list[object] = []
        self.stopping = threading.Event()
        self.producer = Producer(
            {
                "bootstrap.servers": address,
                "enable.idempotence": True,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self.errors.append(error),
                "queue.buffering.max.messages": 5_000_000,
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
            }
        )

    def run(self) -> None:
        draw = random.Random(1)
        step = timedelta(days=WINDOW_DAYS) / (SECONDS_PER_WINDOW * self.rate)
        while not self.stopping.wait(0.01):
            for _ in range(self.rate // 100):
                number = len(self.events)
                when = (START + number * step).replace(microsecond=0)
                regular = f"c{int(2000 * draw.random() ** 2)}", draw.randrange(self.partitions)
                customer, partition = self.newcomers.popleft() if self.newcomers else regular
                row = (customer, when.isoformat(), f"o{number}", draw.randint(1, 200))
                event = dict(zip(("customer_id", "time", "order_id", "amount"), row, strict=True))
                self.producer.produce(self.topic, json.dumps(event), partition=partition)
                self.events.append(row)
                if number % 500 == 0:
                    self.bad.append(f"{{broken {number}".encode())
                    self.producer.produce(self.topic, self.bad[-1], partition=partition)
            self.producer.poll(0)

    def introduce_customers(self) -> list[str]:
        """Sends enough new customers through each partition to reach every shard, and returns their ids."""
        batch = len(self.events)
        places = itertools.product(range(self.partitions), range(32))
        newcomers = [(f"n{batch}-{partition}-{number}", partition) for partition, number in places]
        self.newcomers.extend(newcomers)
        return [customer for customer, _ in newcomers]

    def finish(self) -> None:
        self.stopping.set()
        self.join()
        assert self.producer.flush(120) == 0
        assert not self.errors


class Drill(ExitStack):
    """One consumer, one manager and a scorer. Each fault returns how long the recovery took."""

    def __init__(self, broker: Broker, rate: int, settings: Settings | None = None) -> None:
        super().__init__()
        self.broker = broker
        self.settings = new_deployment(broker.address, 3) | {"model.algorithm": "minibatch-kmeans", **(settings or {})}
        self.load = Load(broker.address, str(self.settings["input.topics"]), rate)

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.push(self)
            self.consumers = [self.launch("consumer")]
            self.managers = [self.launch("manager")]
            self.scorer = self.launch("scorer")
            self.load.start()
            self.callback(self.load.stopping.set)
            wait_for(self.verdicts, "a first model")
            undo.pop_all()
        return self

    def launch(self, role: str) -> Process:
        return self.enter_context(Process(role, self.broker.address, self.settings))

    def verdicts(self) -> Any:
        return self.scorer.service("Operations").GetHistory(limit=10_000).verdicts

    @staticmethod
    def held(process: Process, stage: str) -> float:
        return process.metrics().get(f'segue_stage_partitions{{stage="{stage}"}}', 0)

    def recovery(self, began: float) -> Recovery:
        """Until customers who were sent just after the fault are served, which takes every partition and shard."""
        time.sleep(0.2)
        customers = self.load.introduce_customers()
        scoring, unknown = self.scorer.service("Scoring"), messages("scoring").STANDING_UNKNOWN_CUSTOMER
        wait_for(
            lambda: all(r.standing != unknown for r in scoring.BatchGetSegments(customer_ids=customers).results),
            "the new customers",
        )
        takeover = time.monotonic() - began
        clock = self.scorer.status().clock.seconds
        wait_for(lambda: self.scorer.status().clock.seconds > clock, "the clock to move")
        return Recovery(takeover, time.monotonic() - began)

    def manager_recovery(self, began: float) -> Recovery:
        time.sleep(0.2)
        judged = len(self.verdicts())
        wait_for(lambda: len(self.verdicts()) > judged, "another verdict")
        return Recovery(time.monotonic() - began)

    def scale_consumers(self, count: int) -> Recovery:
        began = time.monotonic()
        while len(self.consumers) > count:
            self.consumers.pop(0).stop()
        while len(self.consumers) < count:
            self.consumers.append(self.launch("consumer"))

        def shared() -> bool:
            shards = [self.held(consumer, "fold") for consumer in self.consumers]
            return all(shards) and sum(shards) == self.settings["shards"]

        wait_for(shared, "every consumer to get a share")
        return self.recovery(began)

    def kill_consumer(self) -> Recovery:
        victim = self.consumers.pop(0)
        began = time.monotonic()
        victim.kill()
        self.consumers.append(victim.start())
        return self.recovery(began)

    def kill_consumer_in_first_commit(self) -> Recovery:
        """Kills the only consumer on seeing its fold stage's first record, until that beats the commit."""
        self.scale_consumers(1)
        victim, group = self.consumers[0], f"{self.settings['topic_prefix']}.fold"
        address = {"bootstrap.servers": self.broker.address, "log_level": 0}
        admin = AdminClient(address)
        watcher = Consumer(address | {"group.id": "unused", "isolation.level": "read_uncommitted"})
        self.callback(watcher.close)
        for _ in range(10):
            victim.stop()
            watcher.assign([TopicPartition(f"{group}.positions", 0, OFFSET_END)])
            watcher.poll(1)
            victim.start(wait=False)
            writer = watcher.poll(60).value().split()[3].decode()
            began = time.monotonic()
            victim.kill()
            victim.start()
            stored = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group].result()
            recovery = self.recovery(began)
            if not any(writer in (position.metadata or "") for position in stored.topic_partitions):
                watcher.unassign()
                return recovery
        raise RuntimeError("every first commit ended before the kill")

    def kill_manager(self) -> Recovery:
        victim = self.leading_manager()
        began = time.monotonic()
        victim.kill()
        victim.start()
        return self.manager_recovery(began)

    def kill_scorer(self) -> Recovery:
        began = time.monotonic()
        self.scorer.kill()
        self.scorer.start()
        return self.recovery(began)

    def freeze_consumer(self) -> Recovery:
        self.scale_consumers(2)
        recovery = self.while_frozen(self.consumers[0], self.recovery)
        self.scale_consumers(2)
        return recovery

    def freeze_manager(self) -> Recovery:
        if len(self.managers) == 1:
            self.managers.append(self.launch("manager"))
        return self.while_frozen(self.leading_manager(), self.manager_recovery)

    def leading_manager(self) -> Process:
        return wait_for(lambda: [m for m in self.managers if self.held(m, "manage")], "a leading manager")[0]

    @staticmethod
    def while_frozen(process: Process, recovery: Callable[[float], Recovery]) -> Recovery:
        os.kill(process.pid, signal.SIGSTOP)
        try:
            return recovery(time.monotonic())
        finally:
            os.kill(process.pid, signal.SIGCONT)

    def add_partitions(self) -> Recovery:
        admin = AdminClient({"bootstrap.servers": self.broker.address})
        topic, count = self.load.topic, self.load.partitions + 2
        admin.create_partitions([NewPartitions(topic, count)])[topic].result()
        began = time.monotonic()
        wait_for(lambda: len(self.load.producer.list_topics(topic, 10).topics[topic].partitions) == count)
        self.load.partitions = count
        wait_for(lambda: sum(self.held(consumer, "route") for consumer in self.consumers) == count + 1, "the routers")
        return self.recovery(began)

    def restart_broker(self, kill: bool = True) -> Recovery:
        """The scorer must answer all the while, and say that its answers are ageing. Timed from the broker's return."""
        scoring = self.scorer.service("Scoring")
        failures: list[object] = []
        done = threading.Event()

        def ask() -> None:
            while not done.wait(0.01):
                try:
                    if not scoring.GetSegment(customer_id="c0", timeout=10).ByteSize():
                        failures.append("an empty answer")
                except grpc.RpcError as error:
                    failures.append(error)

        asker = threading.Thread(target=ask, daemon=True)
        asker.start()
        try:
            self.broker.kill() if kill else self.broker.stop()
            wait_for(lambda: self.scorer.status().staleness_ms > 2000, "the scorer to report its age")
            assert self.scorer.ready()
            self.broker.start()
            recovery = self.recovery(time.monotonic())
        finally:
            done.set()
            asker.join()
        assert not failures
        return recovery

    def kill_leader(self, brokers: dict[int, Broker]) -> Recovery:
        """Kills a broker that leads a shard's journal, and starts it again once the others have taken over."""
        admin = AdminClient({"bootstrap.servers": self.broker.address, "log_level": 0})
        journals = admin.list_topics(timeout=30).topics[f"{self.settings['topic_prefix']}.ledgers"].partitions
        victim = next(brokers[p.leader] for p in journals.values() if brokers[p.leader] is not self.broker)
        began = time.monotonic()
        victim.kill()
        recovery = self.recovery(began)
        victim.start()

        def replicated() -> bool:
            topics = admin.list_topics(timeout=30).topics.values()
            return all(len(p.isrs) == len(brokers) for topic in topics for p in topic.partitions.values())

        wait_for(replicated, "the broker to catch up")
        return recovery

    def recount(self) -> int:
        """Ends the load, and checks every total, reject, verdict and change. Returns the number of events."""
        self.load.finish()
        events = pd.DataFrame(self.load.events, columns=["customer_id", "time", "order_id", "amount"])
        self.scorer.settle(len(events))
        status = self.scorer.status()
        assert (status.applied, status.duplicates) == (len(events), 0)

        expected = events.groupby("customer_id").agg(frequency=("order_id", "nunique"), monetary=("amount", "sum"))
        pd.testing.assert_frame_equal(
            self.scorer.export()[list(expected)], expected, check_dtype=False, check_exact=True
        )

        prefix = self.settings["topic_prefix"]
        rejects = read_topic(self.broker.address, f"{prefix}.rejects")
        assert sorted(messages("records").Reject.FromString(value).value for _, value in rejects) == sorted(
            self.load.bad
        )

        closes = sorted(verdict.as_of_ms for verdict in self.verdicts())
        assert closes == list(range(closes[0], closes[-1] + 1, WINDOW_DAYS * 86_400_000)), "one verdict a window"

        segments: dict[bytes | None, int] = {}
        for customer, value in read_topic(self.broker.address, f"{prefix}.changes"):
            change = json.loads(value or b"")
            assert segments.get(customer, change["from_segment_id"]) == change["from_segment_id"]
            segments[customer] = change["to_segment_id"]
        return len(events)
