"""Breaks a deployment on a real broker while it is under load, then recounts everything with pandas."""

import json
import os
import random
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import grpc
import pandas as pd
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewPartitions

from tools.api import messages
from tools.broker import Broker
from tools.services import Process, Settings, wait_for
from tools.topics import new_deployment, read_topic

START = datetime(2001, 1, 1, tzinfo=UTC)
WINDOW_DAYS = 30
SECONDS_PER_WINDOW = 2


class Load(threading.Thread):
    """Sends unkeyed events without ids, so that any record read twice counts twice, and a few that are not JSON."""

    def __init__(self, address: str, topic: str, rate: int) -> None:
        super().__init__(daemon=True)
        self.topic, self.rate = topic, rate
        self.partitions = 3
        self.events: list[tuple[str, str, str, int]] = []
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
                row = (f"c{int(2000 * draw.random() ** 2)}", when.isoformat(), f"o{number}", draw.randint(1, 200))
                self.send(json.dumps(dict(zip(("customer_id", "time", "order_id", "amount"), row, strict=True))), draw)
                self.events.append(row)
                if number % 500 == 0:
                    self.bad.append(f"{{broken {number}".encode())
                    self.send(self.bad[-1], draw)
            self.producer.poll(0)

    def send(self, value: str | bytes, draw: random.Random) -> None:
        self.producer.produce(self.topic, value, partition=draw.randrange(self.partitions))

    def finish(self) -> None:
        self.stopping.set()
        self.join()
        assert self.producer.flush(120) == 0
        assert not self.errors


class Drill(ExitStack):
    """One consumer, one manager and a scorer. Each fault returns the seconds until the scorer saw progress again."""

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

    def recovery(self, began: float) -> float:
        """Until what was sent just after the fault has been counted, and the clock has ticked since."""
        time.sleep(0.2)
        sent = len(self.load.events)
        wait_for(lambda: self.scorer.status().applied >= sent, "the backlog to clear")
        clock = self.scorer.status().clock.seconds
        wait_for(lambda: self.scorer.status().clock.seconds > clock, "the clock to move")
        return time.monotonic() - began

    def manager_recovery(self, began: float) -> float:
        time.sleep(0.2)
        judged = len(self.verdicts())
        wait_for(lambda: len(self.verdicts()) > judged, "another verdict")
        return time.monotonic() - began

    def scale_consumers(self, count: int) -> float:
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

    def kill_consumer(self) -> float:
        victim = self.consumers.pop(0)
        began = time.monotonic()
        victim.kill()
        self.consumers.append(victim.start())
        return self.recovery(began)

    def kill_manager(self) -> float:
        victim = self.leading_manager()
        began = time.monotonic()
        victim.kill()
        victim.start()
        return self.manager_recovery(began)

    def kill_scorer(self) -> float:
        began = time.monotonic()
        self.scorer.kill()
        self.scorer.start()
        return self.recovery(began)

    def freeze_consumer(self) -> float:
        self.scale_consumers(2)
        seconds = self.while_frozen(self.consumers[0], self.recovery)
        self.scale_consumers(2)
        return seconds

    def freeze_manager(self) -> float:
        if len(self.managers) == 1:
            self.managers.append(self.launch("manager"))
        return self.while_frozen(self.leading_manager(), self.manager_recovery)

    def leading_manager(self) -> Process:
        return wait_for(lambda: [m for m in self.managers if self.held(m, "manage")], "a leading manager")[0]

    @staticmethod
    def while_frozen(process: Process, recovery: Callable[[float], float]) -> float:
        os.kill(process.pid, signal.SIGSTOP)
        try:
            return recovery(time.monotonic())
        finally:
            os.kill(process.pid, signal.SIGCONT)

    def add_partitions(self) -> float:
        admin = AdminClient({"bootstrap.servers": self.broker.address})
        topic, count = self.load.topic, self.load.partitions + 2
        admin.create_partitions([NewPartitions(topic, count)])[topic].result()
        began = time.monotonic()
        wait_for(lambda: len(self.load.producer.list_topics(topic, 10).topics[topic].partitions) == count)
        self.load.partitions = count
        wait_for(lambda: sum(self.held(consumer, "route") for consumer in self.consumers) == count + 1, "the routers")
        return self.recovery(began)

    def restart_broker(self, kill: bool = True) -> float:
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
            seconds = self.recovery(time.monotonic())
        finally:
            done.set()
            asker.join()
        assert not failures
        return seconds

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
