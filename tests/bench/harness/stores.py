"""The peers that serve stored segments: Redis, and Feast's feature server on Redis."""

import contextlib
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import redis
from tools.paths import CACHE
from tools.services import free_port, wait_for

from harness.machine import SERVER_CORE
from harness.programs import running

FILL_FEAST = Path(__file__).with_name("fill_feast.py")


def answers(call):
    with contextlib.suppress(OSError, redis.ConnectionError):
        return call()


@contextlib.contextmanager
def redis_server(folder):
    """Yields the process, its port and a client."""
    port = free_port()
    arguments = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--disable-thp", "no"]
    with running(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        client = redis.Redis("127.0.0.1", port)
        wait_for(lambda: answers(client.ping), "Redis")
        yield process, port, client


def mget_request(keys):
    return b"".join(redis.Connection().pack_command("MGET", *keys))


def feast_programs():
    """Feast pins many packages, so it has a virtual environment of its own."""
    venv = CACHE / "feast-venv"
    if not (venv / "bin" / "feast").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", "feast[redis]"], check=True)
    return venv / "bin"


def feast_body(customers):
    return json.dumps({"features": ["segments:segment_id"], "entities": {"customer_id": list(customers)}})


def feast_request(customer):
    body = feast_body([customer])
    head = "POST /get-online-features HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def feast_segments(port, customers):
    url, headers = f"http://127.0.0.1:{port}/get-online-features", {"Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, feast_body(customers).encode(), headers)) as response:
        reply = json.load(response)
    return reply["results"][reply["metadata"]["feature_names"].index("segment_id")]["values"]


@contextlib.contextmanager
def feast_server(folder, redis_port, segments):
    """Serves a series of segment ids from one worker on the server's core. Yields the port."""
    programs, port = feast_programs(), free_port()
    options = {
        "cwd": folder,
        "env": os.environ | {"FEAST_USAGE": "False", "PYTHONPATH": ""},
        "stdout": subprocess.DEVNULL,
    }
    segments.to_csv(folder / "segments.csv")
    subprocess.run([programs / "python", "-P", FILL_FEAST, str(redis_port)], check=True, **options)
    tuning = ["--no-access-log", "--max-requests=0", "--registry_ttl_sec=3600", "--gc-freeze"]
    arguments = ["taskset", "-c", str(SERVER_CORE), programs / "feast", "serve", f"--port={port}", *tuning]
    with running(arguments, stderr=subprocess.DEVNULL, **options):
        wait_for(lambda: answers(lambda: feast_segments(port, segments.index[:1])), "Feast", 180)
        yield port
