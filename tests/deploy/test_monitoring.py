"""The metrics, alert rules and dashboards, with promtool and a real Prometheus."""

import contextlib
import json
import re
import subprocess
import time
import urllib.parse
import urllib.request

import pytest
import yaml
from tools.demo import ANY_PORTS, Demo
from tools.paths import ROOT
from tools.programs import run
from tools.services import free_port, wait_for

MONITORING = ROOT / "deploy" / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARDS = sorted(MONITORING.glob("dashboards/*.json"))
MANUAL = ROOT / "docs" / "monitoring.md"

# For each alert, series with a value a minute: first an hour that must fire it, then a healthy one that must not.
ONE = ("1x60", "0x60")
LATENCY = 'segue_rpc_duration_seconds_bucket{{method="GetSegment",le="{}"}}'
GINI_CHANGE, ACTION_SHARE = (f'segue_action_{name}{{action="voucher"}}' for name in ("gini_change", "share"))
CASES = [
    ("SegueDown", {"up{}": ("0x60", "0x10 1x50")}),
    ("SegueDown", {"segue_ready{}": ("0x60", "1x50 0x9")}),
    ("SegueStageFailing", {'segue_stage_failing{stage="fold"}': ("1x60", "0x57 1x2")}),
    ("SegueDataLost", {'segue_stage_data_lost{stage="fold"}': ONE}),
    ("SegueInputLag", {'segue_input_lag_records{topic="orders"}': ("0+1000x60", "0x52 500000x7")}),
    (
        "SegueClockStalled",
        {"segue_clock_timestamp_seconds{}": ("5x60", "5+60x60"), "segue_feed_live{}": ("1x60", "1x60")}
        | {"segue_feed_dead{}": ("0x60", "0x60")},
    ),
    (
        "SegueClockStalled",
        {"segue_clock_timestamp_seconds{}": ("5x60", "5x60"), "segue_feed_live{}": ONE}
        | {"segue_feed_dead{}": ("0x60", "0x60")},
    ),
    ("SegueDeadFeed", {"segue_feed_dead{}": ONE}),
    ("SegueStaleScorer", {"segue_scorer_staleness_seconds{}": ("0+60x60", "5x60")}),
    ("SegueManagerBehind", {"segue_manager_behind{}": ("1x60", "0x50 1x9")}),
    ("SegueBadModel", {"segue_bad_records_total{}": ("0x30 1x29", "1x60")}),
    (
        "SegueRejects",
        {'segue_events_total{result="rejected"}': ("0+20x60", "0+5x60")}
        | {'segue_events_total{result="applied"}': ("0+1000x60", "0+1000x60")},
    ),
    ("SegueDrift", {"segue_drift_alarm{}": ONE}),
    ("SegueCollapsedSegment", {'segue_segment_share{segment_id="3",name="Regulars"}': ("0.001x60", "0.05x60")}),
    ("SegueCollapsedSegment", {'segue_segment_share{segment_id="3",name="Regulars"}': ("0.95x60", "0.6x60")}),
    ("SegueFairnessShift", {GINI_CHANGE: ("0.3x60", "0.02x60"), ACTION_SHARE: ("0.4x60", "0.4x60")}),
    ("SegueFairnessShift", {GINI_CHANGE: ("0.3x60", "0.3x60"), ACTION_SHARE: ("0.4x60", "0.01x60")}),
    (
        "SegueSlowCalls",
        {LATENCY.format("0.1"): ("0+900x60", "0+999x60")}
        | {LATENCY.format(bound): ("0+1000x60", "0+1000x60") for bound in ("1", "+Inf")},
    ),
    ("SegueDecisionsUnavailable", {'segue_decide_answers_total{reason="unavailable"}': ("0+3x60", "7x60")}),
]


def test_each_alert_fires_on_its_fault_and_not_otherwise(tmp_path):
    assert {name for name, _ in CASES} == {rule["alert"] for rule in RULES}
    tests = []
    for name, series in CASES:
        for column, expected in enumerate([[{"labels": "{}", "value": 1}], []]):
            inputs = [
                {"series": key.replace("{", '{job="segue",instance="a",'), "values": values[column]}
                for key, values in series.items()
            ]
            firing = f'count(ALERTS{{alertname="{name}",alertstate="firing"}})'
            check = {"expr": firing, "eval_time": "60m", "exp_samples": expected}
            tests.append({"name": name, "interval": "1m", "input_series": inputs, "promql_expr_test": [check]})
    (tmp_path / "tests.yml").write_text(yaml.safe_dump({"rule_files": [f"{MONITORING}/alerts.yml"], "tests": tests}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "tests.yml")


def test_each_alert_has_a_runbook_entry():
    for rule in RULES:
        assert f"\n### {rule['alert']}\n" in MANUAL.read_text()
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{rule['alert'].lower()}"


def fetch(url):
    with urllib.request.urlopen(url, timeout=30) as response:
        return response.read().decode()


@pytest.fixture(scope="module")
def scraped(tmp_path_factory):
    """The demo's last metrics, and a way to query a Prometheus that has scraped it from its start to its end."""
    folder, address, demo_address = tmp_path_factory.mktemp("prometheus"), free_port(), free_port()
    job = {"job_name": "segue", "static_configs": [{"targets": [f"127.0.0.1:{demo_address}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "rule_files": [f"{MONITORING}/alerts.yml"], "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{address}"]
    start = time.time()

    def query(expression):
        arguments = urllib.parse.urlencode({"query": expression, "start": start, "end": time.time(), "step": 1})
        with contextlib.suppress(OSError):
            return json.loads(fetch(f"http://127.0.0.1:{address}/api/v1/query_range?{arguments}"))["data"]["result"]

    with subprocess.Popen(["prometheus", *options, "--log.level=error"], cwd=folder) as prometheus:
        try:
            wait_for(lambda: query("up"), "Prometheus to start scraping")
            with Demo("--seconds", "6", *ANY_PORTS[:3], f"127.0.0.1:{demo_address}") as demo:
                demo.finish()
                yield fetch(f"{demo.url}metrics"), query
        finally:
            prometheus.kill()


def test_metrics_follow_the_conventions_and_are_documented(scraped):
    metrics, _ = scraped
    assert run("promtool", "check", "metrics", input=metrics) == ""
    names = re.findall(r"(?m)^# TYPE (\S+)", metrics)
    assert [name for name in names if f"`{name}`" not in MANUAL.read_text()] == []
    # Thousands of customers and decisions have gone through, and none has a series.
    assert len([line for line in metrics.splitlines() if not line.startswith("#")]) < 1000


def test_alerts_use_metrics_that_exist(scraped):
    metrics, _ = scraped
    used = {name for rule in RULES for name in re.findall(r"segue_\w+", rule["expr"])}
    assert used <= set(re.findall(r"(?m)^\w+", metrics))


@pytest.mark.parametrize("dashboard", DASHBOARDS, ids=lambda path: path.stem)
def test_every_dashboard_query_returns_data(scraped, dashboard):
    _, query = scraped
    panels = json.loads(dashboard.read_text())["panels"]
    assert panels
    for target in (target for panel in panels for target in panel["targets"]):
        expression = target["expr"].replace("$job", "segue").replace("$__rate_interval", "1m")
        for series in wait_for(lambda expression=expression: query(expression), expression, 20):
            assert any(value != "NaN" for _, value in series["values"]), expression
            assert set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"])) <= set(series["metric"]), expression
