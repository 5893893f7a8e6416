"""Writes a small deployment's stored state to tests/system/stored, for every later release to open."""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

from tools.paths import ROOT
from tools.services import Process, segue

SETTINGS = {"shards": 2, "retention.checkpoints": 0, "privacy.purge_after": 0, "actions.clock": "events"}


def pack(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", type=int, help="the value of kStoredFormat")
    folder = ROOT / "tests" / "system" / "stored" / f"format-{parser.parse_args().format}"
    folder.mkdir(parents=True)
    header, *rows = segue("generate", "--business", "salon", "--customers", 40, "--days", 170).stdout.splitlines(
        keepends=True
    )
    cut = len(rows) // 2
    erased, time = rows[cut - 1].split(",")[:2]
    erasure = ",".join([erased, time, "erase"] + [""] * (header.count(",") - 2)) + "\n"
    pack(folder / "events.csv.gz", "".join([header, *rows[:cut], erasure]).encode())
    pack(folder / "later.csv.gz", "".join([header, *rows[cut:]]).encode())

    with Process(settings=SETTINGS) as up, tempfile.TemporaryDirectory() as scratch:
        up.publish(folder / "events.csv.gz")
        customer, segment = next(iter(up.export().segment_id.items()))
        up.run("models", "rename", segment, "Renamed")
        decision = json.loads(up.run("decide", customer).stdout)
        history = up.service("Operations").GetHistory()
        (folder / "segments.csv").write_text(up.run("export").stdout)
        expected = {"settings": SETTINGS, "customer": customer, "decision_id": decision["decision_id"]}
        expected["history"] = [len(history.models), len(history.verdicts), len(history.audit)]
        (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
        segue("backup", Path(scratch, "copy"), "--data", up.data)
        for path in Path(scratch, "copy").iterdir():
            pack(folder / "data" / f"{path.name}.gz", path.read_bytes())


if __name__ == "__main__":
    main()
