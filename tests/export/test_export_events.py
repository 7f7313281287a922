"""`adb export --format events`."""

import re

import pytest
from driver import record
from exports import export, only

pytestmark = pytest.mark.any_backend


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
