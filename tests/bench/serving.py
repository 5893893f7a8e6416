"""Times GetSegment and BatchGetSegments beside an empty gRPC handler, Feast and Redis.

Each server has one core and the load generator another. Ids are drawn at random, and answers are checked equal first.
Feast holds only 10,000 customers, and its Redis runs on the generator's core. Redis holds only each segment's id.
"""

import argparse
import os
import time

import numpy as np
import pandas as pd
from harness.deployments import broker, export, handled, load_history, scratch, services, swap_model
from harness.machine import CLIENT_CORE, SERVER_CORE, await_rest, milliseconds, paused, pin, row, table
from harness.programs import command, outcome, port_of, running, send, sending, write_events, write_records
from harness.stores import feast_request, feast_segments, feast_server, mget_request, redis_server
from tools.api import messages
from tools.services import free_port, wait_for

GET, BATCH = "/segue.v1.Scoring/GetSegment", "/segue.v1.Scoring/BatchGetSegments"
BATCH_IDS = 1000
INGEST_RATE = 100_000


def peak(records, port, protocol, shapes):
    """The most calls a second under any of the shapes, each a number of connections and of calls in flight on each."""
    options = {"port": port, "protocol": protocol, "core": CLIENT_CORE}
    send("load", records, seconds=0.5, **options)
    return max(send("load", records, connections=c, depth=d, seconds=1.5, **options).rate for c, d in shapes)


def segments_of(scorer, folder):
    path = export(scorer, folder / "segments.csv")
    types = {"customer_id": str, "segment_id": "Int64"}
    return pd.read_csv(path, usecols=list(types), dtype=types, index_col="customer_id").segment_id


