"""The long fault runs: the seeded simulation, and drills on a real broker under Segue's default timeouts."""

import argparse
import os
import random
import statistics
import subprocess
import time
from collections import defaultdict

from tools.broker import Broker
from tools.drills import Drill
from tools.paths import BUILD

# Kafka's own defaults, which the local broker shortens.
BROKER_DEFAULTS = {
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "10000",
    "group.initial.rebalance.delay.ms": "3000",
    "group.min.session.timeout.ms": "6000",
}


def simulate(seeds):
    options = {"SEGUE_FAULT_SEEDS": str(seeds), "SEGUE_FAULT_EVERY_KIND": "1"}
    subprocess.run([BUILD / "faults_test", "--gtest_brief=1"], env=os.environ | options, check=True)


def drill_on_kafka(rounds, rate):
    seconds = defaultdict(list)
    with Broker(fast=True, settings=BROKER_DEFAULTS) as broker, Drill(broker, rate) as drill:
        faults = {
            "consumers go to 1": lambda: drill.scale_consumers(1),
            "kill -9 and restart of the only consumer": drill.kill_consumer,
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
                seconds[name].append(fault())
                print(f"{name}: {seconds[name][-1]:.1f} s", flush=True)
        events = drill.recount()
    print(f"\n{events:,} events, none lost or doubled. Seconds until the backlog had cleared:\n")
    print("| fault | median | worst |\n|---|---|---|")
    for name, times in seconds.items():
        print(f"| {name} | {statistics.median(times):.1f} | {max(times):.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="of the simulation; 0 skips it")
    parser.add_argument("--rounds", type=int, default=3, help="of every fault on the broker; 0 skips them")
    parser.add_argument("--rate", type=int, default=5000, help="events a second")
    args = parser.parse_args()
    if args.seeds:
        simulate(args.seeds)
    if args.rounds:
        drill_on_kafka(args.rounds, args.rate)
