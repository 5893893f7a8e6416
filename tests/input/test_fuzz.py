"""Builds the parsers with libFuzzer and the sanitizers, and runs them from the samples.

The run is short and seeded. For a longer one, set SEGUE_FUZZ_RUNS and SEGUE_FUZZ_SEED.
"""

import os
import struct
import subprocess
from pathlib import Path

from tools.paths import BUILD, ROOT

HERE = Path(__file__).parent
COMPILER = "clang++-22"
SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
PACKAGES = "absl_statusor absl_time absl_raw_hash_set absl_hash fmt libdeflate libutf8proc libxxhash protobuf yaml-cpp"
WORDS = ['""', "\\u00e9", "1.234,50", "$1,234", "(1)", "1e9", "01/05/19", "30 Apr 2019", " 3:50 PM", "+02:00", "null"]
WORDS += ["2.9E+13", "no-show", "currency", "USD", "event_id", "Date", "Time", "Slot", "scheduled_at", "erase"]
FILE, RECORD, CHUNKS = b"\x00", b"\x20", b"\x40"


def build() -> Path:
    """Compiles the library as one unit, which takes a fraction of the time of its files one by one."""
    folder = BUILD / "fuzz"
    folder.mkdir(exist_ok=True)
    sources = [*sorted((ROOT / "lib/input").glob("*.cc")), HERE / "fuzzer.cc"]
    (folder / "all.cc").write_text("".join(f'#include "{path.relative_to(ROOT)}"\n' for path in sources))
    flags = ["-std=c++20", "-O1", "-gline-tables-only", "-DNDEBUG", "-w", "-I.", "-Ilib", "-isystem", BUILD / "proto"]
    flags.append("-DHWY_COMPILE_ONLY_STATIC")
    compile_unit = [COMPILER, *flags, *SANITIZERS, "-c", folder / "all.cc", "-o", folder / "all.o"]
    subprocess.run(["ccache", *compile_unit], cwd=ROOT, check=True)
    archives = ["lib/settings/libsegue_settings.a", "lib/base/libsegue_base.a", "proto/libsegue_proto.a"]
    libraries = subprocess.check_output(["pkg-config", "--libs", *PACKAGES.split()], text=True).split()
    link = [
        COMPILER,
        *SANITIZERS,
        folder / "all.o",
        *archives,
        *libraries,
        "-lsimdjson",
        "-lhwy",
        "-o",
        folder / "fuzzer",
    ]
    subprocess.run(link, cwd=BUILD, check=True)
    return folder / "fuzzer"


def seeds():
    message = b"\x0a\x03ana\x12\x06\x08\x80\x9f\x9e\xe6\x05\x31" + struct.pack("<d", 12.5)
    yield from (RECORD + message, RECORD + b"\0\0\0\0\x07\0" + message)
    for path in sorted((HERE / "samples").iterdir()):
        text = path.read_bytes()
        yield from (FILE + text, CHUNKS + text, RECORD + text.splitlines()[0], RECORD + text)


def test_no_input_crashes_a_parser_or_breaks_its_promises(tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    escaped = ("\\x" + word.encode().hex(" ").replace(" ", "\\x") for word in WORDS)
    (tmp_path / "words").write_text("".join(f'"{word}"\n' for word in escaped))
    runs, seed = os.environ.get("SEGUE_FUZZ_RUNS", "10000"), os.environ.get("SEGUE_FUZZ_SEED", "1")
    command = [build(), corpus, f"-runs={runs}", f"-seed={seed}", "-max_len=1500", "-timeout=20", "-dict=words"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode == 0, result.stderr[-6000:]
    assert f"Done {runs} runs" in result.stderr
