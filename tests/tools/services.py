"""Runs the segue binary: one-off commands, and services on loopback ports."""

import contextlib
import io
import json
import signal
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
import pandas as pd

from tools.api import Service
from tools.broker import free_ports
from tools.paths import BINARY

T = TypeVar("T")
Settings = Mapping[str, object]


def set_flags(settings: Settings | None) -> list[str]:
    return [word for key, value in (settings or {}).items() for word in ("--set", f"{key}={value}")]


def segue(
    *arguments: object, settings: Settings | None = None, check: bool = True, **options: Any
) -> subprocess.CompletedProcess[str]:
    command = [str(BINARY), *map(str, arguments), *set_flags(settings)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if check and result.returncode:
        raise RuntimeError(f"{' '.join(command)} exited with {result.returncode}:\n{result.stderr}")
    return result


def read_segments(source: Path | io.StringIO) -> pd.DataFrame:
    table = pd.read_csv(
        source, dtype={"customer_id": str, "segment_id": "Int64"}, keep_default_na=False, na_values=[""]
    )
    return table.set_index("customer_id").sort_index()


def free_port() -> int:
    return free_ports(1)[0]


def wait_for(probe: Callable[[], T], what: str = "the condition", timeout: float = 90) -> T:
    """Polls until `probe` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


class Process:
    """One of up, consumer, manager and scorer. It keeps its ports and data across restarts."""

    def __init__(
        self, role: str = "up", kafka: str | None = None, settings: Settings | None = None, data: Path | None = None
    ) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="segue-")
        self.role, self.settings = role, dict(settings or {})
        self.data = data or Path(self._scratch.name, "data")
        self.grpc, self.http = (f"127.0.0.1:{port}" for port in free_ports(2))
        self._arguments = ["--http", self.http, *(["--kafka", kafka] if kafka else ["--data", str(self.data)])]
        self._arguments += ["--grpc", self.grpc] if role in ("up", "scorer") else []
        self._log = Path(self._scratch.name, "log")
        self._process: subprocess.Popen[bytes] | None = None
        self.channel = grpc.insecure_channel(
            self.grpc, [("grpc.max_reconnect_backoff_ms", 200), ("grpc.initial_reconnect_backoff_ms", 100)]
        )

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, error: object, *_: object) -> None:
        self.channel.close()
        try:
            self.kill() if error else self.stop()
        finally:
            if error:
                print(f"--- {self.role}'s log ---\n{self.log()[-1500:]}")
            self._scratch.cleanup()

    def start(self, wait: bool = True) -> Self:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [BINARY, self.role, *self._arguments, *set_flags(self.settings)], stdout=log, stderr=log
            )
        try:
            if wait:
                wait_for(self.ready, f"{self.role} to be ready")
        except BaseException:
            self.kill()
            raise
        return self

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def ready(self) -> bool:
        if self._process and self._process.poll() is not None:
            raise RuntimeError(f"{self.role} exited with {self._process.returncode}:\n{self.log()}")
        with contextlib.suppress(OSError):
            return self.fetch("/readyz") == "ready\n"
        return False

    def stop(self) -> None:
        """Asks it to stop, and checks that it does so cleanly."""
        if process := self._process:
            process.send_signal(signal.SIGCONT)
            process.terminate()
            try:
                if process.wait(60):
                    raise RuntimeError(f"{self.role} exited with {process.returncode}:\n{self.log()}")
            finally:
                self.kill()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def fetch(self, path: str) -> str:
        with urllib.request.urlopen(f"http://{self.http}{path}", timeout=10) as response:
            return response.read().decode()

    def metrics(self) -> dict[str, float]:
        """Keyed by each series as it is printed, labels included."""
        lines = (line.rsplit(" ", 1) for line in self.fetch("/metrics").splitlines() if not line.startswith("#"))
        return {series: float(value) for series, value in lines}

    def service(self, name: str) -> Service:
        return Service(self.channel, name)

    def run(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a command against this scorer."""
        return segue(*arguments, "--to", self.grpc, **options)

    def publish(self, *files: object) -> None:
        self.run("publish", *files, "--wait")

    def get(self, customer: str) -> dict[str, Any]:
        return json.loads(self.run("get", customer, check=False).stdout)

    def export(self, *arguments: object) -> pd.DataFrame:
        return read_segments(io.StringIO(self.run("export", *arguments).stdout))

    def status(self) -> Any:
        return self.service("Operations").GetStatus()

    def settle(self, events: int = 0) -> None:
        """Waits until `events` have been applied or found duplicate, and all that they set off has taken effect."""
        wait_for(lambda: (s := self.status()).applied + s.duplicates + s.blocked >= events, f"{events} events", 240)
        self.service("Ingestion").Ingest(wait=True)
