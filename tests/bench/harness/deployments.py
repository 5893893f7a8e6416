"""Brings Segue to the states that the benchmarks start from."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tools.broker import Broker
from tools.paths import BINARY
from tools.services import Process, wait_for
from tools.topics import new_deployment

from harness.machine import await_rest
from harness.programs import INGEST, port_of, send, write_events

PARTITIONS = 4


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="segue-bench-") as folder:
        yield Path(folder)


def broker():
    return Broker(fast=True, settings={"socket.send.buffer.bytes": "-1", "socket.receive.buffer.bytes": "-1"})


def deployment(kafka):
    """Default settings, with topics of their own."""
    settings = new_deployment(kafka.address, PARTITIONS)
    return {key: settings[key] for key in ("topic_prefix", "input.topics")}


def handled(scorer):
    status = scorer.status()
    return status.applied + status.duplicates


def export(scorer, path):
    with path.open("wb") as out:
        subprocess.run([BINARY, "export", "--to", scorer.grpc], stdout=out, check=True)
    return path


def load_history(scorer, folder, *beside, **shop):
    """Ingests a generated shop, and waits until its models are in force and the processes are at rest."""
    packs = write_events(folder / "packs", format="packs", **shop)
    send("load", packs, port=port_of(scorer.grpc), protocol=INGEST, depth=2)
    packs.unlink()
    scorer.service("Ingestion").Ingest(wait=True, timeout=900)
    await_rest(scorer.pid, *(process.pid for process in beside))


@contextmanager
def services(kafka):
    """A consumer, a manager and a scorer, each in its own process."""
    settings = deployment(kafka)
    with (
        Process("consumer", kafka.address, settings) as consumer,
        Process("manager", kafka.address, settings) as manager,
        Process("scorer", kafka.address, settings) as scorer,
    ):
        yield consumer, manager, scorer


def swap_model(scorer, action):
    """Carries out `refit` or `roll_back`, and returns once the scorer answers under the new model."""
    before = scorer.status().model_version
    scorer.service("Operations").Control(command={action: {}})
    wait_for(lambda: scorer.status().model_version > before, "a new model")
