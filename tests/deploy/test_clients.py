"""The examples under docs/examples, grpcurl and buf, against a real broker and `segue up`."""

import json
import os
import shutil
import sys

import pytest
from tools.api import Service
from tools.paths import ROOT
from tools.programs import run
from tools.services import Process, segue, wait_for
from tools.topics import new_deployment

EXAMPLES = ROOT / "docs" / "examples"
TOKEN = "a-token-for-the-examples"
ENVIRONMENT = os.environ | {"SEGUE_TOKEN": TOKEN}


@pytest.fixture(scope="module")
def server(kafka, tmp_path_factory):
    orders = tmp_path_factory.mktemp("clients") / "orders.csv"
    orders.write_text(segue("generate", "--customers", 300, "--days", 100).stdout)
    with Process(kafka=kafka, settings=new_deployment(kafka) | {"auth.admin_tokens": TOKEN}) as process:
        process.run("publish", orders, "--wait", env=ENVIRONMENT)
        yield process


def check_examples(server, kafka, customer, produce, client, environment=ENVIRONMENT):
    scoring = Service(server.channel, "Scoring", TOKEN)
    assert "segment: STANDING_UNKNOWN_CUSTOMER\n" in run(*client, server.grpc, "nobody", env=environment)
    run(*produce, kafka, server.settings["input.topics"], customer, 42.5)
    wait_for(lambda: scoring.GetSegment(customer_id=customer).segment_id, "the purchase to arrive")
    server.run("models", "pin", env=ENVIRONMENT)
    printed = run(*client, server.grpc, customer, env=environment)
    answer = scoring.GetSegment(customer_id=customer, include_features=True)
    decision = Service(server.channel, "Actions", TOKEN).Decide(customer_id=customer)
    assert answer.features["monetary"] == 42.5
    assert decision.reason == decision.REASON_REPEATED
    assert printed == f"segment: {answer.segment_name}\naction: {decision.action}\n"


def test_python_examples(server, kafka, tmp_path):
    protos = ROOT.glob("proto/segue/v1/*.proto")
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    run(sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}", *outputs, *protos)
    produce, client = ([sys.executable, EXAMPLES / "python" / name] for name in ("produce.py", "client.py"))
    check_examples(server, kafka, "alice", produce, client, ENVIRONMENT | {"PYTHONPATH": str(tmp_path)})


@pytest.mark.timeout(900)
def test_java_examples(server, kafka, tmp_path):
    project = shutil.copytree(EXAMPLES / "java", tmp_path / "java", ignore=shutil.ignore_patterns("target"))
    quick = "-XX:TieredStopAtLevel=1"
    build = ["mvn", "--batch-mode", "--quiet", "compile", f"-Dsegue.protos={ROOT / 'proto'}"]
    run(*build, cwd=project, env=os.environ | {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} {quick}"})
    java = ["java", quick, "-cp", f"{project}/target/classes:{project}/target/dependency/*"]
    check_examples(server, kafka, "bob", [*java, "Produce"], [*java, "Client"])


def test_grpcurl_needs_no_proto_files(server):
    grpcurl = ["grpcurl", "-plaintext", "-H", f"authorization: Bearer {TOKEN}"]
    services = run(*grpcurl, server.grpc, "list").split()
    assert {"grpc.health.v1.Health", "segue.v1.Scoring", "segue.v1.Actions"} <= set(services)
    for service in services:
        if service.startswith("segue."):
            assert " rpc " in run(*grpcurl, server.grpc, "describe", service)
    answer = json.loads(run(*grpcurl, "-d", '{"customer_id": "c17"}', server.grpc, "segue.v1.Scoring/GetSegment"))
    expected = Service(server.channel, "Scoring", TOKEN).GetSegment(customer_id="c17")
    # Whether the names are in camel case depends on the server's protobuf release.
    assert answer["standing"] == "STANDING_SEGMENTED" and expected.segment_name in answer.values(), answer


def test_protos_pass_buf_lint():
    assert run("buf", "lint", cwd=ROOT / "proto") == ""
