"""`adb export` to a file: the report, the events and the spans."""

import gzip
import json
import os
import pty
import re
import resource
import signal
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from driver import ADB, PROGRAMS, ROOT, adb, record
from exports import attributes, export, only, spans_in
from processes import running, until

pytestmark = pytest.mark.any_backend

OLD_TRACES = ROOT / "fixtures/traces"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("é x"), PROGRAMS / "exported.py")


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return record(tmp_path_factory.mktemp("routes"), PROGRAMS / "routes.py", "--no-lines")


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A first node whose state doubles at every level, and a second in which the program is killed."""
    program = """
        import os, signal, time
        from langgraph.graph import START, StateGraph

        def grow(state):
            tree = ["leaf" * 100]
            for _ in range(60):
                tree = [tree, tree]
            return {"tree": tree, "after": "kept"}

        def die(state):
            last, unseen = "words", []
            feed = map(unseen.append, range(3))
            next(feed)
            time.sleep(1.5)
            os.kill(os.getpid(), signal.SIGKILL)

        graph = StateGraph(dict).add_node(grow).add_node(die).add_edge(START, "grow").add_edge("grow", "die")
        graph.compile().invoke({})
    """
    return record(tmp_path_factory.mktemp("killed"), program, env={"ADB_SWEEP_BUDGET": "0"}, status=-signal.SIGKILL)


@pytest.fixture(scope="module")
def report(recording):
    return export(recording.trace, "report")


@pytest.fixture(scope="module")
def events(recording):
    return export(recording.trace, "events")


@pytest.fixture(scope="module")
def spans(recording):
    return spans_in(export(recording.trace, "otlp", "--content"))


def edges(run):
    return [(it["source"], it["source_handle"], it["target"], it["target_handle"]) for it in run["edges_processed"]]


def counts(run):
    return [run[f"{name}_nodes"] for name in ("total", "executed", "bypassed", "cached", "failed")]


def doubts(record):
    return {doubt["path"]: doubt["doubt"] for doubt in record["doubts"]}


def test_the_report_has_a_line_for_each_run(report):
    runs = [(run["graph_type"], run["status"], counts(run)) for run in report]
    assert runs == [
        ("shop", "done", [3, 2, 1, 0, 0]),
        ("shop", "done", [3, 0, 3, 0, 0]),
        ("crash", "failed", [4, 3, 1, 0, 1]),
        ("inner", "failed", [1, 1, 0, 0, 1]),
        ("odd", "done", [1, 1, 0, 0, 0]),
    ]
    shop, again, crash, inner, _ = report
    assert (again["previous_execution_id"], again["resumed"], again["thread_id"]) == (shop["execution_id"], True, "ada")
    assert inner["parent_execution_id"] == crash["execution_id"]
    assert only(crash["nodes"], node_id="team")["extra_info"]["subgraph_execution_ids"] == [inner["execution_id"]]


def test_times_are_those_of_the_recording(recording, report):
    run, info = report[0], recording.info()
    start, end = (datetime.fromisoformat(run[name]) for name in ("start_time", "end_time"))
    assert 0 < start.timestamp() * 1e6 - info["started_micros"] < info["duration_micros"]
    assert end - start == timedelta(milliseconds=run["total_duration_ms"])
    for node in run["nodes"][:3]:
        began, ended = (datetime.fromisoformat(node[name]) for name in ("start_time", "end_time"))
        assert start < began < ended < end
        assert ended - began == timedelta(milliseconds=node["execution_duration_ms"])


def test_a_loop_gives_a_node_for_each_turn(report):
    nodes = report[0]["nodes"]
    names = ("node_id", "node_type", "node_class", "was_executed", "was_bypassed")
    assert [tuple(node[name] for name in names) for node in nodes] == [
        ("agent", "llm", "agent", True, False),
        ("tools", "tool", "langchain_core.tools.structured.StructuredTool", True, False),
        ("agent", "llm", "agent", True, False),
        ("refund", "custom", None, False, True),
    ]
    assert all(node.keys() == nodes[0].keys() for node in nodes)
    assert [node["internal_variables"]["count"] for node in (nodes[0], nodes[2])] == [1, 3]
    assert [message["content"] for message in nodes[2]["inputs"]["messages"]] == ["How much is a lamp?", "", "40"]
    assert nodes[2]["outputs"]["messages"][0]["content"] == "It costs 40."
    assert nodes[1]["internal_variables"] is None, "the tool's variables are not the node's"
    assert only(nodes[0]["extra_info"]["llm_calls"], model="gpt-test")["input_tokens"] == 11
    assert edges(report[0]) == [
        ("__start__", "edge", "agent", "branch:to:agent"),
        ("agent", "route", "tools", "branch:to:tools"),
        ("tools", "edge", "agent", "branch:to:agent"),
        ("agent", "route", "__end__", None),
    ]


def test_a_node_that_did_not_run_has_the_type_that_it_had_elsewhere(report):
    assert [node["node_type"] for node in report[1]["nodes"]] == ["llm", "tool", "custom"]
    assert only(report[2]["nodes"], node_id="never")["node_type"] == "subgraph"


def test_locals_are_those_of_the_users_function_as_it_ended(report):
    flaky, double, team, _ = report[2]["nodes"]
    assert (flaky["node_class"], flaky["internal_variables"]["attempt"]) == ("flaky", 3)
    assert [error["message"] for error in flaky["extra_info"]["retries"]] == ["attempt 1", "attempt 2"]
    assert flaky["error"] is None
    assert (double["node_class"], double["internal_variables"]["doubled"]) == ("Doubler", 6)
    assert double["inputs"]["items"] == ["first"]
    assert (team["node_type"], team["internal_variables"], team["error"]["type"]) == ("subgraph", None, "ValueError")
    assert report[3]["nodes"][0]["internal_variables"]["divisor"] == 0


def test_every_way_to_a_node_is_an_edge(routes):
    paused, resumed, inner, _, _, cached, flow, _ = export(routes.trace, "report")
    assert {
        ("first", "by_size", "large", "branch:to:large"),
        ("slower", "join", "joined", "join:large+slower:joined"),
        ("jump", "goto", "ask", "branch:to:ask"),
        ("jump", "send", "worker", "__pregel_tasks"),
    } < set(edges(paused))
    assert edges(paused).count(("joined", "fan_out", "worker", "__pregel_tasks")) == 2
    assert sorted(node["inputs"]["size"] for node in paused["nodes"] if node["node_id"] == "worker") == [0, 1, 9]
    assert ("fail", "error", "__error_handler__fail", None) in edges(resumed)
    assert edges(flow) == [("flow", "call", "double", None)]
    assert inner["nodes"][0]["outputs"]["goto"] == "deferred"

    ask = only(paused["nodes"], node_id="ask")
    assert (paused["status"], paused["failed_nodes"], ask["error"]) == ("interrupted", 0, None)
    assert ask["extra_info"]["interrupts"][0]["value"] == "How many?"
    assert only(resumed["nodes"], node_id="ask")["outputs"] == {"size": 3}
    assert ask["internal_variables"] is None, "no lines were recorded"

    costly = cached["nodes"][0]
    assert (costly["was_executed"], costly["was_bypassed"], costly["outputs"]) == (False, False, {"log": ["ran"]})
    assert counts(cached) == [2, 1, 0, 1, 0]


def test_values_take_their_json_form_and_say_where_it_falls_short(recording, report):
    (node,) = report[4]["nodes"]
    value = dict(node["outputs"]["value"])
    assert "sk-Zq3" not in value.pop("secret")
    deep, depth = value.pop("deep"), 0
    while deep != "<list>":
        deep, depth = deep[0], depth + 1
    assert value == {
        "numbers": ["NaN", "Infinity", "-Infinity", str(2**70), 0.5, 7],
        "keys": {"1": "int", "1 #1": "text", "(2, 3)": "tuple", "None": "none"},
        "texts": [r"b'\xff\x00'", r"a\ud800b", "\x1b[2J\u202e\x9b"],
        "containers": [[1], [2], [3], {"a": 4}, [1, 2], [1, 2]],
        "records": [{"item": "lamp", "where": {"x": 1, "y": 2}}, "red"],
        "standard": ["2020-01-02T03:04:00", "1.10", "00000000-0000-0000-0000-000000000001", "a"],
        "a/b~": ["<Client>", "<lock>", "<function>"],
        "ring": [1, "<list>"],
    }
    marks = {path.removeprefix("/outputs/value/"): doubt for path, doubt in doubts(node).items() if "outputs" in path}
    assert marks == {f"a~1b~0/{index}": "opaque" for index in range(3)} | {
        "ring/1": "cut",
        "deep" + "/0" * depth: "cut",
        "secret": "redacted",
    }


@pytest.mark.parametrize("flags", [["report"], ["events"], ["otlp", "--content"]])
def test_every_format_marks_doubts_and_keeps_text_inert(recording, flags):
    text = adb("export", recording.trace, "--format", *flags).stdout
    assert not {"\x1b", "\u202e", "\x9b"} & set(text)
    assert '/value/secret","doubt":"redacted"' in text or '"redacted /adb.output/value/secret"' in text
    assert adb("export", recording.trace, "--format", *flags).stdout == text, "ids are the same each time"


def test_events_form_a_tree_in_order(events, report):
    def outline(event):
        return event["event_type"], event.get("agent_name") or event.get("node_name"), event["subgraph_depth"]

    assert [outline(event) for event in events if event["run_id"] == report[2]["execution_id"]] == [
        ("agent_start", "crash", 0),
        ("node_execution", "flaky", 0),
        ("node_execution", "double", 0),
        ("node_execution", "team", 0),
        ("agent_start", "inner", 1),
        ("node_execution", "divide", 1),
        ("agent_end", "inner", 1),
        ("agent_end", "crash", 0),
    ]
    parents = {None: None}
    for event in events:
        assert event["event_id"] not in parents
        parents[event["event_id"]] = event["event_type"]
    assert {(event["event_type"], parents[event["parent_event_id"]]) for event in events if event["run_id"]} == {
        ("agent_start", None),
        ("agent_start", "node_execution"),
        ("node_execution", "agent_start"),
        ("llm_call", "node_execution"),
        ("tool_call", "node_execution"),
        ("agent_end", "agent_start"),
    }
    assert [event["position"] for event in events] == sorted(event["position"] for event in events)


def test_events_tell_what_went_in_and_came_out(events):
    start, agent, call, _, tool, *_, end = [event for event in events if event["run_id"] == events[0]["run_id"]]
    assert start["input"] == {"messages": [["user", "How much is a lamp?"]]}
    assert (end["status"], end["output"]["messages"][-1]["content"]) == ("done", "It costs 40.")
    assert end["total_duration_ms"] > agent["duration_ms"] > call["duration_ms"] > 0
    assert (agent["function_name"], agent["module"]) == ("agent", "__main__")
    assert (agent["transition"]["from"], agent["transition"]["to"]) == (["__start__"], ["tools"])
    assert (call["model"], call["input_tokens"], call["output_tokens"]) == ("gpt-test", 11, 3)
    assert call["output"]["tool_calls"][0]["id"] == tool["tool_call_id"] == "call-1"
    assert (tool["tool_name"], tool["input"], tool["output"]["content"]) == ("price", {"item": "lamp"}, "40")


def test_a_diff_leads_from_the_state_before_to_the_state_after(events, routes):
    nodes = [event for event in events + export(routes.trace, "events") if event.get("state_diff")]
    nodes = [node for node in nodes if isinstance(node["state_after"], dict) and not node["doubts"]]
    assert len(nodes) > 20
    for node in nodes:
        diff, state = node["state_diff"], dict(node["state_before"])
        state |= diff["added"] | {key: change["after"] for key, change in diff["changed"].items()}
        state |= {key: state[key] + items for key, items in diff["appended"].items()}
        assert {key: value for key, value in state.items() if key not in diff["removed"]} == node["state_after"]
    assert only(events, node_name="flaky")["state_diff"]["added"] == {"total": 3}
    assert only(events, node_name="double")["state_diff"]["changed"] == {
        "total": {"before": 3, "after": 6},
        "items": {"before": ["first"], "after": ["changed in place"]},
    }


def test_a_crash_has_its_traceback_and_no_state_after(recording, events):
    node, end = only(events, node_name="divide"), only(events, event_type="agent_end", agent_name="crash")
    assert (node["status"], node["state_after"], node["state_diff"]) == ("failed", None, None)
    for error in (node["error"], end["error"]):
        cause, effect = error["traceback"].split("The above exception was the direct cause")
        assert "ZeroDivisionError" in cause
        assert f'program.py", line {recording.line("raised")}, in divide\n    raise ValueError(' in effect
        assert re.search(r"\nValueError: nothing to share(\nDuring task with name .*)+$", effect)


def test_a_task_has_its_arguments_and_a_traceback_its_context_and_notes(tmp_path, routes):
    program = """
        from langgraph.func import entrypoint, task

        @task
        def look(key, *more, table):
            key += "s"
            try:
                return table[key]
            except KeyError:
                error = RuntimeError("no such thing")
                error.add_note("a note")
                raise error

        @entrypoint()
        def flow(key):
            return look(key, 2, table={}).result()

        flow.invoke("lamp")
    """
    node = only(export(record(tmp_path, program, status=1).trace, "events"), node_name="look")
    context, effect = node["error"]["traceback"].split("\n\nDuring handling of the above exception")
    assert context.endswith("KeyError: 'lamps'")
    assert "\nRuntimeError: no such thing\na note" in effect
    (run,) = export(tmp_path / "trace.adb", "report")
    assert only(run["nodes"], node_id="look")["inputs"] == {"key": "lamp", "table": {}, "more": [2]}
    lineless = only(export(routes.trace, "report")[6]["nodes"], node_id="double")["inputs"]
    assert (len(lineless.pop("args")), lineless) == (1, {"kwargs": {}})


def test_calls_outside_any_graph_are_exported(events, spans):
    search, poem = [event for event in events if event["run_id"] is None]
    assert (search["tool_type"], search["output"][0]["page_content"]) == ("retriever", "about lamps")
    assert (poem["input"], poem["output"]) == (["Write a poem"], "an ode")
    search, poem = spans[-2:]
    assert (search["name"], search["gen_ai.retrieval.query.text"]) == ("retrieval Shelf", "lamps")
    assert (poem["name"], poem["parentSpanId"]) == ("text_completion FakeListLLM", "")
    assert json.loads(poem["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "an ode"}]
    assert search["traceId"] != poem["traceId"]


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


def test_an_unfinished_trace_is_exported_as_far_as_it_goes(killed):
    (run,) = export(killed.trace, "report")
    grow, die = run["nodes"]
    assert "langgraph" in killed.info()["packages"]
    assert (run["status"], run["end_time"], run["total_duration_ms"]) == ("unfinished", None, None)
    assert (die["extra_info"]["status"], die["internal_variables"]["last"]) == ("unfinished", "words")
    assert grow["outputs"]["after"] == "kept", "a value that doubles at every level leaves room for the next"
    assert "cut" in {doubt for path, doubt in doubts(grow).items() if path.startswith("/outputs/tree")}
    assert doubts(die)["/internal_variables/unseen"] == "interval"

    spans = spans_in(export(killed.trace, "otlp", "--content"))
    assert [span["adb.status"] for span in spans] == ["unfinished", "done", "unfinished"]
    assert all(int(span["startTimeUnixNano"]) <= int(span["endTimeUnixNano"]) for span in spans)
    assert len(spans[1]["adb.output"]) < 300_000
    assert "tree" in json.loads(spans[1]["adb.output"])
    assert "cut /adb.output" in spans[1]["adb.doubts"]


@pytest.mark.parametrize("trace", sorted(OLD_TRACES.glob("*.adb")), ids=lambda trace: trace.name)
def test_kept_traces_are_exported(trace):
    info = json.loads(adb("info", trace, "--json").stdout)
    kinds = [event["event_type"] for event in export(trace, "events")]
    assert [kinds.count(kind) for kind in ("agent_start", "agent_end")] == [info["runs"]] * 2
    assert kinds.count("llm_call") == info["model_calls"]
    assert len(export(trace, "report")) == info["runs"]


def test_an_empty_export_says_why(tmp_path):
    result = adb("export", record(tmp_path, "x = 1").trace, "--format", "report")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "adb: no graph, model or tool ran\n")


def test_the_output_may_be_a_file_a_link_a_pipe_or_standard_output(recording, tmp_path):
    command = ["export", recording.trace, "--format", "events"]
    whole = adb(*command).stdout
    assert [adb(*command, "-o", name).stdout for name in ("-", "/dev/stdout")] == [whole] * 2

    file, link, pipe = tmp_path / "é out", tmp_path / "link", tmp_path / "pipe"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    assert adb(*command, "-o", link).returncode == 0
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (whole, 0o600, True)

    with file.open("a") as appended:
        subprocess.run([*ADB, *command, "-o", "/dev/stdout"], stdout=appended, check=True)
    assert file.read_text() == whole * 2

    os.mkfifo(pipe)
    with running(*ADB, *command, "-o", pipe, cwd=tmp_path):
        assert pipe.read_text() == whole


def test_no_trace_is_overwritten(recording, routes, tmp_path):
    before = [recording.trace.read_bytes(), routes.trace.read_bytes()]
    (tmp_path / "link").symlink_to(recording.trace)
    (tmp_path / "packed").write_bytes(gzip.compress(before[1]))
    for output, cause in [
        (tmp_path / "packed", "may hold an adb trace"),
        (recording.trace, "is the trace that is being read"),
        (tmp_path / "link", "is the trace that is being read"),
        (routes.trace, "is an adb trace"),
        (tmp_path, "is a folder"),
        (tmp_path / "missing/out", "No such file"),
    ]:
        result = adb("export", recording.trace, "--format", "report", "-o", output)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert [recording.trace.read_bytes(), routes.trace.read_bytes()] == before
    assert gzip.decompress((tmp_path / "packed").read_bytes()) == before[1]


def test_a_failed_export_leaves_the_old_file(recording, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "out").write_text("old")
    command = [*ADB, "export", recording.trace, "--format", "events", "-o", "out"]
    with running(*command, cwd=tmp_path, preexec_fn=limit_files, env={"PYTHONDONTWRITEBYTECODE": "1"}) as process:
        assert "cannot write out: File too large" in process.stderr.read()
        assert process.wait() == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out": "old"}


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """A small trace whose export takes gigabytes."""
    program = """
        from langgraph.graph import END, START, StateGraph

        graph = StateGraph(dict).add_node("turn", lambda state: state | {"turns": state["turns"] + 1})
        graph.add_edge(START, "turn")
        graph.add_conditional_edges("turn", lambda state: END if state["turns"] > 99 else "turn")
        graph.compile().invoke({"turns": 0, "texts": ["é" * 500_000] * 50}, {"recursion_limit": 200})
    """
    return record(tmp_path_factory.mktemp("endless"), program, "--no-lines")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_long_export_shows_progress_and_leaves_nothing_if_it_is_stopped(endless, tmp_path, number):
    screen, theirs = pty.openpty()
    command = [*ADB, "export", endless.trace, "--format", "events", "-o", "out"]
    with running(*command, cwd=tmp_path, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        until(lambda: b"adb: exporting," in os.read(screen, 4096))
        process.send_signal(number)
        assert process.wait() == -number
    os.close(screen)
    assert list(tmp_path.iterdir()) == []


def test_the_output_is_streamed_and_a_closed_pipe_is_no_failure(endless):
    with running(*ADB, "export", endless.trace, "--format", "report", cwd=Path.cwd()) as process:
        assert process.stdout.read(100).startswith('{"execution_id":')
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")
