"""Where tests, benchmarks and studies find the build and the optional public data."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SEGUE_BUILD", ROOT / "build"))
BINARY = BUILD / "segue"
CACHE = Path(os.environ.get("SEGUE_CACHE", Path.home() / ".cache" / "segue"))
SHARED = Path(os.environ.get("SEGUE_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"
