"""The program cannot tell that it is tapped. `play` holds each scenario's result against a run without adb."""

import sys
import textwrap

import pytest
from driver import record, run
from scenarios import play


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("guest"), "guest.py")


def test_values_are_recorded_without_being_touched(tmp_path):
    traces = play(tmp_path, "touches.py")
    assert "Touchyobject" in traces["values"].events("interrupt")[0].reprs["interrupts"]
    assert "Touchyobject" in traces["logs"].events("log")[0].reprs["msg"]
    assert traces["names"].events("topology")[0]["joins"] == [(("first",), "second")]
    assert [event.name for event in traces["stores"].events("store_write")] == 4 * ["put"]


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
