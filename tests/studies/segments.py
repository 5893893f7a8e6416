"""How the default algorithm and gate behave on generated streams, and on the public data sets if installed."""

import argparse
import functools
import importlib
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from tools.datasets import event_file
from tools.paths import DATA, SHARED
from tools.services import segue

WINDOW_DAYS = 30
# A window's first day, early enough that no stream reaches the future, whose events would close no window.
START = pd.Timestamp("2021-12-29", tz="UTC")
WARM_UP = 6  # windows in which the 90-day features fill and the first forecasts are learned
CHANGE = 12
STEADY = {
    "shop, 3,000 customers who come and go": ["--customers", 3000],
    "shop, the same 3,000 throughout": ["--customers", 3000, "--arrivals", 0, "--churn", 0, "--seasonality", 0],
    "shop, 600 customers": ["--customers", 600],
    "salon, 2,000 customers": ["--customers", 2000, "--business", "salon"],
}
PUBLIC = {
    "public": [("retail", 30), ("ta-feng", 14), ("instacart", 30)],
    "other-windows": [("retail", 60), ("ta-feng", 7), ("instacart", 14)],
    # Never tune on these.
    "held-out": [("retail", 45), ("ta-feng", 10), ("instacart", 21)],
}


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
        spans = accepted.iloc[:, 1:], accepted.iloc[:, 1:WARM_UP], accepted.iloc[:, WARM_UP:]
        rows.append([name, *(f"{span.sum().sum()} of {span.size}" for span in spans)])
    print_table(["steady stream", "replacements", f"in the first {WARM_UP} windows", "after them"], rows)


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


def remembering(function, key):
    answers = {}

    def remembered(*arguments):
        if (known := key(*arguments)) not in answers:
            answers[known] = function(*arguments)
        return answers[known]

    return remembered


def yardstick():
    """A fresh copy for one data set and window, which works out its peers once for all seeds."""
    sys.path.insert(0, str(SHARED / "yardstick"))
    sys.modules.pop("quality", None)
    quality = importlib.import_module("quality")
    # Each window's features are then one lasting object, whose id stands for the window.
    keys = {
        "features": lambda _, as_of: as_of,
        "outcome": lambda _, __, start, ___: start,
        "forecast": lambda _, features: id(features),
        "k_means": lambda features, k, seed: (id(features), k, seed),
        "silhouette": lambda features, labels: (id(features), tuple(labels)),
    }
    for name, key in keys.items():
        setattr(quality, name, remembering(getattr(quality, name), key))
    return quality


def public(cases, folder, seeds):
    for name, days in cases:
        quality = yardstick()
        orders = quality.read_orders(event_file(name))
        for seed in seeds:
            segue("backtest", event_file(name), "--out", folder, settings={"window": f"{days}d", "seed": seed})
            assigned = pd.read_csv(folder / "assignments.csv", dtype=str)
            assigned["as_of"] = pd.to_datetime(assigned.as_of, utc=True)
            table = quality.compare(orders, assigned, pd.Timedelta(days=days))
            if seed == seeds[0]:
                print(table.round(3).to_string(na_rep=""))
            checks = "; ".join(text if met else f"MISSED {text}" for text, met in quality.verdicts(table))
            print(f"{name}, {days}d, seed {seed}: {checks}", flush=True)


if __name__ == "__main__":
    parts = {"steady": steady, "changing": changing}
    if DATA.is_dir():
        parts |= {name: functools.partial(public, cases) for name, cases in PUBLIC.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0, help="the defaults were tuned on seeds 0 to 2")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in [arguments.only] if arguments.only else parts:
            parts[part](Path(scratch), range(arguments.first_seed, arguments.first_seed + arguments.seeds))
