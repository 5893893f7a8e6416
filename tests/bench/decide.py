"""Decide beside GetSegment, on one scorer with one core. Every call makes a new, durable decision."""

from itertools import count

from harness.deployments import broker, deployment, load_history, scratch
from harness.machine import CLIENT_CORE, SERVER_CORE, cpu_seconds, milliseconds, pin, row, table
from harness.programs import port_of, send, write_records
from tools.api import messages
from tools.services import Process, wait_for

CUSTOMERS = 60_000
DECIDE = "/segue.v1.Actions/Decide"
DECIDED = 'segue_decide_answers_total{reason="decided"}'
CAMPAIGNS = 3  # each run takes a fresh one


def measure(scorer, folder, title):
    customers = list(scorer.export().index)
    campaigns = count()
    pin(scorer.pid, SERVER_CORE)

    def run(name, method, requests, **flags):
        records = write_records(folder / "requests", (request.SerializeToString() for request in requests))
        before = cpu_seconds(scorer.pid)
        result = send("load", records, core=CLIENT_CORE, port=port_of(scorer.grpc), protocol=method, **flags)
        per_cpu = result.calls / (cpu_seconds(scorer.pid) - before)
        if name:
            row(title, name, result.rate, per_cpu, milliseconds(result.p50), milliseconds(result.p99))
        return result

    def decide(name, **flags):
        request, campaign = messages("actions").DecideRequest, f"c{next(campaigns)}"
        before = scorer.metrics()[DECIDED]
        result = run(name, DECIDE, (request(customer_id=who, campaign=campaign) for who in customers), **flags)
        assert scorer.metrics()[DECIDED] - before == result.calls, "some calls made no decision"

    wait_for(lambda: scorer.service("Actions").Decide(customer_id="first").decision_id)
    decide(None, connections=4, depth=64)  # warms the broker up
    gets = [messages("scoring").GetSegmentRequest(customer_id=who) for who in customers]
    get = run("GetSegment", "/segue.v1.Scoring/GetSegment", gets, connections=4, depth=64, seconds=3)
    decide("Decide, 256 in flight", connections=4, depth=64)
    decide("Decide, at a quarter of GetSegment's rate", connections=4, depth=256, rate=get.rate / 4)


def main():
    campaigns = {f"campaigns.c{number}.actions": "[reminder, voucher, deposit, upgrade]" for number in range(CAMPAIGNS)}
    table("log", "call", "calls/s", "per CPU-second", "p50", "p99")
    with scratch() as folder:
        with broker() as kafka, Process("up", kafka.address, deployment(kafka) | campaigns) as up:
            load_history(up, folder, customers=CUSTOMERS)
            measure(up, folder, "Kafka")
        with Process(settings=campaigns) as up:
            load_history(up, folder, customers=CUSTOMERS)
            measure(up, folder, "embedded")


if __name__ == "__main__":
    main()
