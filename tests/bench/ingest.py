"""Times Kafka to features, exactly once, beside a Kafka Streams application on the same broker and cores.

Both work off the same backlog of unkeyed records, of which 1% are sent twice, and are timed from when they have joined
their groups. `segue consumer` runs until it has committed the last event. The peer runs until it has handled it, in a
warm JVM, with its fastest store. A row is printed only once every customer's features agree. The last columns are for
all of `segue up`, which also trains, announces changes and serves, from starting the process.
"""

import argparse
import time
import uuid

import pandas as pd
import polars as pl
from harness.deployments import broker, deployment, export, handled, scratch
from harness.machine import cpu_seconds, row, table
from harness.programs import send, write_events, write_records
from harness.streams import STORES, streams
from polars.testing import assert_frame_equal
from tools.datasets import event_file
from tools.paths import DATA
from tools.services import Process

CASES = {
    "1M customers, JSON": {"customers": 1_000_000, "orders": 3},
    "1M customers, protobuf": {"customers": 1_000_000, "orders": 3, "format": "protobuf"},
    "1M customers, skewed, JSON": {"customers": 1_000_000, "orders": 3, "skewed": True},
    "10,000 customers, JSON": {"customers": 10_000, "orders": 150},
    "10,000 customers, skewed, protobuf": {"customers": 10_000, "orders": 150, "skewed": True, "format": "protobuf"},
    "retail, JSON": None,
}
LARGE_CASES = {
    "10M customers, JSON": {"customers": 10_000_000, "orders": 1.5},
    "10M customers, skewed, protobuf": {"customers": 10_000_000, "orders": 1.5, "skewed": True, "format": "protobuf"},
}
# The peer's stores race in these cases. The cases after each have about as many customers, and keep its winner.
RACES = ["1M customers, JSON", "10,000 customers, JSON", "10M customers, JSON"]


def retail_records(path):
    sales = pd.read_csv(event_file("retail"), dtype={"customer_id": str, "order_id": str})
    sales["amount"] = (sales.pop("quantity") * sales.pop("unit_price")).abs().round(6)
    sales["event_id"] = sales.index.astype(str)
    sent = pd.concat([sales, sales[::100]]).sort_index()
    return write_records(path, sent.to_json(orient="records", lines=True).encode().splitlines())


def backlog(kafka, folder, shop):
    path = folder / "records"
    records = write_events(path, repeat_every=100, **shop) if shop else retail_records(path)
    settings = deployment(kafka)
    return settings, send("produce", records, to=kafka.address, topic=settings["input.topics"]).calls


def own_prefix(settings):
    return settings | {"topic_prefix": f"t{uuid.uuid4().hex[:8]}"}


def run_consumer(kafka, settings, events):
    """Starts the clock at the last look that found it without its input."""
    with Process("consumer", kafka.address, settings) as consumer:
        start = (time.perf_counter(), 0)
        while True:
            now, metrics = (time.perf_counter(), cpu_seconds(consumer.pid)), consumer.metrics()
            if metrics["segue_folded_events_total"] >= events:
                return time.perf_counter() - start[0], cpu_seconds(consumer.pid) - start[1]
            if metrics['segue_stage_partitions{stage="route"}'] == 0:
                start = now
            time.sleep(0.02)


def served_features(kafka, settings, events, path):
    with Process("up", kafka.address, settings) as segue:
        segue.settle(events)
        return export(segue, path)


def run_up(kafka, settings, events):
    start = time.perf_counter()
    with Process("up", kafka.address, settings) as segue:
        while handled(segue) < events:
            time.sleep(0.02)
        return time.perf_counter() - start, cpu_seconds(segue.pid)


def check_equal(theirs, ours):
    """Compares two files of features. At 10M customers, pandas would run out of memory."""
    schema = dict.fromkeys(pd.read_csv(theirs, nrows=0), pl.Float64) | {"customer_id": pl.String}
    tables = [
        pl.scan_csv(path, schema_overrides=schema).select(list(schema)).sort("customer_id").collect()
        for path in (theirs, ours)
    ]
    assert_frame_equal(*tables, rel_tol=1e-9, abs_tol=2e-6)


def run_peer(peer, topic, events, expected, stores):
    """Tries each store for as long as the best before it took."""
    as_of = int(pd.Timestamp(pd.read_csv(expected, nrows=1).as_of[0]).timestamp())
    best = (600, 0, None)
    for store in stores:
        if finished := peer.run(topic, store, events, as_of, limit=best[0]):
            seconds, cpu, features = finished
            check_equal(features, expected)
            best = min(best, (seconds, cpu, store))
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose names contain this")
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    parser.add_argument("--ten-million", action="store_true", help="run the cases of that size instead")
    args = parser.parse_args()
    cases, heap_gb = (LARGE_CASES, 8) if args.ten_million else (CASES, 4)
    with scratch() as folder, broker() as kafka, streams(kafka.address, folder, heap_gb) as peer:
        for form in ("json", "protobuf"):  # warms the broker and the peer
            settings, events = backlog(kafka, folder, {"customers": 50_000, "orders": 20, "format": form})
            peer.run(settings["input.topics"], args.stores[0], events, 0, limit=20)
            for _ in range(3):
                run_consumer(kafka, own_prefix(settings), events)
        table(
            "input",
            "events",
            "Segue, events/s",
            "Streams",
            "ratio",
            "Segue, events per CPU-second",
            "Streams",
            "ratio",
            "its best store",
            "`segue up`, events/s",
            "per CPU-second",
        )
        store = None
        for name, shop in cases.items():
            if args.only not in name or not (shop or DATA.is_dir()):
                continue
            settings, events = backlog(kafka, folder, shop)
            up_seconds, up_cpu = run_up(kafka, own_prefix(settings), events)
            seconds, cpu = run_consumer(kafka, settings, events)
            features = served_features(kafka, settings, events, folder / "features.csv")
            stores = args.stores if name in RACES or not store else [store]
            peer_seconds, peer_cpu, store = run_peer(peer, settings["input.topics"], events, features, stores)
            speed = events / seconds, events / peer_seconds, f"{peer_seconds / seconds:.1f}x"
            thrift = events / cpu, events / peer_cpu, f"{peer_cpu / cpu:.1f}x"
            row(name, events, *speed, *thrift, store, events / up_seconds, events / up_cpu)


if __name__ == "__main__":
    main()