class Comparison:
    def __init__(self, folder, kafka, processes, customers):
        self.folder, self.kafka, self.customers = folder, kafka, customers
        self.consumer, self.manager, self.scorer = processes
        self.port = port_of(self.scorer.grpc)
        self.segments = segments_of(self.scorer, folder)
        self.batches = np.random.default_rng(0).choice(self.segments.index.to_numpy(), (1000, BATCH_IDS)).tolist()
        scoring = messages("scoring")
        self.gets = self.write(
            "gets", (scoring.GetSegmentRequest(customer_id=c) for b in self.batches[:200] for c in b)
        )
        self.batch_requests = [scoring.BatchGetSegmentsRequest(customer_ids=batch) for batch in self.batches]

    def write(self, name, requests):
        return write_records(self.folder / name, (request.SerializeToString() for request in requests))

    def compare(self, work, unit, ours, peer, theirs, target):
        row(work, f"{ours:,.0f} {unit}/s", peer, theirs, f"{ours / theirs:.2f}x", target)

    def singles(self, empty_port):
        scoring, ids = self.scorer.service("Scoring"), self.batches[0][:200]
        assert [scoring.GetSegment(customer_id=c).segment_id for c in ids] == self.segments[ids].tolist()
        shapes = [(1, 128), (4, 64)] * 2
        rates = [[peak(self.gets, port, GET, [shape]) for port in (self.port, empty_port)] for shape in shapes]
        ours, empty = np.max(rates, axis=0)
        self.compare("GetSegment", "calls", ours, "an empty handler", empty, "0.85x")
        return ours

    def feast(self, ours):
        segments = self.segments[:10_000]
        with (
            redis_server(self.folder) as (store, store_port, _),
            feast_server(self.folder, store_port, segments) as port,
        ):
            pin(store.pid, CLIENT_CORE)
            assert feast_segments(port, segments.index[:500]) == segments[:500].tolist()
            requests = write_records(self.folder / "feast", map(feast_request, segments.index))
            self.compare(
                "GetSegment", "calls", ours, "Feast on Redis", peak(requests, port, "http", [(4, 1), (32, 1)]), "20x"
            )

    def batch(self):
        shapes = [(1, 4), (2, 8)]
        with redis_server(self.folder) as (store, port, client):
            for first in range(0, len(self.segments), 100_000):
                client.mset(self.segments[first : first + 100_000].astype(int).to_dict())
            results = self.scorer.service("Scoring").BatchGetSegments(customer_ids=self.batches[0]).results
            assert [result.segment_id for result in results] == list(map(int, client.mget(self.batches[0])))
            pin(store.pid, SERVER_CORE)
            theirs = peak(write_records(self.folder / "mget", map(mget_request, self.batches)), port, "redis", shapes)
        ours = peak(self.write("batches", self.batch_requests), self.port, BATCH, shapes)
        self.compare("BatchGetSegments", "ids", ours * BATCH_IDS, "Redis MGET", theirs * BATCH_IDS, "2x")

        # So few batches that nearly every id is asked for the first time under the new model.
        count = min(len(self.segments) // BATCH_IDS // 10, len(self.batches) // 2)
        if count < 10:
            return
        first = self.write("first", self.batch_requests[:count])
        rates = []
        for _ in range(3):
            swap_model(self.scorer, "refit")
            rates.append(send("load", first, port=self.port, protocol=BATCH, depth=4, core=CLIENT_CORE).rate)
            await_rest(self.consumer.pid, self.scorer.pid)
        time.sleep(5)  # the scorer works its answers out again at a gentle pace
        later = self.write("later", self.batch_requests[-count:])
        rested = send("load", later, port=self.port, protocol=BATCH, depth=4, core=CLIENT_CORE).rate
        for when, rate in (("at once", np.median(rates)), ("some seconds later", rested)):
            self.compare(f"after a model swap, {when}", "ids", rate * BATCH_IDS, "Redis MGET", theirs * BATCH_IDS, "2x")

    def latency(self, name, port, rate, meanwhile=lambda: None):
        with sending("load", self.gets, CLIENT_CORE, port=port, protocol=GET, depth=1000, rate=rate, seconds=5) as load:
            time.sleep(0.5)
            meanwhile()
            assert load.poll() is None, "the load ended too soon"
            run = outcome(load)
        row(name, run.rate, *map(milliseconds, (run.p50, run.p99, run.worst)))

    def latencies(self, empty_port, rate):
        events = write_events(
            self.folder / "live", customers=self.customers, orders=20 * INGEST_RATE / self.customers, live_round=1
        )
        table("at half load, sharing the generator's core", "calls/s", "p50", "p99 (target: 1 ms)", "worst")
        self.latency("an empty handler", empty_port, rate)
        self.latency("GetSegment, during a model swap", self.port, rate, lambda: swap_model(self.scorer, "roll_back"))
        await_rest(self.consumer.pid, self.scorer.pid)
        feed = {"to": self.kafka.address, "topic": self.scorer.settings["input.topics"], "rate": INGEST_RATE}
        before = handled(self.scorer)
        with sending("produce", events, **feed) as producer:
            pin(producer.pid, CLIENT_CORE)
            wait_for(lambda: handled(self.scorer) > before, "the first live events", 14)
            before = handled(self.scorer)
            self.latency("GetSegment, during ingest", self.port, rate)
            taken = handled(self.scorer) - before
            assert taken > 0, "nothing was ingested"
            print(f"\nThe scorer took in {taken:,} events during those five seconds.")

    def undisturbed_latencies(self, empty_port, rate):
        await_rest(self.consumer.pid, self.scorer.pid)
        table("at half load, with the other services paused", "calls/s", "p50", "p99 (target: 1 ms)", "worst")
        swap_model(self.scorer, "refit")
        with paused(self.consumer.pid, self.manager.pid, self.kafka.process.pid):
            self.latency("GetSegment, from a model swap on", self.port, rate)
            await_rest(self.scorer.pid)
            self.latency("GetSegment", self.port, rate)
            self.latency("an empty handler", empty_port, rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=1_000_000)
    customers = parser.parse_args().customers
    empty_port = free_port()
    empty_server = ["taskset", "-c", str(SERVER_CORE), *command("empty_server", listen=f"127.0.0.1:{empty_port}")]
    with scratch() as folder, broker() as kafka, services(kafka) as (consumer, manager, scorer), running(empty_server):
        load_history(scorer, folder, consumer, manager, customers=customers)
        scorer.stop()
        os.sched_setaffinity(0, [SERVER_CORE])  # which the scorer inherits
        scorer.start(wait=False)
        pin(os.getpid(), CLIENT_CORE)
        wait_for(scorer.ready, "the scorer to be ready", 600)
        comparison = Comparison(folder, kafka, (consumer, manager, scorer), customers)
        # What would run on other machines shares the load generator's core.
        for process in (consumer, manager, kafka.process):
            pin(process.pid, CLIENT_CORE)
        table(f"work, {customers:,} customers", "Segue", "peer", "its rate", "ratio", "target")
        rate = comparison.singles(empty_port)
        comparison.feast(rate)
        comparison.batch()
        comparison.latencies(empty_port, rate / 2)
        comparison.undisturbed_latencies(empty_port, rate / 2)


if __name__ == "__main__":
    main()
