"""The compose file, the Helm chart, the systemd units and the packages. Services start from what each one renders."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import urllib.request

import pytest
import yaml
from tools.paths import BINARY, BUILD, ROOT
from tools.programs import run
from tools.services import free_port, segue, wait_for
from tools.topics import new_deployment

CHART = ROOT / "deploy" / "helm" / "segue"
ALERTS = ROOT / "deploy" / "monitoring" / "alerts.yml"
COMPOSE = ROOT / "docker" / "compose.yaml"
ROLES = ["consumer", "manager", "scorer"]
ADMIN, READ = "an-admin-token-for-tests", "a-read-token-for-tests"
REQUIRED = {"image": {"repository": "segue"}, "secretName": "tokens", "settings": {"kafka": {"brokers": "kafka:9092"}}}


def fetch(address, path, token=None):
    request = urllib.request.Request(f"http://{address}{path}")
    if token:
        request.add_header("Authorization", f"Bearer {token}")
    with contextlib.suppress(OSError), urllib.request.urlopen(request, timeout=10) as response:
        return response.read().decode()


def check_services(commands, environment, folder, probes=("/healthz", "/readyz")):
    """Starts each command, on loopback ports in place of a container's own, and puts some orders through them."""
    grpc = f"127.0.0.1:{free_port()}"
    with contextlib.ExitStack() as stack:
        addresses = [f"127.0.0.1:{free_port()}" for _ in commands]
        for arguments, http in zip(commands, addresses, strict=True):
            listeners = {"SEGUE_SERVER_GRPC": grpc, "SEGUE_SERVER_HTTP": http}
            process = stack.enter_context(subprocess.Popen([BINARY, *arguments], env=environment | listeners))
            stack.callback(process.terminate)
        for http in addresses:
            wait_for(lambda http=http: all(fetch(http, probe) for probe in probes), "the probes to pass")
            assert "segue_ready 1" in fetch(http, "/metrics", READ)
            assert fetch(http, "/metrics") is None
        orders = folder / "orders.csv"
        orders.write_text(segue("generate", "--customers", 200, "--days", 80).stdout)
        segue("publish", orders, "--to", grpc, "--wait", env={"SEGUE_TOKEN": ADMIN})
        assert json.loads(segue("get", "c17", "--to", grpc, env={"SEGUE_TOKEN": READ}).stdout)["segment_id"] > 0


def variables(settings):
    return {f"SEGUE_{key.upper().replace('.', '_')}": str(value) for key, value in settings.items()}


def test_compose_file_is_valid_and_needs_its_secrets():
    secrets = {"SEGUE_TOKEN": ADMIN, "SEGUE_READ_TOKEN": READ, "GRAFANA_PASSWORD": "a-password"}
    command = ["docker-compose", "--env-file", os.devnull, "-f", COMPOSE, "config"]
    services = yaml.safe_load(run(*command, env=os.environ | secrets))["services"]
    assert set(services) == {*ROLES, "kafka", "prometheus", "grafana"}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(os.path.exists(volume["source"]) for volume in service["volumes"] if volume["type"] == "bind")
    assert "docker/.env" in run(*command, env={"PATH": os.environ["PATH"]}, fails=True)


def test_compose_prometheus_settings_are_valid():
    assert "SUCCESS" in run("promtool", "check", "config", "--syntax-only", ROOT / "docker" / "prometheus.yml")


def test_services_start_from_the_compose_settings(kafka, tmp_path):
    text = re.sub(r"\$\{SEGUE_(READ_)?TOKEN.*\}", lambda match: READ if match[1] else ADMIN, COMPOSE.read_text())
    services = yaml.safe_load(text)["services"]
    source, target, _ = services["scorer"]["volumes"][0].split(":")
    commands = [[COMPOSE.parent / source if w == target else w for w in services[role]["command"]] for role in ROLES]
    environment = services["scorer"]["environment"] | variables(new_deployment(kafka) | {"kafka.brokers": kafka})
    check_services(commands, environment, tmp_path)


def render(values, *options, **run_options):
    return run("helm", "template", "shop", CHART, "-f", "-", *options, input=yaml.safe_dump(values), **run_options)


def objects(rendered):
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(rendered) if item}


