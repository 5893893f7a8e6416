"""Decide beside GetSegment, on one scorer with one core. Every call under load makes a new, durable decision."""

import time

from harness.deployments import broker, deployment, load_history, scratch
from harness.machine import CLIENT_CORE, SERVER_CORE, cpu_seconds, milliseconds, pin, row, table, timed
from harness.programs import port_of, send, write_records
from tools.api import messages
from tools.services import Process, wait_for

CUSTOMERS = 60_000
DECIDE = "/segue.v1.Actions/Decide"
DECIDED = 'segue_decide_answers_total{reason="decided"}'
# A new broker compiles its code over its first ten thousand or so requests, on the cores that are being measured.
WARM_UP_SECONDS = 20
PACED_RUNS = 4
CAMPAIGNS = 1 + PACED_RUNS  # each run takes a fresh one


class Load:
    def __init__(self, scorer, folder):
        self.scorer, self.folder = scorer, folder
        self.customers = list(scorer.export().index)
        self.campaigns = iter(range(CAMPAIGNS))

    def run(self, method, requests, **flags):
        """The result, and the calls for each of the scorer's CPU-seconds."""
        records = write_records(self.folder / "requests", (request.SerializeToString() for request in requests))
        before = cpu_seconds(self.scorer.pid)
        port = port_of(self.scorer.grpc)
        result = send("load", records, core=CLIENT_CORE, port=port, protocol=method, connections=4, **flags)
        return result, result.calls / (cpu_seconds(self.scorer.pid) - before)

    def warm_up(self):
        """Rewards for no decision take a proposal's way through the broker, and leave nothing in the scorer."""
        request = messages("actions").RewardRequest(decision_id="1")
        self.run("/segue.v1.Actions/Reward", [request], depth=8, seconds=WARM_UP_SECONDS)

    def get_segment(self):
        requests = (messages("scoring").GetSegmentRequest(customer_id=who) for who in self.customers)
        return self.run("/segue.v1.Scoring/GetSegment", requests, depth=64, seconds=3)

    def decide(self, **flags):
        request, campaign = messages("actions").DecideRequest, f"c{next(self.campaigns)}"
        before = self.scorer.metrics()[DECIDED]
        requests = (request(customer_id=who, campaign=campaign) for who in self.customers)
        result, per_cpu = self.run(DECIDE, requests, **flags)
        assert self.scorer.metrics()[DECIDED] - before == result.calls, "some calls made no decision"
        return result, per_cpu


def after_a_pause(actions):
    """The slowest of three calls, each timed to fall in the nap that gRPC's threads take after an idle second."""
    latencies = []
    for number in range(3):
        actions.Decide(customer_id="first")
        time.sleep(1.02)
        latencies.append(timed(lambda who=f"late{number}": actions.Decide(customer_id=who))[0])
    return max(latencies)


def measure(scorer, folder, title, warm_up=False):
    def report(name, result, per_cpu):
        row(title, name, result.rate, per_cpu, *map(milliseconds, (result.p50, result.p99, result.worst)))
        return result

    load_history(scorer, folder, customers=CUSTOMERS)
    load, actions = Load(scorer, folder), scorer.service("Actions")
    pin(scorer.pid, SERVER_CORE)
    wait_for(lambda: actions.Decide(customer_id="first").decision_id)
    if warm_up:
        load.warm_up()
    get = report("GetSegment", *load.get_segment())
    report("Decide, 256 in flight", *load.decide(depth=64))
    for run in range(1, PACED_RUNS + 1):
        report(f"Decide, at a quarter of GetSegment's rate, run {run}", *load.decide(depth=256, rate=get.rate / 4))
    row(title, "Decide, after an idle second", *[""] * 4, milliseconds(after_a_pause(actions)))


def main():
    campaigns = {f"campaigns.c{number}.actions": "[reminder, voucher, deposit, upgrade]" for number in range(CAMPAIGNS)}
    table("log", "call", "calls/s", "per CPU-second", "p50", "p99", "worst")
    with scratch() as folder:
        with broker() as kafka, Process("up", kafka.address, deployment(kafka) | campaigns) as up:
            measure(up, folder, "Kafka", warm_up=True)
        with Process(settings=campaigns) as up:
            measure(up, folder, "embedded")


if __name__ == "__main__":
    main()
