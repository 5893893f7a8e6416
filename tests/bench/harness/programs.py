"""Runs the programs of tests/bench/programs."""

import json
import struct
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from tools.paths import BUILD

from harness.machine import pin

INGEST = "/segue.v1.Ingestion/Ingest"


@dataclass
class Run:
    calls: int
    seconds: float
    p50: float = 0
    p99: float = 0
    worst: float = 0

    @property
    def rate(self):
        return self.calls / self.seconds


def command(program, **flags):
    return [BUILD / f"bench_{program}", *(f"--{name}={value}" for name, value in flags.items())]


@contextmanager
def running(arguments, **options):
    """A process that ends with the context."""
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def write_records(path, records):
    path.write_bytes(b"".join(struct.pack("<I", len(record)) + record for record in records))
    return path


def write_events(path, **flags):
    with path.open("wb") as out:
        subprocess.run(command("events", **flags), stdout=out, check=True)
    return path


@contextmanager
def sending(program, records, core=None, **flags):
    """Runs `produce` or `load` on a file of records, in the background. Pass the process to `outcome`."""
    with (
        records.open("rb") as source,
        running(command(program, **flags), stdin=source, stdout=subprocess.PIPE) as process,
    ):
        if core is not None:
            pin(process.pid, core)
        yield process


def outcome(process):
    output = process.communicate(timeout=900)[0]
    assert process.returncode == 0, f"{process.args[0]} failed"
    return Run(**json.loads(output))


def send(program, records, **flags):
    with sending(program, records, **flags) as process:
        return outcome(process)


def port_of(address):
    return int(address.rpartition(":")[2])