def test_chart_with_every_option(tmp_path):
    values = REQUIRED | {
        "settings": REQUIRED["settings"] | {"tls": {"certificate_file": "/etc/segue/files/tls.crt"}},
        "filesSecretName": "certificates",
        "scorer": {"autoscaling": {"enabled": True}, "nodeSelector": {"pool": "fast"}, "podAnnotations": {"a": "b"}},
        "monitoring": {"serviceMonitor": True, "labels": {"release": "prometheus"}, "rules": ALERTS.read_text()},
    }
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART, "-f", tmp_path / "values.yaml")
    made = objects(render(values))
    pods = {role: made["Deployment", f"shop-segue-{role}"]["spec"]["template"] for role in ROLES}

    def selected(selector):
        return [role for role, pod in pods.items() if selector.items() <= pod["metadata"]["labels"].items()]

    assert selected(made["Service", "shop-segue"]["spec"]["selector"]) == ["scorer"]
    metrics = made["Service", "shop-segue-metrics"]
    assert selected(metrics["spec"]["selector"]) == ROLES
    assert made["ServiceMonitor", "shop-segue"]["spec"]["selector"]["matchLabels"] == metrics["metadata"]["labels"]
    for role in ROLES:
        assert selected(made["PodDisruptionBudget", f"shop-segue-{role}"]["spec"]["selector"]["matchLabels"]) == [role]
        assert pods[role]["spec"]["containers"][0]["readinessProbe"]["httpGet"]["scheme"] == "HTTPS"
    scaled = made["HorizontalPodAutoscaler", "shop-segue-scorer"]["spec"]["scaleTargetRef"]
    assert "replicas" not in made[scaled["kind"], scaled["name"]]["spec"]
    assert pods["scorer"]["spec"]["nodeSelector"] == {"pool": "fast"}
    assert made["PrometheusRule", "shop-segue"]["spec"] == yaml.safe_load(ALERTS.read_text())


@pytest.mark.parametrize("missing", REQUIRED)
def test_chart_names_a_missing_value(missing):
    assert f"set {missing}" in render({key: value for key, value in REQUIRED.items() if key != missing}, fails=True)


def test_services_start_from_the_rendered_chart(kafka, tmp_path):
    settings = new_deployment(kafka) | {"kafka": {"brokers": kafka}, "actions": {"max_open": 20_000_000}}
    made = objects(render(REQUIRED | {"settings": settings}))
    for name, text in made["ConfigMap", "shop-segue"]["data"].items():
        (tmp_path / name).write_text(text)
    containers = [made["Deployment", f"shop-segue-{r}"]["spec"]["template"]["spec"]["containers"][0] for r in ROLES]
    commands = [[w.replace(c["volumeMounts"][0]["mountPath"], str(tmp_path)) for w in c["args"]] for c in containers]
    probes = [containers[0][probe]["httpGet"]["path"] for probe in ("livenessProbe", "readinessProbe")]
    check_services(commands, {"SEGUE_AUTH_ADMIN_TOKENS": ADMIN, "SEGUE_AUTH_READ_TOKENS": READ}, tmp_path, probes)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The files of the .deb."""
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("segue_*.deb")
    assert "librdkafka1" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root"


def test_the_package_runs_the_main_job(unpacked):
    printed = run(ROOT / "tests" / "deploy" / "main_job.sh", env={"PATH": f"{unpacked}/usr/bin:{os.defpath}"})
    assert f"ran with {unpacked}/usr/bin/segue" in printed
    assert (unpacked / "usr/share/segue/proto/segue/v1/scoring.proto").exists()


def test_a_service_starts_from_its_unit(unpacked, tmp_path):
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)$", (unpacked / "usr/lib/systemd/system/segue.service").read_text()))
    environment = dict(word.split("=") for word in unit["Environment"].replace("%S", str(tmp_path)).split())
    command = [re.sub(r"\$\{(\w+)\}", lambda name: environment[name[1]], w) for w in shlex.split(unit["ExecStart"])]
    secrets = {"SEGUE_AUTH_ADMIN_TOKENS": ADMIN, "SEGUE_AUTH_READ_TOKENS": READ}
    check_services([command[1:]], environment | secrets, tmp_path)
    assert any((tmp_path / unit["StateDirectory"]).iterdir())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(unpacked, tmp_path):
    for unit in (unpacked / "usr/lib/systemd/system").iterdir():
        # systemd looks for a bare command in /usr/bin and its like alone.
        text = unit.read_text().replace("ExecStart=segue", f"ExecStart={unpacked}/usr/bin/segue")
        (tmp_path / unit.name).write_text(text)
    command = ["systemd-analyze", "verify", tmp_path / "segue.service", tmp_path / "segue@scorer.service"]
    assert "segue" not in subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
