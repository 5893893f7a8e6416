"""The public data sets as event files, converted once and cached."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tools.paths import CACHE, DATA, SHARED

needs_public_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not installed")


def event_file(name: str) -> Path:
    """The events of retail, olist, ta-feng or instacart."""
    path = CACHE / "events" / f"{name}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.csv")
        subprocess.run([sys.executable, SHARED / "yardstick" / "events.py", name, partial], check=True)
        partial.rename(path)
    return path
