"""The long fault runs: the seeded simulation, and drills on a real broker under Segue's default timeouts."""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import time
from collections import defaultdict

from tools.broker import Broker, three_brokers
from tools.drills import Drill, Recovery
from tools.paths import BUILD
from tools.services import Process, wait_for
from tools.topics import new_deployment, produce

# Kafka's own defaults, which the local broker shortens.
BROKER_DEFAULTS = {
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "10000",
    "group.initial.rebalance.delay.ms": "3000",
    "group.min.session.timeout.ms": "6000",
    "broker.heartbeat.interval.ms": "2000",
    "broker.session.timeout.ms": "9000",
    "offsets.topic.num.partitions": "50",
    "transaction.state.log.num.partitions": "50",
}


def simulate(seeds):
    options = {"SEGUE_FAULT_SEEDS": str(seeds), "SEGUE_FAULT_EVERY_KIND": "1"}
    subprocess.run([BUILD / "faults_test", "--gtest_brief=1"], env=os.environ | options, check=True)


def start_on_a_new_broker():
    with Broker(fast=True, settings=BROKER_DEFAULTS) as broker:
        settings = new_deployment(broker.address)
        sale = '{"customer_id": "a", "time": "2020-01-01T00:00:00Z", "amount": 1}'
        produce(broker.address, settings["input.topics"], [(None, sale)])
        began = time.monotonic()
        with Process("up", broker.address, settings) as up:
            wait_for(lambda: up.status().applied, "the first event")
            yield "first start on a new broker", Recovery(time.monotonic() - began)


def drill_on_one_broker(rounds, rate):
    with Broker(fast=True, settings=BROKER_DEFAULTS) as broker, Drill(broker, rate) as drill:
        faults = {
            "consumers go to 1": lambda: drill.scale_consumers(1),
            "kill -9 and restart of the only consumer": drill.kill_consumer,
            "the same, inside its first commit": drill.kill_consumer_in_first_commit,
            "consumers go from 1 to 3": lambda: drill.scale_consumers(3),
            "consumers go from 3 to 2": lambda: drill.scale_consumers(2),
            "kill -9 and restart of one of two consumers": drill.kill_consumer,
            "frozen consumer": drill.freeze_consumer,
            "kill -9 of the manager": drill.kill_manager,
            "frozen manager": drill.freeze_manager,
            "kill -9 and restart of the scorer": drill.kill_scorer,
            "partitions added": drill.add_partitions,
            "broker back after kill -9": drill.restart_broker,
            "broker back after a clean stop": lambda: drill.restart_broker(kill=False),
        }
        for _ in range(rounds):
            for name, fault in faults.items():
                time.sleep(random.random())
                yield name, fault()
        print(f"{drill.recount():,} events, none lost or doubled")


def drill_on_three_brokers(rate):
    with three_brokers(BROKER_DEFAULTS) as brokers, Drill(brokers[1], rate) as drill:
        yield "kill -9 of a leader among three brokers", drill.kill_leader(brokers)
        print(f"{drill.recount():,} events, none lost or doubled")


def report(trials):
    recoveries = defaultdict(list)
    for name, recovery in trials:
        recoveries[name].append(recovery)
        print(f"{name}: {', '.join(f'{seconds:.1f} s' for seconds in recovery if seconds)}", flush=True)
    print("\n| fault | takeover, median | worst | clock moves, worst |\n|---|---|---|---|")
    for name, times in recoveries.items():
        takeovers, clocks = zip(*times, strict=True)
        clock = f"{max(clocks):.1f}" if all(clocks) else ""
        print(f"| {name} | {statistics.median(takeovers):.1f} | {max(takeovers):.1f} | {clock} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="of the simulation; 0 skips it")
    parser.add_argument("--rounds", type=int, default=3, help="of every fault on the broker; 0 skips them")
    parser.add_argument("--starts", type=int, default=3, help="first starts, each on a new broker")
    parser.add_argument("--failovers", type=int, default=3, help="leaders killed, each in a new cluster of three")
    parser.add_argument("--rate", type=int, default=5000, help="events a second")
    args = parser.parse_args()
    if args.seeds:
        simulate(args.seeds)
    runs = [drill_on_one_broker(args.rounds, args.rate)] if args.rounds else []
    runs += [start_on_a_new_broker() for _ in range(args.starts)]
    runs += [drill_on_three_brokers(args.rate) for _ in range(args.failovers)]
    if runs:
        report(itertools.chain(*runs))
