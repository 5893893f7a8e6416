"""Runs the formatters, linters and type checker on the given files, or on all that git knows."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.paths import BUILD, CACHE, ROOT

TIDY = "clang-tidy-22"


def project_files() -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "--cached", "--others", "--exclude-standard"], text=True)
    return [name for name in listing.splitlines() if Path(name).exists()]


def passes(command: list[str], files: list[str]) -> bool:
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


def tidy(entry: dict[str, str]) -> bool:
    """Checks one translation unit, unless it passed before with the same text, headers and checks."""
    words = shlex.split(entry["command"])
    compiler = words[: words.index("-o")]
    headers = subprocess.check_output([*compiler, "-MM", entry["file"]], cwd=entry["directory"], text=True)
    inputs = [ROOT / ".clang-tidy", *(Path(entry["directory"], word) for word in headers.split()[1:] if word != "\\")]
    stamp = CACHE / "tidy" / hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    if stamp.exists():
        return True
    command = [TIDY, "--quiet", "-p", str(BUILD), "--extra-arg=-w", entry["file"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def tidy_all(files: list[str]) -> bool:
    wanted = {str(ROOT / name) for name in files}
    entries = {e["file"]: e for e in json.loads((BUILD / "compile_commands.json").read_text()) if e["file"] in wanted}
    print(f"clang-tidy: {len(entries)} files", flush=True)
    with ThreadPoolExecutor(int(os.environ.get("SEGUE_JOBS", os.cpu_count() or 1))) as pool:
        return all(list(pool.map(tidy, entries.values())))


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the files instead of checking them")
    parser.add_argument("paths", nargs="*", help="files or folders")
    args = parser.parse_args()
    files = [name for name in project_files() if name.startswith(tuple(args.paths) or "")]
    cpp = [name for name in files if name.endswith((".cc", ".h", ".proto"))]
    python = [name for name in files if name.endswith(".py")]
    if args.format:
        fixed = [passes(["ruff", "check", "--quiet", "--fix-only"], python), passes(["ruff", "format", "-q"], python)]
        return all([*fixed, passes(["clang-format-22", "-i"], cpp)])
    source = [name for name in python if not name.startswith("tests/") or name.startswith("tests/tools/")]
    return all(
        [
            passes(["clang-format-22", "--dry-run", "--Werror"], cpp),
            passes(["ruff", "format", "--check"], python),
            passes(["ruff", "check"], python),
            passes(["mypy", "--disallow-untyped-defs", "--ignore-missing-imports", "--no-site-packages"], source),
            tidy_all(cpp),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
