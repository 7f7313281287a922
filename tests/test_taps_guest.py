"""The program cannot tell that it is tapped. `play` holds each scenario's result against a run without adb."""

import sys
import textwrap

import pytest
from driver import record, run
from scenarios import Trace, play


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("guest"), "guest.py")


def test_values_are_recorded_without_being_touched(traces):
    trace = traces["touched"]
    assert {"repr", "str", "deepcopy"}.isdisjoint(trace.returned)
    assert "Touchy" in trace.one("interrupt").reprs["interrupts"]
    assert "Touchy" in trace.one("log").reprs["msg"]


def test_a_channel_of_the_programs_own_is_not_read(traces):
    checkpoint = traces["own_channel"].events("checkpoint")[-1]
    assert checkpoint["unread"] == ["thing"]
    assert "Counted" in checkpoint.reprs["state"]


def test_tracebacks_hold_no_frame_of_adbs(traces):
    *raised, _ = traces["tracebacks"].returned
    assert [frames[-1] for frames in raised] == 3 * ["fail"]
    assert traces["frozen_error"].returned == 7


def test_nothing_is_kept_alive(traces):
    assert traces["lifetimes"].returned == [True, True]


def test_threads_work_for_the_task_that_gave_them_work(traces):
    trace = traces["in_threads"]
    for text in ("in a thread", "in a pool", "in an executor"):
        assert trace.printed(text).span.lineage == ["graph", "node"]
    assert trace.printed("afterwards").span.lineage == []


def test_the_programs_configuration_stays_out_of_events(traces):
    trace = traces["configured"]
    assert [event for event in trace.events() if "MADE-UP" in repr(event)] == []
    assert trace.one("task")["payload"]["metadata"]["team"] == "search"


def test_modules_are_imported_as_they_would_be(tmp_path):
    program = """
        import sys
        shadowable = sys.stdlib_module_names - set(sys.builtin_module_names)
        print(sorted(name for name in sys.modules if name in shadowable and not name.startswith("_")))
        import queue, logging
        print(queue.MINE, type(logging.__loader__), logging.__spec__.loader is logging.__loader__)
    """
    (tmp_path / "queue.py").write_text("MINE = True\n")
    recording = record(tmp_path, program)
    assert recording.result.stdout == run(sys.executable, "program.py", cwd=tmp_path).stdout


def test_a_file_named_like_a_tapped_module_is_left_alone(tmp_path):
    (tmp_path / "logging.py").write_text("LEVEL = 3\n")
    result = record(tmp_path, "import logging\nprint(logging.LEVEL)\n").result
    assert result.stdout == "3\n"
    assert "cannot record" not in result.stderr


def test_a_missing_seam_and_a_failing_tap_each_cost_one_warning(tmp_path):
    program = """
        from typing import TypedDict

        import adb
        from langgraph.graph import START, StateGraph
        from langgraph.pregel import Pregel, debug

        class State(TypedDict):
            n: int

        builder = StateGraph(State).add_node("add", lambda state: {"n": state["n"] + 1}).add_edge(START, "add")
        Pregel.abulk_update_state = None
        del debug.map_debug_tasks
        with adb.record():
            print([builder.compile().invoke({"n": n}) for n in (1, 2)])
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    result = run(sys.executable, "program.py", cwd=tmp_path)
    assert result.stdout == "[{'n': 2}, {'n': 3}]\n"
    assert result.stderr.count("cannot record update_state") == 1
    assert result.stderr.count("cannot record the debug stream") == 1
    assert [event["output"] for event in Trace(tmp_path / "trace.adb").events("node_end")] == [{"n": 2}, {"n": 3}]


def test_a_graph_that_is_already_running_goes_on_with_a_warning(tmp_path):
    program = """
        import adb
        from langgraph.graph import START, StateGraph

        builder = StateGraph(int).add_sequence([("a", lambda n: n + 1), ("b", lambda n: n * 10)]).add_edge(START, "a")
        with adb.record("first.adb"):
            stream = builder.compile().stream(1)
            print(next(stream))
        with adb.record("second.adb"):
            print(list(stream))
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    result = run(sys.executable, "program.py", cwd=tmp_path)
    assert result.stdout == "{'a': 2}\n[{'b': 20}]\n"
    assert result.stderr.count("already running") == 1
