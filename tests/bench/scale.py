"""Measures what grows with the customers: memory, starting, restoring, and every RPC, command and page.

Each size is a generated shop with ten orders a customer, loaded into a consumer, a manager and a scorer on Kafka.
Memory is the whole process's resident set. 10 million customers need about 16 GB of memory and five minutes.
"""

import argparse
import statistics
import subprocess
import time

from harness.deployments import broker, handled, load_history, scratch, services, swap_model
from harness.machine import await_rest, cpu_seconds, milliseconds, resident_bytes, row, table, timed
from tools.paths import BINARY
from tools.services import wait_for

DAY = 86400
HISTORY_ENDS = 70  # days ago, which leaves room to close a window


def typical(work):
    """The median of up to 25 runs, within about half a second."""
    runs = [timed(work)[0]]
    while len(runs) < 25 and sum(runs) < 0.5:
        runs.append(timed(work)[0])
    return statistics.median(runs)


def memory(figures, name, process, customers):
    size = resident_bytes(process.pid)
    figures[f"{name}: memory"] = f"{size / 1e6:,.0f} MB" + f" ({size / customers:,.0f} B each)" * (customers >= 10**6)


def purchase(scorer, days_ago=HISTORY_ENDS + 2, wait=False):
    event = {"customer_id": "c1", "time": {"seconds": int(time.time() - days_ago * DAY)}, "amount": 5}
    scorer.service("Ingestion").Ingest(events=[event], wait=wait, timeout=900)


def starts(figures, consumer, scorer, customers):
    time.sleep(5)  # a checkpoint follows a load, once the input has been idle this long
    await_rest(consumer.pid, scorer.pid)
    events = handled(scorer)
    figures["customers; events"] = f"{scorer.status().customers:,}; {events:,}"
    for name, process in (("consumer", consumer), ("scorer", scorer)):
        figures[f"{name}: CPU to load the history, per event"] = f"{cpu_seconds(process.pid) / events * 1e9:,.0f} ns"
        memory(figures, f"{name}, after loading the history", process, customers)
    scorer.stop()
    figures["scorer: start to ready"] = timed(scorer.start)[0]
    await_rest(scorer.pid)
    memory(figures, "scorer, restarted", scorer, customers)
    consumer.stop()
    start = time.perf_counter()
    consumer.start()
    purchase(scorer)
    wait_for(lambda: handled(scorer) > events, "the consumer to restore", 600)
    figures["consumer: start to a new event served"] = time.perf_counter() - start
    await_rest(consumer.pid, scorer.pid)


def model_changes(figures, consumer, manager, scorer):
    def cpu_of(name, work):
        before = [cpu_seconds(process.pid) for process in (consumer, manager)]
        figures[name] = timed(work)[0]
        await_rest(consumer.pid, manager.pid, scorer.pid)
        used = [cpu_seconds(process.pid) - start for process, start in zip((consumer, manager), before, strict=True)]
        figures[f"{name.partition(',')[0]}: CPU of consumer; manager"] = "; ".join(map(milliseconds, used))

    cpu_of("a window's close, until all its changes are out", lambda: purchase(scorer, HISTORY_ENDS - 32, wait=True))
    cpu_of("refit, until the scorer has the model", lambda: swap_model(scorer, "refit"))
    figures["ListSegments, first under a model"] = timed(scorer.service("Segments").ListSegments)[0]


def all_members(segments, segment_id):
    page = segments.ListMembers(segment_id=segment_id, page_size=10_000)
    while page.next_page_token:
        page = segments.ListMembers(segment_id=segment_id, page_size=10_000, page_token=page.next_page_token)


def watch_rate(segments, most=100_000):
    """Changes a second, from the start of the topic to where it ends now."""
    stream = segments.Watch()
    end = next(stream).position
    stream.cancel()
    stream, changes = segments.Watch(position=0, timeout=60), 0
    next(stream)
    start = time.perf_counter()
    for response in stream:
        changes += len(response.changes)
        if changes >= most or response.position >= end - 1:
            break
    stream.cancel()
    return f"{changes / (time.perf_counter() - start):,.0f} changes/s"


def reads(figures, scorer):
    scoring, segments, operations, explain = map(scorer.service, ("Scoring", "Segments", "Operations", "Explain"))
    largest = max(segments.ListSegments().segments, key=lambda entry: entry.customers).segment.id

    def cli(*arguments):
        return lambda: subprocess.run([BINARY, *arguments, "--to", scorer.grpc], check=True, stdout=subprocess.DEVNULL)

    work = {
        "GetSegment with features": lambda: scoring.GetSegment(customer_id="c1", include_features=True),
        "Explain": lambda: explain.Explain(customer_id="c1"),
        "Ingest, one event": lambda: purchase(scorer),
        "ListSegments": segments.ListSegments,
        "ListMembers, a page of 1,000": lambda: segments.ListMembers(segment_id=largest),
        "ListMembers, all of the largest segment": lambda: all_members(segments, largest),
        "GetStatus": operations.GetStatus,
        "GetHistory": operations.GetHistory,
        "CompareModels": lambda: operations.CompareModels(from_version=1),
        "ListRejects": operations.ListRejects,
        "`segue get`": cli("get", "c1"),
        "`segue status`": cli("status"),
        "`segue export`": cli("export"),
        "`/metrics`": lambda: scorer.fetch("/metrics"),
        "console: overview": lambda: scorer.fetch("/api/overview"),
        "console: a customer": lambda: scorer.fetch("/api/customer?id=c1"),
    }
    figures |= {name: typical(call) for name, call in work.items()}
    figures["Watch, from a backlog"] = watch_rate(segments)


def measure(kafka, folder, customers, **shop):
    figures = {}
    with services(kafka) as (consumer, manager, scorer):
        load_history(scorer, folder, consumer, manager, customers=customers, days_ago=HISTORY_ENDS, **shop)
        starts(figures, consumer, scorer, customers)
        model_changes(figures, consumer, manager, scorer)
        reads(figures, scorer)
        ledgers = kafka.data.glob(f"logs/{scorer.settings['topic_prefix']}.ledgers-*/*.log")
        figures["ledgers topic, before trimming"] = f"{sum(file.stat().st_size for file in ledgers) / 1e6:,.0f} MB"
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, nargs="+", default=[10_000, 1_000_000], help="uniform shops' sizes")
    parser.add_argument("--skewed", type=int, nargs="*", default=[1_000_000], help="skewed shops' sizes")
    parser.add_argument("--lines", type=int, default=1, help="the most lines in an order")
    args = parser.parse_args()
    shops = [(size, False) for size in args.customers] + [(size, True) for size in args.skewed]
    with scratch() as folder, broker() as kafka:
        columns = [measure(kafka, folder, size, skewed=skewed, lines=args.lines) for size, skewed in shops]
    table("customers", *(f"{size:,}{', skewed' * skewed}" for size, skewed in shops))
    for name in columns[0]:
        row(name, *(milliseconds(cell) if isinstance(cell := column[name], float) else cell for column in columns))


if __name__ == "__main__":
    main()
