"""Runs an Apache Kafka broker on 127.0.0.1, for tests and for trying Segue out."""

import argparse
import fcntl
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).resolve().parents[1])

from tools.paths import CACHE

POM = Path(__file__).with_name("kafka") / "pom.xml"
HOST = "127.0.0.1"
SASL_USER = "segue"
SASL_PASSWORD = "local-test-password"

# Changes to Kafka's defaults that suit one small broker.
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
    "log.cleaner.dedupe.buffer.size": "8388608",
    "num.network.threads": "2",
    "num.io.threads": "4",
}


def classpath(pom: Path = POM) -> str:
    """The jars that `pom` depends on, fetched from Maven Central on first use."""
    folder = CACHE / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            print("Fetching Kafka's jars from Maven Central", file=sys.stderr)
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            command = ["mvn", "--batch-mode", "--quiet", "--file", str(pom), goal, f"-DoutputDirectory={folder}"]
            subprocess.run(command, check=True, stdout=sys.stderr)
            (folder / "complete").touch()
    return f"{folder}/*"


def java(*arguments: str, fast: bool = False) -> list[str]:
    """The command that runs one of Kafka's programs."""
    tuning = ["-Xmx1g"] if fast else ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    logger = "-Dorg.slf4j.simpleLogger"
    quiet = [f"{logger}.defaultLogLevel=warn", f"{logger}.log.kafka.server.KafkaRaftServer=info"]
    return ["java", *tuning, *quiet, "-Djava.net.preferIPv4Stack=true", "-cp", classpath(), *arguments]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


class Broker:
    """A broker that keeps its ports and data across restarts. Without `data`, leaving the context deletes the data.

    `secure` adds `tls_address`, `mutual_tls_address` and `sasl_address` (PLAIN and SCRAM over TLS). The folder
    `certificates` then holds broker.pem, which clients should trust, and client.pem with client.key.
    `fast` spends more on compiling and memory, for benchmarks and long runs. With `controller` it joins that
    broker's cluster.
    """

    def __init__(
        self,
        port: int = 0,
        data: Path | None = None,
        *,
        secure: bool = False,
        fast: bool = False,
        settings: dict[str, str] | None = None,
        controller: "Broker | None" = None,
    ) -> None:
        self._temporary = data is None
        self.data = Path(data or tempfile.mkdtemp(prefix="segue-kafka-")).resolve()
        self.certificates = self.data / "certificates"
        self.output = self.data / "broker.log"
        names = ["PLAINTEXT", "CONTROLLER", "SSL", "MUTUAL", "SASL_SSL"]
        self._addresses = {name: f"{HOST}:{free}" for name, free in zip(names, free_ports(len(names)), strict=True)}
        if port:
            self._addresses["PLAINTEXT"] = f"{HOST}:{port}"
        self.address = self._addresses["PLAINTEXT"]
        self.tls_address = self._addresses["SSL"]
        self.mutual_tls_address = self._addresses["MUTUAL"]
        self.sasl_address = self._addresses["SASL_SSL"]
        self._listeners = names if secure else names[:2]
        if controller:
            self._addresses["CONTROLLER"] = controller._addresses["CONTROLLER"]
            self._listeners.remove("CONTROLLER")
        self._secure = secure
        self._fast = fast
        self._settings = settings or {}
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Broker":
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._temporary:
            self.kill()
            shutil.rmtree(self.data)
        else:
            self.stop()

    def start(self) -> None:
        """Returns once the broker serves requests."""
        self.data.mkdir(parents=True, exist_ok=True)
        config = self.data / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._configuration().items()))
        if not (self.data / "logs" / "meta.properties").exists():
            arguments = ["format", "--config", str(config), "--cluster-id", "c2VndWUtbG9jYWwtdGVzdA"]
            if self._secure:
                arguments += ["--add-scram", f"SCRAM-SHA-256=[name={SASL_USER},password={SASL_PASSWORD}]"]
            subprocess.run(java("kafka.tools.StorageTool", *arguments), check=True, stdout=subprocess.DEVNULL)
        with open(self.output, "wb") as output:
            # setpriv ends the broker if this process is killed.
            command = ["setpriv", "--pdeathsig", "KILL", *java("kafka.Kafka", str(config), fast=self._fast)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, process_group=0)
        deadline = time.monotonic() + 240
        while "Kafka Server started" not in (text := self.output.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Kafka did not start on {self.address}:\n{text[:4000]}")
            time.sleep(0.1)

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def environment(self) -> dict[str, str]:
        """Tells a test program where the broker is."""
        secure = {
            "SEGUE_TEST_KAFKA_TLS": self.tls_address,
            "SEGUE_TEST_KAFKA_MUTUAL_TLS": self.mutual_tls_address,
            "SEGUE_TEST_KAFKA_SASL": self.sasl_address,
            "SEGUE_TEST_KAFKA_USER": SASL_USER,
            "SEGUE_TEST_KAFKA_PASSWORD": SASL_PASSWORD,
            "SEGUE_TEST_KAFKA_CERTIFICATES": str(self.certificates),
        }
        return {"SEGUE_TEST_KAFKA": self.address, **(secure if self._secure else {})}

    def _end(self, how: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def _configuration(self) -> dict[str, str]:
        listeners = ",".join(f"{name}://{self._addresses[name]}" for name in self._listeners)
        protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,MUTUAL:SSL,SASL_SSL:SASL_SSL"
        return {
            **SETTINGS,
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": protocols,
            "controller.quorum.voters": f"1@{self._addresses['CONTROLLER']}",
            "log.dirs": str(self.data / "logs"),
            **(self._security() if self._secure else {}),
            **self._settings,
        }

    def _security(self) -> dict[str, str]:
        folder = self.certificates
        if not folder.exists():
            folder.mkdir(mode=0o700)
            for name in ("broker", "client"):
                request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650"
                request += f" -subj /CN={name} -addext subjectAltName=IP:{HOST},DNS:localhost"
                request += f" -keyout {name}.key -out {name}.pem"
                subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
            (folder / "keystore.pem").write_text(
                "".join((folder / f"broker.{end}").read_text() for end in ("key", "pem"))
            )
        modules = "org.apache.kafka.common.security"
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(folder / "keystore.pem"),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(folder / "client.pem"),
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{modules}.plain.PlainLoginModule required user_{SASL_USER}="{SASL_PASSWORD}";'
            ),
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        }


