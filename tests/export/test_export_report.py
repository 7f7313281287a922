"""`adb export --format report`."""

from datetime import datetime, timedelta

import pytest
from exports import doubts, export, only

pytestmark = pytest.mark.any_backend


def edges(run):
    return [(it["source"], it["source_handle"], it["target"], it["target_handle"]) for it in run["edges_processed"]]


def counts(run):
    return [run[f"{name}_nodes"] for name in ("total", "executed", "bypassed", "cached", "failed")]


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
