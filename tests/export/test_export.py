"""What holds for the report, the events and the spans alike."""

import json
import signal

import pytest
from driver import ROOT, adb, record
from exports import doubts, export, spans_in

pytestmark = pytest.mark.any_backend

OLD_TRACES = ROOT / "fixtures/traces"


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


@pytest.mark.parametrize("flags", [["report"], ["events"], ["otlp", "--content"]])
def test_every_format_marks_doubts_and_keeps_text_inert(recording, flags):
    text = adb("export", recording.trace, "--format", *flags).stdout
    assert not {"\x1b", "\u202e", "\x9b"} & set(text)
    assert '/value/secret","doubt":"redacted"' in text or '"redacted /adb.output/value/secret"' in text
    assert adb("export", recording.trace, "--format", *flags).stdout == text, "ids are the same each time"


def test_calls_outside_any_graph_are_exported(events, spans):
    search, poem = [event for event in events if event["run_id"] is None]
    assert (search["tool_type"], search["output"][0]["page_content"]) == ("retriever", "about lamps")
    assert (poem["input"], poem["output"]) == (["Write a poem"], "an ode")
    search, poem = spans[-2:]
    assert (search["name"], search["gen_ai.retrieval.query.text"]) == ("retrieval Shelf", "lamps")
    assert (poem["name"], poem["parentSpanId"]) == ("text_completion FakeListLLM", "")
    assert json.loads(poem["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "an ode"}]
    assert search["traceId"] != poem["traceId"]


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
