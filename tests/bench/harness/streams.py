"""The Kafka Streams peer, whose source is in tests/bench/streams."""

import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

from tools.broker import classpath

from harness.programs import running

SOURCE = Path(__file__).parents[1] / "streams"
STORES = ["memory", "memory+cache", "rocksdb+cache"]


class Streams:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder

    def run(self, topic, store, events, as_of, limit):
        """The seconds, CPU seconds and file of features of one job, or None if it takes longer than `limit`."""
        name = f"streams-{uuid.uuid4().hex[:8]}"
        print(name, topic, store, events, limit, as_of, file=self._process.stdin, flush=True)
        handled, seconds, cpu = map(float, self._process.stdout.readline().split())
        if handled < events:
            return None
        return seconds, cpu, self._folder / f"{name}.csv"


@contextmanager
def streams(broker, folder, heap_gb):
    jars = classpath(SOURCE / "pom.xml")
    subprocess.run(["javac", "-cp", jars, "-d", folder, *SOURCE.glob("*.java")], check=True)
    tuning = [f"-Xms{heap_gb}g", f"-Xmx{heap_gb}g", "-Xmn2g"]
    tuning += ["-XX:+UseParallelGC", "-XX:+UseTransparentHugePages", "-XX:+AlwaysPreTouch"]
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"
    arguments = ["java", *tuning, quiet, "-cp", f"{folder}:{jars}", "Features", broker, folder]
    with running(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Streams(process, folder)
