"""The gRPC API from an unmodified Python client, and the commands built on it."""

import json
import subprocess
import urllib.parse
import urllib.request

import grpc
import pandas as pd
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from tools.api import messages
from tools.services import Process, free_port, segue, wait_for
from tools.topics import new_deployment, produce, read_topic

scoring = messages("scoring")


@pytest.fixture(scope="module")
def loaded(shop):
    with Process() as up:
        up.publish(shop.path)
        yield up


def code_of(call):
    with pytest.raises(grpc.RpcError) as error:
        call()
    return error.value.code()


def test_unknown_customer_and_no_model_yet_are_explicit():
    with Process() as up:
        sale = {"customer_id": "007", "time": {"seconds": 1_600_000_000}, "amount": 12.5}
        result = up.service("Ingestion").Ingest(
            events=[sale, sale | {"amount": float("nan")}, {"amount": 1}], wait=True
        )
        assert result.accepted == 1
        assert [rejection.index for rejection in result.rejections] == [1, 2]
        kept = up.service("Operations").ListRejects().rejects
        assert [reject.reason for reject in kept] == [rejection.reason for rejection in result.rejections]
        known, unknown = up.service("Scoring").BatchGetSegments(customer_ids=["007", "7"]).results
        assert (known.standing, known.segment_id, known.rfm_label) == (scoring.STANDING_NO_MODEL_YET, 0, "New")
        assert (unknown.customer_id, unknown.standing) == ("7", scoring.STANDING_UNKNOWN_CUSTOMER)
        assert up.get("007")["features"]["monetary"] == 12.5
        assert up.run("get", "7", check=False).returncode == 1
        up.run("models", "refit")
        assert up.get("007")["segment_id"] == 1


def test_single_batch_and_export_agree(loaded):
    exported = loaded.export()
    service = loaded.service("Scoring")
    ids = [*exported.index, "ünknown" * 30]
    batch = service.BatchGetSegments(customer_ids=ids)
    assert [result.customer_id for result in batch.results] == ids
    assert [result.segment_id for result in batch.results] == [*exported.segment_id, 0]
    assert [result.segment_name for result in batch.results] == [*exported.segment_name, ""]
    for customer, row in exported.sample(50, random_state=0).iterrows():
        answer = service.GetSegment(customer_id=customer, include_features=True)
        assert (answer.segment_id, answer.rfm_label, answer.model_version) == (
            row.segment_id,
            row.rfm_label,
            batch.model_version,
        )
        assert answer.as_of == batch.as_of
        assert dict(answer.features) == pytest.approx(row[list(answer.features)].to_dict(), abs=1e-6)


def test_asking_for_features_changes_nothing_else(loaded):
    service = loaded.service("Scoring")
    for customer in [*loaded.export().index[:100], "ünknown" * 30]:
        plain, full = (service.GetSegment(customer_id=customer, include_features=wanted) for wanted in (False, True))
        assert plain.customer_id == customer
        assert 0 <= plain.staleness_ms < 600_000
        full.ClearField("features")
        full.staleness_ms = plain.staleness_ms
        assert plain == full


def test_requests_past_the_limits_are_refused(loaded):
    service = loaded.service("Scoring")
    assert not service.BatchGetSegments().results
    assert code_of(lambda: service.GetSegment()) == grpc.StatusCode.INVALID_ARGUMENT
    assert code_of(lambda: service.BatchGetSegments(customer_ids=["a"] * 10_001)) == grpc.StatusCode.INVALID_ARGUMENT
    assert code_of(lambda: loaded.service("Ingestion").Ingest(packs=[b"\xff" * 9])) == grpc.StatusCode.INVALID_ARGUMENT
    assert code_of(lambda: next(loaded.service("Segments").Watch(position=10**9))) == grpc.StatusCode.OUT_OF_RANGE


def test_health_and_reflection(loaded):
    check = health_pb2_grpc.HealthStub(loaded.channel).Check
    assert (
        check(health_pb2.HealthCheckRequest(service="segue.v1.Scoring")).status
        == health_pb2.HealthCheckResponse.SERVING
    )
    assert "segue.v1.Scoring" in ProtoReflectionDescriptorDatabase(loaded.channel).get_services()


def test_members_page_through_exactly_the_segment(loaded):
    service, exported = loaded.service("Segments"), loaded.export()
    listed = service.ListSegments().segments
    assert {entry.segment.id: entry.customers for entry in listed} == exported.segment_id.value_counts().to_dict()
    segment, members, token = listed[0].segment.id, [], ""
    while True:
        page = service.ListMembers(segment_id=segment, page_size=37, page_token=token)
        assert len(page.customer_ids) <= 37
        members += page.customer_ids
        if not (token := page.next_page_token):
            break
    assert (
        sorted(members)
        == list(exported.index[exported.segment_id == segment])
        == list(loaded.export("--segment", segment).index)
    )
    assert code_of(lambda: service.ListMembers(segment_id=999)) == grpc.StatusCode.NOT_FOUND


def test_operators_commands_are_durable_and_audited(shop):
    with Process() as up:
        up.publish(shop.path)
        before = up.export()
        segment = before.segment_id.iloc[0]
        up.run("models", "rename", segment, "=VIPs, really")
        up.run("models", "pin")
        assert "pinned" in up.run("models", "refit", check=False).stderr
        up.kill()
        assert up.start().export().segment_name.iloc[0] == "'=VIPs, really"
        assert up.run("models", "refit", check=False).returncode == 1
        up.run("models", "unpin")
        up.run("models", "refit")
        operations = up.service("Operations")
        comparison = operations.CompareModels(from_version=int(before.model_version.iloc[0]))
        assert comparison.moved_share == pytest.approx((up.export().segment_id != before.segment_id).mean())
        up.run("models", "rollback")
        pd.testing.assert_series_equal(up.export().segment_id, before.segment_id)
        for _ in range(2):
            operations.Control(command={"id": "once", "pin": {}})
        assert [entry.applied for entry in operations.GetHistory().audit] == [
            True,
            True,
            False,
            False,
            True,
            True,
            True,
            True,
        ]
        assert len(up.run("models", "audit").stdout.splitlines()) == 9


