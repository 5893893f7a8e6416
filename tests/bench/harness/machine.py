"""Measures and places processes, and prints tables."""

import contextlib
import os
import signal
import time
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = CORES[0], CORES[-1]


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def pin(pid, *cores):
    """Moves all of a process's threads."""
    for thread in map(int, os.listdir(f"/proc/{pid}/task")):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread, cores)


@contextlib.contextmanager
def paused(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def await_rest(*pids):
    """Returns once the processes have finished their background work, such as a checkpoint."""
    for _ in range(600):
        before = sum(map(cpu_seconds, pids))
        time.sleep(0.5)
        if sum(map(cpu_seconds, pids)) - before < 0.05:
            return
    raise TimeoutError("the services never came to rest")


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def milliseconds(seconds):
    return f"{seconds * 1e3:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:,.0f}" if isinstance(cell, int | float) else cell for cell in cells) + " |",
        flush=True,
    )


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")
