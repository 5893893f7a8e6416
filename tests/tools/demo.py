"""Runs `segue demo` on ports of its own."""

import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from tools.paths import BINARY
from tools.services import wait_for

ANY_PORTS = ("--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0")


class Demo:
    """Entering waits until the console is up. The demo's data goes under `temporary`."""

    def __init__(self, *arguments: str, environment: dict[str, str] | None = None) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="segue-")
        self._output = Path(self._scratch.name, "output")
        self.temporary = Path(self._scratch.name, "temporary")
        self.temporary.mkdir()
        variables = os.environ | {"TMPDIR": str(self.temporary)} | (environment or {})
        with self._output.open("wb") as output:
            self._process = subprocess.Popen([BINARY, "demo", *arguments], stdout=output, stderr=output, env=variables)

    def __enter__(self) -> Self:
        try:
            self.url = self.printed(r"http://\S+")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def output(self) -> str:
        return self._output.read_text()

    def printed(self, pattern: str) -> str:
        def find() -> str:
            if self._process.poll() is not None:
                raise RuntimeError(f"the demo exited with {self._process.returncode}:\n{self.output()}")
            match = re.search(pattern, self.output())
            return match[0] if match else ""

        return wait_for(find, f"the demo to print {pattern}", 240)

    def finish(self) -> str:
        """Waits until the whole history has streamed, and gives the gRPC address."""
        return self.printed(r"(?<=--to )\S+(?=\n)")

    def interrupt(self) -> int:
        self._process.send_signal(signal.SIGINT)
        return self._process.wait(60)