@contextmanager
def three_brokers(settings: dict[str, str]) -> Iterator[dict[int, Broker]]:
    """A cluster with three replicas of everything, by node id. Node 1 is also its only controller."""
    shared = settings | {
        "default.replication.factor": "3",
        "offsets.topic.replication.factor": "3",
        "transaction.state.log.replication.factor": "3",
        "transaction.state.log.min.isr": "2",
    }
    with ExitStack() as stack:
        brokers = {1: stack.enter_context(Broker(settings=shared))}
        for node in (2, 3):
            joining = {"node.id": str(node), "process.roles": "broker"}
            brokers[node] = stack.enter_context(Broker(settings=shared | joining, controller=brokers[1]))
        yield brokers


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run broker", description=__doc__)
    parser.add_argument("--port", type=int, help="default: 9092, or a free one with --exec")
    parser.add_argument("--data", type=Path, help="keep topics in this folder (default: delete them on exit)")
    parser.add_argument("--secure", action="store_true", help="add TLS, mutual TLS and SASL listeners on free ports")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a Kafka broker setting")
    parser.add_argument("--exec", nargs=argparse.REMAINDER, help="run a command with SEGUE_TEST_KAFKA set, then stop")
    parser.add_argument("--tool", nargs=argparse.REMAINDER, help="run one of Kafka's own tools, named by class")
    args = parser.parse_args()
    if args.tool:
        return subprocess.run(java(*args.tool), check=False).returncode
    port = args.port if args.port is not None else 0 if args.exec else 9092
    settings = {key: value for key, _, value in (setting.partition("=") for setting in args.set)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Broker(port, args.data, secure=args.secure, fast=not args.exec, settings=settings) as broker:
            if args.exec:
                return subprocess.run(args.exec, env=os.environ | broker.environment(), check=False).returncode
            print(f"Kafka is listening on {broker.address}; Ctrl-C stops it")
            if args.secure:
                print(*(f"{key}={value}" for key, value in broker.environment().items()), sep="\n")
            sys.stdout.flush()
            assert broker.process
            broker.process.wait()
            raise RuntimeError(f"Kafka stopped:\n{broker.output.read_text(errors='replace')[-4000:]}")
    except KeyboardInterrupt:
        return 130 if args.exec else 0
    except (RuntimeError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
