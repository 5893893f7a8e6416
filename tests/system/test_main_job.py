"""Events in, gated segments out: equal to pandas and to a backtest, however they arrive."""

import subprocess
import threading

import pandas as pd
import pytest
from tools.paths import BINARY
from tools.recount import assert_matches, json_records, recount
from tools.services import Process, segue, set_flags, wait_for
from tools.topics import new_deployment, produce


def test_up_on_the_embedded_log_and_publishing_twice(history):
    with Process() as up:
        up.publish(history.path)
        history.check_equals_backtest(up)
        up.publish(history.path)
        history.check_equals_backtest(up)
        status = up.status()
        assert status.applied == status.duplicates == len(history.events)


def test_up_killed_while_loading(history):
    with Process() as up:
        with subprocess.Popen([BINARY, "publish", history.path, "--to", up.grpc], stderr=subprocess.DEVNULL):
            wait_for(lambda: up.status().applied)
            up.kill()
        up.start().publish(history.path)
        history.check_equals_backtest(up)
        up.kill()
        history.check_equals_backtest(up.start())


def test_three_services_with_one_partition_and_customer_keys(history, kafka, three_services):
    settings = new_deployment(kafka)
    *_, scorer = three_services(settings)
    produce(kafka, settings["input.topics"], zip(history.events.customer_id, json_records(history.events), strict=True))
    scorer.settle(len(history.events))
    history.check_equals_backtest(scorer)


def test_twelve_partitions_no_keys_and_every_service_killed(history, kafka, three_services):
    settings = new_deployment(kafka, partitions=12) | {"shards": 16, "clock.idle_after": "5s"}
    consumer, manager, scorer = three_services(settings)
    records = [(None, record) for record in json_records(history.events)]
    half = len(records) // 2
    produce(kafka, settings["input.topics"], records[:half])
    wait_for(lambda: scorer.status().model_version)
    rest = threading.Thread(target=produce, args=(kafka, settings["input.topics"], records[half:]))
    rest.start()
    wait_for(lambda: scorer.status().applied > half)
    for service in (consumer, manager, scorer):
        service.kill()
        service.start()
    rest.join()
    scorer.settle(len(records))
    history.check_equals_backtest(scorer)
    status = scorer.status()
    assert (status.applied, status.duplicates, status.late) == (len(records), 0, 0)


@pytest.mark.parametrize("overlap", [0, 0.1])
@pytest.mark.parametrize("first", ["history", "live"])
def test_going_live_in_either_order(history, kafka, tmp_path, first, overlap):
    """The export has no event ids and neither have the live records, so only their contents show the overlap."""
    events = history.events.drop(columns="event_id", errors="ignore")
    live = events[events.time >= events.time.iloc[int(0.9 * len(events))]]
    events.iloc[: len(events) - int((1 - 5 * overlap) * len(live))].to_csv(tmp_path / "export.csv", index=False)
    settings = new_deployment(kafka, partitions=3)
    with Process("up", kafka, settings) as up:
        for step in [first, {"history": "live", "live": "history"}[first]]:
            if step == "history":
                segue("publish", tmp_path / "export.csv", "--kafka", kafka, "--wait", settings=settings)
            else:
                before = (status := up.status()).applied + status.duplicates
                produce(kafka, settings["input.topics"], ((None, record) for record in json_records(live)))
                up.settle(before + len(live))
        assert up.status().applied == len(events)
        if first == "history":
            history.check_equals_backtest(up)
            return
        # The stopgap model of the live events has used up some versions and ids, but the segments are the backtest's.
        history.check_features(up)
        replayed = pd.read_csv(history.backtest / "segments.csv", dtype=str).set_index("customer_id").sort_index()
        table = pd.crosstab(up.export().segment_id, replayed.segment_id)
        assert (table > 0).sum().sum() == len(table) == len(table.columns)


def test_history_after_a_live_event_gives_a_model_at_once(shop):
    now = pd.Timestamp.now(tz="UTC").floor("s")
    with Process() as up:
        live = {"customer_id": "walk-in", "time": {"seconds": int(now.timestamp())}, "amount": 5}
        up.service("Ingestion").Ingest(events=[live], wait=True)
        assert up.get("walk-in")["standing"] == "no_model_yet"
        up.publish(shop.path)
        exported = up.export()
        assert exported.segment_id.notna().all()
        assert_matches(exported.drop("walk-in"), recount(shop.events, pd.Timestamp(exported.as_of.iloc[0])))


@pytest.mark.parametrize("algorithm", ["auto", "birch"])
def test_cutting_a_file_short_leaves_earlier_assignments_unchanged(history, tmp_path, algorithm):
    settings = {"model.algorithm": algorithm}
    cut = history.events.iloc[: int(0.6 * len(history.events))]
    later_refunds = history.events.iloc[len(cut) :].query("kind == 'refund'")
    assert later_refunds.customer_id.isin(cut.customer_id).any()
    cut.to_csv(tmp_path / "cut.csv", index=False)
    for name, path in [("short", tmp_path / "cut.csv"), ("whole", history.path)]:
        segue("backtest", path, "--out", tmp_path / name, settings=settings)
    short, whole = ((tmp_path / name / "assignments.csv").read_text() for name in ("short", "whole"))
    assert len(whole) > len(short) > 10_000
    assert whole.startswith(short)


@pytest.mark.parametrize(
    "settings",
    [
        {"model.algorithm": "birch", "gate.policy": "always"},
        {"model.algorithm": "minibatch-kmeans", "gate.policy": "incremental"},
    ],
)
def test_the_papers_methods_run_live_as_in_a_backtest(shop, tmp_path, settings):
    segue("backtest", shop.path, "--out", tmp_path, *set_flags(settings))
    with Process(settings=settings) as up:
        up.publish(shop.path)
        type(shop)(shop.path, shop.events, tmp_path).check_equals_backtest(up)


def test_a_backtest_compares_the_policies(shop, tmp_path):
    segue("backtest", shop.path, "--out", tmp_path, "--compare", settings={"model.algorithm": "minibatch-kmeans"})
    policies = pd.read_csv(tmp_path / "policies.csv").set_index("policy")
    assert policies.replacements["static"] == 0 < policies.replacements["periodic"] < policies.replacements["always"]
    assert policies.replacements["reward"] < policies.replacements["always"]
    assert policies.silhouette.between(0.1, 1).all()
