"""Streams many simulated years of one population through `segue up`, and reports its memory and disk."""

import argparse
import itertools
import sys
import time

from tools.services import Process, segue

SETTINGS = {
    "retention.facts": "365d",
    "retention.checkpoints": 0,
    "retention.changes": "1m",
    "server.log_level": "error",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=16)
    parser.add_argument("--customers", type=int, default=5000)
    parser.add_argument("--keep-all", action="store_true", help="set no retention, to see what growth looks like")
    args = parser.parse_args()
    shop = [
        "--customers",
        args.customers,
        "--days",
        365 * args.years,
        "--start",
        "2005-01-01",
        "--arrivals",
        0,
        "--churn",
        0,
    ]
    header, *rows = segue("generate", *shop).stdout.splitlines(keepends=True)
    print("| year | events so far | memory, MB | disk, MB |\n|---|--:|--:|--:|")
    memory = []
    with Process(settings=SETTINGS | ({"retention.facts": 0} if args.keep_all else {})) as up:
        for month, lines in itertools.groupby(rows, key=lambda row: row.split(",")[1][:7]):
            up.run("publish", "-", "--wait", input=header + "".join(lines))
            if month.endswith("-11"):
                time.sleep(1)
                memory.append(up.metrics()["process_resident_memory_bytes"] / 1e6)
                disk = sum(path.stat().st_size for path in up.data.iterdir()) / 1e6
                print(f"| {len(memory)} | {up.status().applied:,} | {memory[-1]:.0f} | {disk:.0f} |", flush=True)
    # The first years fill the retention and the trainer's history.
    growth = memory[-1] / memory[len(memory) // 2 - 1] - 1
    print(f"\nMemory changed by {growth:+.1%} over the second half.")
    return growth < 0.1


if __name__ == "__main__":
    sys.exit(not main())
