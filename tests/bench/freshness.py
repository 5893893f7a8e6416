"""Times an event's way to a changed answer at half load, and the retail file's way to visible features.

Full load is the rate at which `segue up` works off a flood of live events, with their sender and any broker on the same
cores. A probe sends one purchase, then asks for its customer's features until they show it.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from confluent_kafka import Producer
from harness.deployments import broker, deployment, handled, load_history, scratch
from harness.machine import await_rest, milliseconds, row, table, timed
from harness.programs import INGEST, outcome, port_of, sending, write_events
from tools.datasets import event_file
from tools.paths import DATA
from tools.services import Process, wait_for

SECONDS = 8
WARM_UP_SECONDS = 15  # for a new broker to compile its code, and for tidying to fall into step
PROBES_A_SECOND = 50


class KafkaFeed:
    name, target, format, events_in_record = "Kafka", "500 ms", "json", 1

    def __init__(self, kafka, segue):
        self.program, self.topic = "produce", segue.settings["input.topics"]
        self.flags = {"to": kafka.address, "topic": self.topic}
        self.producer = Producer({"bootstrap.servers": kafka.address, "linger.ms": 0, "socket.nagle.disable": True})
        self.producer.list_topics(self.topic)

    def purchase(self, customer):
        self.producer.produce(self.topic, json.dumps({"customer_id": customer, "time": int(time.time()), "amount": 5}))
        self.producer.poll(0)


class RpcFeed:
    name, target, format, events_in_record = "embedded log, Ingest RPC", "50 ms", "ingest", 1000

    def __init__(self, segue):
        self.program, self.flags = "load", {"port": port_of(segue.grpc), "protocol": INGEST, "depth": 8}
        self.ingestion = segue.service("Ingestion")

    def purchase(self, customer):
        self.ingestion.Ingest(events=[{"customer_id": customer, "time": {"seconds": int(time.time())}, "amount": 5}])


def full_load(segue, feed, events):
    before, start = handled(segue), time.perf_counter()
    with sending(feed.program, events, **feed.flags) as sender:
        sent = (outcome(sender).calls - 1) * feed.events_in_record  # the last record may not be full
    wait_for(lambda: handled(segue) >= before + sent)
    return sent / (time.perf_counter() - start)


def probe_delays(segue, feed):
    """Probes start on a schedule, whatever became of those before, and count from when they were due."""
    scoring, start = segue.service("Scoring"), time.perf_counter() + 1

    def probe(number):
        due, customer = start + number / PROBES_A_SECOND, f"probe-{number}"
        time.sleep(max(0, due - time.perf_counter()))
        feed.purchase(customer)
        while scoring.GetSegment(customer_id=customer, include_features=True).features["monetary"] != 5:
            assert time.perf_counter() - due < 60, "a probe was lost"
            time.sleep(max(0.002, (time.perf_counter() - due) / 10))
        return time.perf_counter() - due

    with ThreadPoolExecutor(50) as pool:
        return list(pool.map(probe, range((SECONDS - 1) * PROBES_A_SECOND)))


def event_to_answer(segue, feed, folder, customers):
    def live_events(count, live_round):
        shop = {"customers": customers, "orders": count / customers}
        return write_events(folder / "live", format=feed.format, live_round=live_round, **shop)

    load_history(segue, folder, customers=customers, orders=4)
    half = full_load(segue, feed, live_events(3_000_000, 1)) / 2
    events = live_events(half * (WARM_UP_SECONDS + SECONDS), 2)
    await_rest(segue.pid)
    with sending(feed.program, events, rate=half / feed.events_in_record, **feed.flags) as sender:
        time.sleep(WARM_UP_SECONDS)
        delays = probe_delays(segue, feed)
        rate = outcome(sender).rate * feed.events_in_record
    row(feed.name, rate, len(delays), *map(milliseconds, np.percentile(delays, [50, 99, 100])), feed.target)


def retail():
    path = event_file("retail")
    sales = pd.read_csv(path, dtype={"customer_id": str})
    with Process() as segue:
        start = time.perf_counter()
        segue.run("publish", path)
        wait_for(lambda: handled(segue) == len(sales))
        visible = time.perf_counter() - start
        settled = visible + timed(segue.settle)[0]
        orders = sales[sales.kind == "purchase"].groupby("customer_id").order_id.nunique()
        assert (segue.export().frequency[orders.index] == orders).all()
    table("`segue publish` into `segue up`", "events", "features visible", "target", "every window closed and judged")
    row("retail", len(sales), f"{visible:.2f} s", "3 s", f"{settled:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=1_000_000)
    customers = parser.parse_args().customers
    table(
        f"event to answer, {customers:,} customers",
        "half load, events/s",
        "probes",
        "p50",
        "p99",
        "worst",
        "target for p99",
    )
    with scratch() as folder:
        with Process() as segue:
            event_to_answer(segue, RpcFeed(segue), folder, customers)
        with broker() as kafka, Process("up", kafka.address, deployment(kafka)) as segue:
            event_to_answer(segue, KafkaFeed(kafka, segue), folder, customers)
    if DATA.is_dir():
        retail()


if __name__ == "__main__":
    main()