def test_manual_approval_holds_a_candidate_back(shop):
    with Process(settings={"gate.policy": "always", "gate.manual_approval": "true"}) as up:
        up.publish(shop.path)
        version = up.status().model_version
        assert up.service("Operations").GetHistory().verdicts[-1].awaiting_approval
        up.run("models", "approve")
        assert up.status().model_version == version + 1


def test_a_crm_starts_from_an_export_and_stays_in_step(shop, kafka, tmp_path):
    settings = new_deployment(kafka) | {"changes.current_segments": "true", "changes.settle": "1s"}
    cut = int(0.7 * len(shop.events))
    shop.events.iloc[:cut].to_csv(tmp_path / "early.csv", index=False)
    shop.events.iloc[cut:].to_csv(tmp_path / "later.csv", index=False)
    with Process("up", kafka, settings) as up:
        up.publish(tmp_path / "early.csv")
        assert read_topic(kafka, f"{settings['topic_prefix']}.changes") == []
        crm = up.export("--position-file", tmp_path / "position").segment_id.to_dict()
        up.publish(tmp_path / "later.csv")
        erased = next(iter(crm))
        produce(
            kafka,
            settings["input.topics"],
            [(None, json.dumps({"customer_id": erased, "kind": "erase", "time": shop.events.time.max()}))],
        )
        up.settle(len(shop.events) + 1)
        served = up.export().segment_id.to_dict()
        assert erased not in served
        assert served != crm
        for response in up.service("Segments").Watch(position=int((tmp_path / "position").read_text()), timeout=60):
            crm |= {change.customer_id: change.to_segment_id for change in response.changes}
            if {customer: segment for customer, segment in crm.items() if segment} == served:
                break
        current = dict(read_topic(kafka, f"{settings['topic_prefix']}.segments"))
        assert {key.decode(): json.loads(value)["segment_id"] for key, value in current.items() if value} == served


def test_watchers_that_never_read_harm_no_one(shop):
    with Process(settings={"server.max_calls": 8, "gate.policy": "always"}) as up:
        up.publish(shop.path)
        service = up.service("Segments")
        stuck = [service.Watch(timeout=900) for _ in range(4)]
        assert all(next(stream).position == 0 for stream in stuck)
        assert code_of(lambda: next(service.Watch())) == grpc.StatusCode.RESOURCE_EXHAUSTED
        time = {"seconds": int(pd.Timestamp(shop.events.time.max()).timestamp())}
        # Far more changes than a connection's buffers hold.
        for start in range(0, 100_000, 20_000):
            events = [{"customer_id": f"{i:0>100}", "time": time, "amount": 1} for i in range(start, start + 20_000)]
            up.service("Ingestion").Ingest(events=events, wait=True)
        assert up.service("Scoring").GetSegment(customer_id=f"{99_999:0>100}").segment_id
        received = 0
        while received < 100_000:
            received += len(next(stuck[0]).changes)
        assert received == 100_000


def test_prometheus_scrapes_each_service(shop, kafka, three_services, tmp_path):
    settings = new_deployment(kafka)
    services = three_services(settings)
    services[-1].publish(shop.path)
    targets = [service.http for service in services]
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "segue", "static_configs": [{"targets": targets}]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        try:
            with urllib.request.urlopen(
                f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
            ) as response:
                return [float(series["value"][1]) for series in json.load(response)["data"]["result"]]
        except OSError:
            return []

    options = [
        f"--config.file={tmp_path / 'prometheus.yml'}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
        f"--web.listen-address={address}",
    ]
    with subprocess.Popen(["prometheus", *options], stderr=subprocess.DEVNULL) as prometheus:
        try:
            wait_for(lambda: query("sum(segue_ready)") == [3], "three scrapes")
            assert query('segue_events_total{result="applied"}') == [len(shop.events)]
            assert query('segue_stage_records_total{stage=~"route|manage"} > bool 0') == [1, 1]
        finally:
            prometheus.terminate()


def test_segment_says_when_it_leaves_out_wild_dates(tmp_path):
    rows = [f"c{day % 9},{date:%F},5" for day, date in enumerate(pd.date_range("2011-01-01", periods=90))]
    (tmp_path / "sales.csv").write_text(
        "\n".join(["customer_id,time,amount", *rows, "c1,2012-02-01,5", "c2,2099-01-01,5"])
    )
    result = segue("segment", tmp_path / "sales.csv", "--out", tmp_path)
    assert "9 customers as of 2011-03-31" in result.stdout
    assert "dated up to 2012-02-01" in result.stdout
    assert "future_time: 2099-01-01" in result.stderr


def test_mistakes_get_a_message_that_says_what_to_do(loaded):
    def error(*arguments):
        result = segue(*arguments, check=False, timeout=60)
        assert result.returncode == 1
        return result.stderr

    assert "did you mean window?" in error("up", "--set", "windw=7d")
    assert "--kafka" in error("consumer")
    assert "in use" in error("up", "--data", loaded.data, "--http", "127.0.0.1:0")
    assert "in use" in error("up", "--http", loaded.http)
    assert "segue up" in error("status", "--to", f"127.0.0.1:{free_port()}")
