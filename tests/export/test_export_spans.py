"""`adb export --format otlp`: what the spans say."""

import json
import os
import subprocess

import pytest
from driver import ADB, adb
from exports import attributes, export, only, spans_in

pytestmark = pytest.mark.any_backend


def test_spans_follow_the_genai_conventions(spans, report):
    run, agent, first, tools, tool, _, second, again = spans[:8]
    names = ["invoke_agent shop", "agent", "chat gpt-test", "tools", "execute_tool price"]
    assert [span["name"] for span in spans[:5]] == names
    parents = [span["parentSpanId"] for span in spans[:5]]
    assert parents == ["", run["spanId"], agent["spanId"], run["spanId"], tools["spanId"]]
    assert {span["traceId"] for span in spans[:7]} == {report[0]["execution_id"].replace("-", "")}
    assert again["links"][0]["spanId"] == run["spanId"]
    assert {key: value for key, value in second.items() if key.startswith("gen_ai") and "messages" not in key} == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.conversation.id": "ada",
        "gen_ai.request.model": "gpt-test",
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.model": "gpt-test-1",
        "gen_ai.response.id": "chatcmpl-2",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 11,
        "gen_ai.usage.output_tokens": 3,
    }
    request = {"type": "tool_call", "id": "call-1", "name": "price", "arguments": {"item": "lamp"}}
    assert json.loads(second["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "How much is a lamp?"}]},
        {"role": "assistant", "parts": [request]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "call-1", "response": "40"}]},
    ]
    assert json.loads(first["gen_ai.output.messages"])[0]["parts"] == [request]
    assert (tool["gen_ai.tool.call.id"], tool["gen_ai.tool.call.arguments"]) == ("call-1", '{"item":"lamp"}')
    assert tool["gen_ai.tool.call.result"] == '"40"'
    assert "gen_ai.response.id" not in first, "its provider gave none"


def test_a_span_tells_of_errors_and_retries(spans):
    failed = [span["name"] for span in spans if span["status"]["code"] == 2]
    assert failed == ["invoke_agent crash", "team", "invoke_agent inner", "divide"]
    divide = only(spans, name="divide")
    assert (divide["error.type"], divide["status"]["message"]) == ("ValueError", "nothing to share")
    assert "in divide" in attributes(only(divide["events"], name="exception"))["exception.stacktrace"]
    retries = only(spans, name="flaky")["events"]
    assert [attributes(retry)["exception.message"] for retry in retries] == ["attempt 1", "attempt 2"]


def test_a_span_says_that_its_error_was_redacted(recording, tmp_path):
    assert adb("share", recording.trace, "--redact", "nothing to", "-o", tmp_path / "copy.zip").returncode == 0
    divide = only(spans_in(export(tmp_path / "copy.zip", "otlp")), name="divide")
    assert divide["adb.doubts"] == ["redacted /status/message"]
    assert "redacted /exception.message" in attributes(only(divide["events"], name="exception"))["adb.doubts"]


def test_a_span_leads_to_its_line(recording, spans):
    trace = (str(recording.trace), recording.info()["id"])
    assert {(span["adb.trace.file"], span["adb.trace.id"]) for span in spans} == {trace}
    starts = {event["position"] for event in recording.events() if event["kind"].endswith("_start")}
    assert {span["adb.position"] for span in spans} < starts
    lines = [recording.line(marker) for marker in ("agent", "asked", "tool")]
    assert [spans[index]["code.line.number"] for index in (1, 2, 4)] == lines
    command = spans[4]["adb.command"].replace("adb", '"$0" -m adb', 1) + " -c 'print $args'"
    shown = subprocess.run(["sh", "-c", command, ADB[0]], capture_output=True, text=True, check=True).stdout
    assert "{'item': 'lamp'}" in shown


def test_spans_hold_no_content_unless_asked(recording):
    variables = {"OTEL_SERVICE_NAME": "shop", "OTEL_RESOURCE_ATTRIBUTES": "team=a%2Cb, service.name=other"}
    (request,) = export(recording.trace, "otlp", env=variables)
    assert "lamp" not in json.dumps(request)
    described = attributes(request["resourceSpans"][0]["resource"])
    assert (described["service.name"], described["team"], described["host.name"]) == ("shop", "a,b", os.uname()[1])
