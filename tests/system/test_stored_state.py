"""What is stored: it opens in later releases, can be rebuilt, and forgets erased customers."""

import contextlib
import gzip
import json
from pathlib import Path

import pandas as pd
import pytest
from tools.services import Process, read_segments, segue, wait_for
from tools.topics import new_deployment

FIXTURES = Path(__file__).with_name("stored")


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("format-*")), ids=lambda path: path.name)
def test_state_from_every_format_opens_whole_and_carries_on(fixture, tmp_path):
    for packed in (fixture / "data").iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    expected = json.loads((fixture / "expected.json").read_text())
    with Process(data=tmp_path, settings=expected["settings"]) as up:
        stored = read_segments(fixture / "segments.csv")
        pd.testing.assert_frame_equal(up.export()[stored.columns], stored)
        history = up.service("Operations").GetHistory()
        assert [len(history.models), len(history.verdicts), len(history.audit)] == expected["history"]
        assert json.loads(up.run("decide", expected["customer"]).stdout)["decision_id"] == expected["decision_id"]

        up.publish(fixture / "events.csv.gz")
        pd.testing.assert_frame_equal(up.export()[stored.columns], stored)
        up.publish(fixture / "later.csv.gz")
        assert len(up.service("Operations").GetHistory().verdicts) > len(history.verdicts)


def files_holding(folder, text):
    found = []
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            found += [path.name] if text.encode() in path.read_bytes() else []
    return found


def test_an_erased_customer_leaves_the_disk_and_stays_gone(tmp_path):
    person = "erase-me@example.com"
    (tmp_path / "sales.csv").write_text(f"customer_id,time,amount\n{person},2024-01-05,10\nother,2024-01-06,20\n")
    (tmp_path / "erase.csv").write_text(f"customer_id,time,kind\n{person},2024-02-01,erase\n")
    settings = {"privacy.purge_after": 0, "retention.checkpoints": 0, "changes.enabled": "false"}
    with Process(settings=settings) as up:
        up.publish(tmp_path / "sales.csv")
        assert files_holding(up.data, person)
        up.publish(tmp_path / "erase.csv")
        wait_for(lambda: not files_holding(up.data, person), "the id to leave the disk")
        up.kill()
        up.start().publish(tmp_path / "sales.csv")
        assert list(up.export().index) == ["other"]
        assert up.get(person)["standing"] == "unknown_customer"
        assert up.status().blocked == 1


def test_pseudonyms_answer_to_either_id_and_export_only_their_own(tmp_path):
    (tmp_path / "sales.csv").write_text("customer_id,time,amount\nperson@example.com,2024-01-05,10\n")
    with Process(settings={"privacy.pseudonyms": "true", "privacy.key": "0123456789abcdef"}) as up:
        up.publish(tmp_path / "sales.csv")
        (pseudonym,) = up.export().index
        assert len(pseudonym) == 32
        assert up.get("person@example.com")["features"] == up.get(pseudonym)["features"] != {}
        assert up.service("Scoring").BatchGetSegments(customer_ids=["person@example.com"]).results[0].rfm_label


def test_bad_data_is_left_behind_under_a_new_prefix(tmp_path):
    (tmp_path / "cents.csv").write_text("customer_id,time,amount\na,2024-01-05,1250\n")
    (tmp_path / "dollars.csv").write_text("customer_id,time,amount\na,2024-01-05,12.50\n")
    with Process(data=tmp_path / "data") as up:
        up.publish(tmp_path / "cents.csv")
    refused = segue(
        "up", "--data", tmp_path / "data", "--http", "127.0.0.1:0", "--set", "window=7d", check=False, timeout=30
    )
    assert "new topic_prefix" in refused.stderr
    with Process(data=tmp_path / "data", settings={"topic_prefix": "second", "window": "7d"}) as up:
        up.publish(tmp_path / "dollars.csv")
        assert up.get("a")["features"]["monetary"] == 12.5


def test_a_second_currency_is_refused_by_name(tmp_path):
    for currency, amount in [("EUR", 10), ("JPY", 1000)]:
        (tmp_path / f"{currency}.csv").write_text(
            f"customer_id,time,amount,currency\na,2024-01-05,{amount},{currency}\n"
        )
    with Process() as up:
        up.publish(tmp_path / "EUR.csv")
        assert "input.rates.JPY" in up.run("publish", tmp_path / "JPY.csv", check=False).stderr
        up.run("publish", tmp_path / "JPY.csv", "--wait", settings={"input.currency": "EUR", "input.rates.JPY": 0.006})
        assert up.get("a")["features"]["monetary"] == 16


@pytest.mark.parametrize("on_kafka", [False, True])
def test_publish_reads_bare_times_in_the_deployments_zone(kafka, tmp_path, on_kafka):
    (tmp_path / "sales.csv").write_text("customer_id,time,amount\na,2024-03-01 20:00:00,5\n")
    settings = new_deployment(kafka)
    with Process("up", kafka if on_kafka else None, settings | {"time_zone": "Asia/Tokyo"}) as up:
        route = ["--kafka", kafka] if on_kafka else ["--to", up.grpc]
        segue("publish", tmp_path / "sales.csv", "--wait", *route, settings=settings)
        assert up.get("a")["as_of"] == "2024-03-01T11:00:00Z"


def test_a_backup_taken_while_serving_restores(shop, tmp_path):
    with Process() as up:
        up.publish(shop.path)
        segue("backup", tmp_path / "copy", "--data", up.data)
    with Process(data=tmp_path / "copy") as restored:
        shop.check_equals_backtest(restored)
