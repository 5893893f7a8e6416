"""Tokens, TLS, and what may listen where."""

import base64
import ssl
import subprocess
import urllib.error
import urllib.request

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from tools.api import Service
from tools.services import Process, segue, wait_for

TOKENS = {role: f"{role}-0123456789abcdef" for role in ("read", "decide", "ingest", "admin")}
SETTINGS = {f"auth.{role}_tokens": f"{role}-bot:{token}" for role, token in TOKENS.items()}


def http_status(url, headers=None, context=None):
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, headers=headers or {}), context=context, timeout=10
        ) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return None


def served_methods(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    pool = DescriptorPool(database)
    services = [pool.FindServiceByName(name) for name in database.get_services() if name.startswith("segue.")]
    return [f"/{service.full_name}/{method.name}" for service in services for method in service.methods]


def first_code(channel, method, token):
    """Calls with an empty request, which gets as far as the guard."""
    call = channel.unary_stream(method)(
        b"", timeout=20, metadata=[("authorization", f"Bearer {token}")] if token else []
    )
    try:
        next(call)
        return grpc.StatusCode.OK
    except grpc.RpcError as error:
        return error.code()
    finally:
        call.cancel()


def test_every_rpc_needs_a_token_with_its_role():
    with Process(settings=SETTINGS) as up:
        methods = served_methods(up.channel)
        roles = {}
        for method in methods:
            for token in (None, "wrong-0123456789abcdef", TOKENS["admin"][:-1]):
                assert first_code(up.channel, method, token) == grpc.StatusCode.UNAUTHENTICATED, method
            denied = grpc.StatusCode.PERMISSION_DENIED
            allowed = [role for role, token in TOKENS.items() if first_code(up.channel, method, token) != denied]
            assert allowed[-1] == "admin" and len(allowed) <= 2, method
            roles[method.rsplit("/", 1)[1]] = allowed[0]
        assert {name for name, role in roles.items() if role == "ingest"} == {"Ingest"}
        assert {name for name, role in roles.items() if role == "admin"} == {"Control", "ListRejects"}
        assert roles["Decide"] == roles["Reward"] == "decide"
        assert roles["GetSegment"] == roles["Watch"] == "read"


def test_pages_need_a_token_and_secrets_stay_out_of_logs_and_metrics():
    settings = SETTINGS | {"privacy.key": "private-0123456789abcdef", "server.log_level": "debug"}
    with Process(settings=settings) as up:
        site = f"http://{up.http}"
        basic = "Basic " + base64.b64encode(f"anyone:{TOKENS['read']}".encode()).decode()
        assert http_status(f"{site}/healthz") == 200
        for path in ("/metrics", "/"):
            assert http_status(site + path) == 401
            assert http_status(site + path, {"Authorization": f"Bearer {TOKENS['ingest']}"}) == 403
            assert http_status(site + path, {"Authorization": basic}) == 200
        assert "SEGUE_TOKEN" in up.run("status", check=False).stderr
        up.run("models", "pin", check=False, env={"SEGUE_TOKEN": TOKENS["admin"], "USER": "someone-else"})
        assert Service(up.channel, "Operations", TOKENS["read"]).GetHistory().audit[0].command.operator == "admin-bot"
        with urllib.request.urlopen(
            urllib.request.Request(f"{site}/metrics", headers={"Authorization": basic})
        ) as response:
            shown = response.read().decode() + up.log() + segue("settings", settings=settings).stdout
        assert "0123456789abcdef" not in shown


def test_without_tokens_pages_are_served_only_under_a_loopback_name():
    with Process() as up:
        assert http_status(f"http://{up.http}/metrics", {"Host": "localhost:1"}) == 200
        assert http_status(f"http://{up.http}/metrics", {"Host": "rebound.example"}) == 403


@pytest.mark.parametrize("flag", ["--grpc", "--http"])
def test_a_listener_beyond_loopback_is_refused_without_authentication(flag, tmp_path):
    addresses = {"--grpc": "127.0.0.1:0", "--http": "127.0.0.1:0"} | {flag: "0.0.0.0:0"}
    result = segue(
        "up", "--data", tmp_path, *(word for pair in addresses.items() for word in pair), check=False, timeout=30
    )
    assert result.returncode == 1
    assert "auth.allow_unauthenticated" in result.stderr


def certificate(folder, name):
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", folder / f"{name}.key"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *subject, "-out", folder / f"{name}.pem"], check=True, capture_output=True
    )
    return folder / f"{name}.pem", folder / f"{name}.key"


@pytest.mark.parametrize("mutual", [False, True])
def test_tls(tmp_path, mutual):
    (server, server_key), client, stranger = (certificate(tmp_path, name) for name in ("server", "client", "stranger"))
    settings = {"tls.certificate_file": server, "tls.key_file": server_key} | (
        {"tls.client_ca_file": client[0]} if mutual else {}
    )

    def reaches(identity):
        context = ssl.create_default_context(cafile=server)
        flags = ["--ca-file", server]
        if identity:
            context.load_cert_chain(*identity)
            flags += ["--certificate-file", identity[0], "--key-file", identity[1]]
        return http_status(f"https://{up.http}/readyz", context=context) == 200, not up.run(
            "status", *flags, check=False
        ).returncode

    up = Process(settings=settings).start(wait=False)
    try:
        wait_for(lambda: all(reaches(client)), "a connection over TLS")
        assert reaches(stranger if mutual else None) == (not mutual, not mutual)
        assert http_status(f"http://{up.http}/readyz") is None
    finally:
        up.stop()
