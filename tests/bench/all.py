"""Runs every benchmark, one after another, and prints their tables. It wants an otherwise idle machine."""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve()
NAMES = sorted(path.stem for path in HERE.parent.glob("*.py") if path != HERE)
SMALL_RUNS = [["serving", "--customers", "10000"], ["freshness", "--customers", "10000"]]
LARGE_RUNS = [
    ["ingest", "--ten-million"],
    ["serving", "--customers", "10000000"],
    ["freshness", "--customers", "10000000"],
    ["scale", "--customers", "10000000", "--skewed"],
]


def describe_machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {cpu}, {memory:.0f} GiB, Linux {platform.release()}"


def run(name, *arguments):
    print(f"\n## {' '.join([name, *arguments])}\n", flush=True)
    start = time.monotonic()
    passed = subprocess.run([sys.executable, HERE.with_stem(name), *arguments], check=False).returncode == 0
    print(f"\n{'Finished' if passed else 'FAILED'} after {time.monotonic() - start:.0f} s.", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--ten-million", action="store_true", help="also run with 10 million customers")
    args = parser.parse_args()
    print(describe_machine())
    runs = [[name] for name in NAMES] + SMALL_RUNS + LARGE_RUNS * args.ten_million
    return all([run(*arguments) for arguments in runs if arguments[0] in args.only])


if __name__ == "__main__":
    sys.exit(not main())
