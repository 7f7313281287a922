"""`adb export --endpoint`, against a scripted server and a real collector, both on loopback."""

import base64
import contextlib
import datetime
import gzip
import http.server
import ipaddress
import json
import os
import shutil
import socket
import ssl
import threading
import time
from dataclasses import dataclass

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from driver import PROGRAMS, adb, record
from exports import export, spans_in
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from processes import running, until

pytestmark = pytest.mark.any_backend

PROTOBUF = {"Content-Type": "application/x-protobuf"}
OK, HANG_UP, STALL = (200, PROTOBUF, b""), "hang up", "stall"


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    time: float

    def spans(self):
        body = gzip.decompress(self.body) if self.headers.get("content-encoding") == "gzip" else self.body
        request = otlp.ExportTraceServiceRequest.FromString(body)
        return spans_in([MessageToDict(request, use_integers_for_enums=True)])


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body, time.monotonic()))
        answer = self.server.answers.pop(0) if self.server.answers else OK
        if answer in (HANG_UP, STALL):
            self.close_connection = True
            self.rfile.read(answer == STALL)
            return
        status, headers, body = answer
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(*answers, tls=None):
    """A server that gives these answers in turn, and then accepts everything."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answers, server.received = list(answers), []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def busy(status, seconds=0):
    return status, {"Retry-After": str(seconds)}, b""


def partial(rejected, message):
    answer = otlp.ExportTraceServiceResponse(partial_success={"rejected_spans": rejected, "error_message": message})
    return 200, PROTOBUF, answer.SerializeToString()


def send(recording, url, *flags, **variables):
    return adb("export", recording.trace, "--format", "otlp", "--endpoint", url, *flags, env=variables)


def essence(spans):
    """What spans say, whether they came as Protobuf, whose ids read as Base64, or as OTLP's JSON."""

    def of(span):
        identity = span["spanId"] if len(span["spanId"]) == 16 else base64.b64decode(span["spanId"]).hex()
        fields = ("name", "kind", "startTimeUnixNano", "endTimeUnixNano", "attributes")
        return identity, ([span[field] for field in fields], span["status"].get("code", 0), len(span.get("events", [])))

    return dict(map(of, spans))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("spans"), PROGRAMS / "exported.py")


