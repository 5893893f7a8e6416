"""Python stubs for Segue's gRPC API, generated from proto/ on first use."""

import functools
import hashlib
import importlib
import os
import subprocess
import sys
from types import ModuleType
from typing import Any

from tools.paths import CACHE, ROOT


@functools.cache
def _generate() -> None:
    protos = sorted((ROOT / "proto").rglob("*.proto"))
    digest = hashlib.sha256(sys.prefix.encode() + b"".join(path.read_bytes() for path in protos)).hexdigest()
    folder = CACHE / "stubs" / digest[:16]
    if not folder.exists():
        partial = folder.with_suffix(f".{os.getpid()}")
        partial.mkdir(parents=True)
        options = [f"-I{ROOT / 'proto'}", f"--python_out={partial}", f"--grpc_python_out={partial}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *protos], check=True)
        partial.rename(folder)
    sys.path.insert(0, str(folder))


def messages(file: str, package: str = "segue.v1") -> ModuleType:
    """The messages of a proto file, as in messages("scoring").GetSegmentRequest."""
    _generate()
    return importlib.import_module(f"{package}.{file}_pb2")


class Service:
    """Calls methods with a request's fields as keywords: Service(channel, "Scoring").GetSegment(customer_id="7")."""

    def __init__(self, channel: Any, name: str, token: str | None = None) -> None:
        self._messages = messages(name.lower())
        self._stub = getattr(importlib.import_module(f"segue.v1.{name.lower()}_pb2_grpc"), f"{name}Stub")(channel)
        self._metadata = [("authorization", f"Bearer {token}")] if token else []

    def __getattr__(self, method: str) -> Any:
        request = getattr(self._messages, f"{method}Request")
        call = getattr(self._stub, method)
        return lambda timeout=120, **fields: call(
            request(**fields), timeout=timeout, metadata=self._metadata, wait_for_ready=True
        )
