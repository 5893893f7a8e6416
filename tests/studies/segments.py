"""How the default algorithm and gate behave on generated streams, and on the public data sets if installed."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from tools.datasets import event_file
from tools.paths import DATA, SHARED
from tools.services import segue

WINDOW_DAYS = 30
START = pd.Timestamp("2023-12-19", tz="UTC")  # a window's first day
WARM_UP = 6  # windows in which the 90-day features fill and the first forecasts are learned
CHANGE = 12
STEADY = {
    "shop, 3,000 customers who come and go": ["--customers", 3000],
    "shop, the same 3,000 throughout": ["--customers", 3000, "--arrivals", 0, "--churn", 0, "--seasonality", 0],
    "shop, 600 customers": ["--customers", 600],
    "salon, 2,000 customers": ["--customers", 2000, "--business", "salon"],
}
PUBLIC = {"retail": 30, "ta-feng": 14, "instacart": 30}


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def verdicts_on_generated(folder, windows, seed, *options):
    events = folder / "events.csv"
    days = windows * WINDOW_DAYS + 1
    events.write_text(segue("generate", "--start", START.date(), "--days", days, "--seed", seed, *options).stdout)
    segue("backtest", events, "--out", folder, settings={"window": f"{WINDOW_DAYS}d"})
    return [json.loads(line) for line in (folder / "verdicts.jsonl").read_text().splitlines()]


def steady(folder, seeds):
    rows = []
    for name, options in STEADY.items():
        accepted = pd.DataFrame(
            [verdict.get("accepted", False) for verdict in verdicts_on_generated(folder, 46, seed, *options)]
            for seed in seeds
        )
        early, late = accepted.iloc[:, 1:WARM_UP], accepted.iloc[:, WARM_UP:]
        rows.append([name, f"{early.sum().sum()} of {early.size}", f"{late.sum().sum()} of {late.size}"])
    print_table(["steady stream", f"replacements in the first {WARM_UP} windows", "after them"], rows)


def changing(folder, seeds):
    rows = []
    for scenario in ("new-group", "split", "merge"):
        for seed in seeds:
            options = ["--customers", 3000, "--scenario", scenario, "--change-day", CHANGE * WINDOW_DAYS]
            verdicts = verdicts_on_generated(folder, CHANGE + 7, seed, *options)[CHANGE:]
            # The first of these windows can only judge candidates from before the change.
            adopted = next((n for n in range(1, len(verdicts) - 1) if verdicts[n].get("accepted")), None)
            if adopted is None:
                rows.append([scenario, seed, "never", "", ""])
                continue
            hindsight = verdicts[adopted + 1]["hindsight"]
            scores = [f"{hindsight[side]['foresight']:.3f}" for side in ("candidate", "kept")]
            rows.append([scenario, seed, adopted + 1, *scores])
    print_table(["change", "seed", "adopted in window", "next window's foresight", "of the old model"], rows)


def public(folder, seeds):
    for name, days in PUBLIC.items():
        for seed in seeds:
            segue("backtest", event_file(name), "--out", folder, settings={"window": f"{days}d", "seed": seed})
            print(f"{name}, {days}d, seed {seed}", flush=True)
            judge = [sys.executable, SHARED / "yardstick" / "quality.py"]
            subprocess.run([*judge, event_file(name), folder / "assignments.csv", str(days)], check=False)


if __name__ == "__main__":
    parts = {"steady": steady, "changing": changing} | ({"public": public} if DATA.is_dir() else {})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in [arguments.only] if arguments.only else parts:
            parts[part](Path(scratch), range(arguments.seeds))