@pytest.fixture(scope="module")
def written(recording):
    return spans_in(export(recording.trace, "otlp", "--content"))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Many small spans, and then a few that each have a long prompt."""
    program = """
        from langchain_core.language_models import FakeListChatModel

        model = FakeListChatModel(responses=["yes"])
        for _ in range(520):
            model.invoke("small")
        for _ in range(6):
            model.invoke([f"{turn} " + "word " * 20_000 for turn in range(4)])
    """
    return record(tmp_path_factory.mktemp("large"), program, "--no-lines")


def test_the_server_gets_what_the_file_holds(recording, written):
    variables = {"OTEL_EXPORTER_OTLP_HEADERS": "x-team=a%20b, x-key=old"}
    with serving() as server:
        result = send(recording, server.url, "--content", "--header", "X-Key=k=1", **variables)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr == f"adb: {server.url}/v1/traces took {len(written)} spans\n"
    (request,) = server.received
    assert request.path == "/v1/traces"
    assert {"content-type": "application/x-protobuf", "x-team": "a b", "x-key": "k=1"}.items() < request.headers.items()
    assert essence(request.spans()) == essence(written)


def test_a_path_is_kept_and_the_variable_for_traces_wins(recording):
    variables = {"OTEL_EXPORTER_OTLP_HEADERS": "x-all=1", "OTEL_EXPORTER_OTLP_TRACES_HEADERS": "x-traces=1"}
    with serving() as server:
        result = send(recording, server.url + "/own/path?key=hidden", **variables)
    (request,) = server.received
    assert (request.path, request.headers.keys() & {"x-all", "x-traces"}) == ("/own/path?key=hidden", {"x-traces"})
    assert "hidden" not in result.stderr


def test_nothing_is_sent_without_the_flag(recording):
    with serving() as server:
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": server.url}
        assert export(recording.trace, "otlp", env=variables)
    assert server.received == []


def test_batches_are_bounded_and_a_long_prompt_keeps_its_latest_messages(large):
    with serving() as server:
        assert send(large, server.url, "--content").returncode == 0
    batches = [request.spans() for request in server.received]
    assert (len(batches), len(batches[0]), sum(map(len, batches))) == (3, 512, 526)
    assert max(len(request.body) for request in server.received) < 1_100_000
    last = batches[-1][-1]
    assert [message["parts"][0]["content"][0] for message in json.loads(last["gen_ai.input.messages"])] == ["2", "3"]
    assert last["adb.doubts"] == ["cut /gen_ai.input.messages"]


def test_a_busy_server_gets_the_same_batch_again_when_it_asked_for_it(recording):
    with serving(busy(429, seconds=1), busy(502), busy(503), busy(504)) as server:
        result = send(recording, server.url)
    assert result.returncode == 0
    assert (len(server.received), len({request.body for request in server.received})) == (5, 1)
    assert server.received[1].time - server.received[0].time >= 1
    assert "429 Too Many Requests; retry 1 of 5 in 1.0 s" in result.stderr


@pytest.mark.parametrize("answer", [HANG_UP, STALL, (503, {}, b"")], ids=["hang-up", "stall", "503"])
def test_without_a_time_to_come_back_it_backs_off(recording, answer):
    with serving(answer) as server:
        result = send(recording, server.url, OTEL_EXPORTER_OTLP_TIMEOUT="1000" if answer == STALL else "")
    assert result.returncode == 0, result.stderr
    assert server.received[1].time - server.received[0].time >= 0.5


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((400, PROTOBUF, b"\x12\x08bad\x1b[2Jx"), r"400 Bad Request (bad\x1b[2Jx)"),
        ((401, {}, b"no key"), "(no key); give its key with --header"),
        ((404, {}, b""), "usually ends in /v1/traces"),
        ((413, {}, b""), "leave out --content"),
        (busy(500), "500 Internal Server Error"),
        (busy(503, seconds=3600), "asks for a wait of 3600 s"),
        ((307, {"Location": "/elsewhere"}, b""), "follows no redirect"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "not an OTLP server's"),
    ],
)
def test_other_answers_are_not_retried(recording, answer, message):
    with serving(answer) as server:
        result = send(recording, server.url)
    assert (result.returncode, len(server.received)) == (2, 1)
    assert message in result.stderr


def test_it_gives_up_and_says_how_far_it_got(large):
    with serving(OK, *[busy(503)] * 3) as server:
        result = send(large, server.url, "--retries", "2")
    assert (result.returncode, len(server.received)) == (2, 4)
    assert "raise --retries" in result.stderr
    assert "It took 512 of the spans" in result.stderr


def test_a_closed_port_is_tried_again(recording):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = send(recording, f"http://127.0.0.1:{closed.getsockname()[1]}", "--retries", "1")
    assert result.returncode == 2
    assert "retry 1 of 1" in result.stderr
    assert "check that an OTLP/HTTP server listens there" in result.stderr


IN_JSON = json.dumps({"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}}).encode()


@pytest.mark.parametrize("answer", [partial(2, "too old"), (200, {"Content-Type": "application/json"}, IN_JSON)])
def test_a_partial_success_is_reported_and_never_retried(large, answer):
    with serving(answer) as server:
        result = send(large, server.url)
    assert (result.returncode, [len(request.spans()) for request in server.received]) == (1, [512, 14])
    assert "the server says: too old" in result.stderr
    assert "took 524 spans and rejected 2" in result.stderr


def test_a_warning_is_told_once_and_is_no_failure(large):
    with serving(*[partial(0, "use a newer key")] * 2) as server:
        result = send(large, server.url)
    assert (result.returncode, result.stderr.count("use a newer key")) == (0, 1)


def test_bad_settings_are_refused_before_anything_is_sent(recording):
    with serving() as server:
        for url, flags, variables, message in [
            (server.url.removeprefix("http://"), [], {}, "needs an http or https URL"),
            (server.url.replace("http", "grpc"), [], {}, "needs an http or https URL"),
            (server.url, ["--header", "Authorization: hidden"], {}, "write NAME=VALUE"),
            (server.url, ["-o", "out"], {}, "cannot be used with"),
            (server.url, [], {"OTEL_EXPORTER_OTLP_HEADERS": "a=hidden%0Ab"}, "OTEL_EXPORTER_OTLP_HEADERS has"),
            (server.url, [], {"OTEL_EXPORTER_OTLP_TIMEOUT": "5s"}, "number of milliseconds"),
        ]:
            result = send(recording, url, *flags, **variables)
            assert (result.returncode, message in result.stderr, "hidden" in result.stderr) == (2, True, False), message
        assert "--format otlp" in adb("export", recording.trace, "--format", "events", "--endpoint", server.url).stderr
    assert server.received == []


def self_signed(folder):
    """A certificate for loopback in `certificate.pem`, and a server's context with it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    return context


def test_https_is_verified(recording, tmp_path):
    with serving(tls=self_signed(tmp_path)) as server:
        refused = send(recording, server.url)
        assert (refused.returncode, server.received, "retry" in refused.stderr) == (2, [], False)
        assert "OTEL_EXPORTER_OTLP_CERTIFICATE" in refused.stderr
        for variable in ("OTEL_EXPORTER_OTLP_CERTIFICATE", "SSL_CERT_FILE"):
            result = send(recording, server.url, **{variable: str(tmp_path / "certificate.pem")})
            assert result.returncode == 0, result.stderr
    assert len(server.received) == 2


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_real_collector_takes_the_spans_and_passes_them_on(recording, written, tmp_path):
    collector = os.environ.get("ADB_TEST_COLLECTOR") or shutil.which("rotel-agent")
    if not collector:
        pytest.skip("needs the Rotel collector: set ADB_TEST_COLLECTOR to its rotel-agent, as .ci/run does")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def forwarded():
        spans = [span for request in server.received for span in request.spans()]
        return spans if len(spans) >= len(written) else None

    port = free_port()
    with serving() as server:
        receiving = ["--otlp-http-endpoint", f"127.0.0.1:{port}", "--otlp-grpc-endpoint", "127.0.0.1:0"]
        sending = {"endpoint": server.url, "protocol": "http"}
        sending = [f"--otlp-exporter-{name}={value}" for name, value in sending.items()]
        with running(collector, "start", *receiving, *sending, cwd=tmp_path):
            until(is_listening)
            result = send(recording, f"http://127.0.0.1:{port}", "--content")
            assert result.returncode == 0, result.stderr
            assert essence(until(forwarded)) == essence(written)
