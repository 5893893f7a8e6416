"""Regenerates Tables 5 to 10 of the selective-updating paper, and the analyses that it proposes.

Writes report.md, verdicts.csv and run.json. docs/selective-updating.md describes the protocol and the input files.
"""

import argparse
import hashlib
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from studies.selective_updating import comparators, protocol, tables, tracks
from studies.selective_updating.recipes import DATA_SETS, PUBLISHED
from tools.paths import BUILD, DATA, ROOT


def study(data_set, folder, args):
    """One data set's verdicts, River's scores, and record."""
    start, cpu_start = time.perf_counter(), time.process_time()
    sources = data_set.read(folder)
    lines = data_set.recipe(*sources)
    if args.events:
        lines.to_csv(args.out / f"{folder.name}.csv", index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    stream = protocol.Stream(lines)
    sample = args.sample or len(lines)
    # The trainer runs outside the interpreter's lock, so threads serve.
    with ThreadPoolExecutor(args.jobs) as pool:
        k = tracks.first_models(stream, stream.equal_times(), "disjoint", comparators.SEED, sample, PUBLISHED).k
        river = pool.submit(comparators.run, stream, sample, int(k["minibatch-kmeans"]))
        runs = []
        for variant in (PUBLISHED, *data_set.variants):
            options = variant.recipe_options
            prepared = protocol.Stream(data_set.recipe(*sources, *options)) if options else stream
            runs += [pool.submit(tracks.run_seed, prepared, variant, sample, seed) for seed in tracks.SEEDS]
    verdicts = pd.concat([run.result() for run in runs], ignore_index=True)
    record = {
        "sha256": {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in data_set.files(folder)},
        "rows": len(lines),
        "customers": lines.customer_id.nunique(),
        "tracks": int((verdicts.batch == 0).sum()),
        "batch_cuts_ms": stream.equal_rows().cuts.tolist(),
        "window_cuts_ms": stream.equal_times().cuts.tolist(),
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(time.process_time() - cpu_start, 1),
    }
    progress = "{rows:,} rows, {tracks:,} tracks, {seconds} s ({cpu_seconds} s of CPU)".format(**record)
    print(f"{data_set.title}: {progress}", file=sys.stderr)
    return verdicts.assign(data=data_set.title), river.result().assign(data=data_set.title), record


def run_record(args, inputs):
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    return {
        "commit": commit.stdout.strip(),
        "packages": {name: version(name) for name in ("numpy", "pandas", "river")},
        "seeds": list(tracks.SEEDS),
        "sample": args.sample,
        "jobs": args.jobs,
        "scenarios": protocol.SCENARIOS,
        "settings": {"common": tracks.COMMON, "forms": tracks.FORMS, "weights": tracks.WEIGHTS},
        "inputs": inputs,
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=DATA_SETS, nargs="+", default=list(DATA_SETS))
    parser.add_argument("--data", type=Path, default=DATA, help="holds a folder for each data set")
    parser.add_argument("--out", type=Path, default=BUILD / "selective-updating")
    parser.add_argument("--sample", type=int, default=20_000, help="the most customers in a snapshot; 0 is all")
    parser.add_argument("--jobs", type=int, default=int(os.environ.get("SEGUE_JOBS", os.cpu_count())))
    parser.add_argument("--events", action="store_true", help="also write each conversion as an event file")
    args = parser.parse_args()
    if missing := [str(p) for name in args.only for p in DATA_SETS[name].files(args.data / name) if not p.exists()]:
        parser.error(f"cannot find {', '.join(missing)}: docs/selective-updating.md says where they come from")
    args.out.mkdir(parents=True, exist_ok=True)

    verdicts, river, inputs = zip(*(study(DATA_SETS[name], args.data / name, args) for name in args.only), strict=True)
    verdicts = pd.concat(verdicts, ignore_index=True)
    report = tables.report(verdicts, pd.concat(river, ignore_index=True))
    verdicts.to_csv(args.out / "verdicts.csv", index=False, float_format="%.9g")
    record = run_record(args, dict(zip(args.only, inputs, strict=True)))
    report += f"\nPeak memory, with Python and the source tables: {record['peak_megabytes']} MB.\n"
    (args.out / "report.md").write_text(report)
    (args.out / "run.json").write_text(json.dumps(record, indent=2) + "\n")
    print(report)


if __name__ == "__main__":
    main()
