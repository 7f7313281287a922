"""Stepping through real graphs, in both directions."""

import sys

import pytest
from driver import PROGRAMS, record

PROGRAM = PROGRAMS / "replay_strands.py"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("strands"), PROGRAM)


def marker(stop):
    return (stop["source"] or "").partition("  # ")[2]


def walk(replay, command, times):
    return [marker(replay.move(command)) for _ in range(times)]


def stop_at(replay, where, options):
    replay.do(f"break program.py:{replay.recording.line(where)} {options}")
    replay.move("continue")
    replay.do("delete")


def test_step_enters_nodes_calls_and_routers_and_reverse_step_undoes_it(replay):
    replay.go_to("invoke")
    path = ["first", "double", "doubled", "first returns", "double", "doubled", "route", "second"]
    assert walk(replay, "step", len(path)) == path
    assert walk(replay, "reverse-step", len(path)) == [*path[-2::-1], "invoke"]


def test_next_passes_over_a_whole_graph_and_its_breakpoints(replay):
    replay.go_to("invoke")
    replay.do(f"break {replay.recording.line('double')}")
    assert walk(replay, "next", 1) + walk(replay, "reverse-next", 1) == ["invoked", "invoke"]


def test_next_goes_from_a_node_to_its_router_and_the_next_node(replay):
    replay.go_to("first")
    stops = [replay.move("next") for _ in range(3)]
    assert [(marker(stop), stop["node"]) for stop in stops] == [
        ("first returns", "first"),
        ("route", "first"),
        ("second", "second"),
    ]


def test_next_leaves_a_frame_for_its_caller(replay):
    replay.go_to("double")
    assert walk(replay, "next", 2) == ["doubled", "first returns"]
    replay.go_to("double")
    assert walk(replay, "reverse-next", 2) == ["first", "invoke"]


def test_next_and_finish_act_on_the_selected_frame(replay):
    replay.go_to("double")
    replay.do("up")
    assert marker(replay.move("next")) == "first returns"
    replay.go_to("double")
    replay.do("up")
    finished = replay.do("finish")
    assert (finished["stop"]["node"], finished["returned"]["repr"]) == (None, "{'n': 4}")
    assert finished["stop"]["line"] == replay.recording.line("invoke") + 1


def test_finish_reports_the_result_or_the_exception(replay):
    replay.go_to("double")
    finished = replay.do("finish")
    assert (marker(finished["stop"]), finished["returned"]["repr"]) == ("first returns", "2")
    replay.go_to("fail")
    finished = replay.do("finish")
    assert (marker(finished["stop"]), finished["raised"]["repr"]) == ("caught", "ValueError('no')")
    if sys.version_info >= (3, 12):  # Before that, an exception gets its traceback only when it is caught.
        assert finished["raised"]["traceback"][-1]["function"] == "fail"


def test_reverse_finish_crosses_a_task(replay):
    replay.go_to("fail")
    assert replay.move("reverse-finish")["source"].strip() == "fail()"
    assert marker(replay.move("reverse-finish")) == "invoke"
    assert replay.move("reverse-finish")["reason"] == "start"


def test_step_visits_the_loop_that_consumes_a_stream(replay):
    stop_at(replay, "route", "hit 2")
    assert walk(replay, "step", 3) == ["consume", "stream", "second"]
    assert walk(replay, "reverse-step", 3) == ["stream", "consume", "route"]


def test_stepping_stays_in_one_of_several_interleaved_tasks(replay):
    stop_at(replay, "work", "if task['n'] == 1")
    task = replay.do("task")["task"]["number"]
    stops = [replay.move("step") for _ in range(5)]
    assert [marker(stop) for stop in stops] == ["work calls", "double", "doubled", "work waits", "work returns"]
    assert {stop["task"] for stop in stops} == {task}
    reducer = replay.move("next")
    assert (marker(reducer), reducer["node"]) == ("merge", None)
    assert replay.value("$node") == "None"
    assert walk(replay, "next", 4) == ["merge", "merge", "merge", "join"]


def test_a_thread_is_stepped_alone_and_then_left_for_its_parent(replay):
    replay.go_to("thread")
    assert walk(replay, "step", 2) == ["thread again", "thread ends"]
    assert replay.move("step")["function"] == "<module>"


def test_next_stays_in_a_generator_across_yield(replay):
    replay.go_to("yield")
    assert walk(replay, "next", 1) + walk(replay, "reverse-next", 2) == ["yield again", "yield", "joined"]


def test_next_node_visits_every_task_in_both_directions(replay, recording):
    starts = [event["position"] for event in recording.events("node_start") if event["name"] != "__start__"]
    assert len(starts) == 9
    assert [replay.move("next-node")["position"] for _ in starts] == starts
    assert replay.move("next-node")["reason"] == "end"
    assert [replay.move("reverse-next-node")["position"] for _ in starts] == starts[::-1]
    assert replay.move("next-node 2")["position"] == starts[2]
    assert marker(replay.move("next")) == "first"


def test_goto_takes_every_position_and_each_has_a_stack(replay):
    end = replay.move("end")["position"]
    for position in range(end + 1):
        assert replay.move(f"goto {position}")["position"] == position
        assert replay.do("where")["stack"][0]["selected"]
    assert f"0 to {end}" in replay.attempt(f"goto {end + 1}")["error"]


def test_without_lines_stepping_goes_by_events(tmp_path):
    recording = record(tmp_path, PROGRAM, "--no-lines")
    with recording.replay() as replay:
        assert replay.move("step")["position"] == recording.events()[0]["position"]
        assert replay.move("next-node")["node"] == "first"
        assert replay.value("$input") == "{'n': 1}"
        finished = replay.do("finish")
        assert (finished["stop"]["kind"], finished["returned"]["repr"]) == ("node_end", "{'n': 4}")
        assert replay.move("reverse-finish")["kind"] == "node_start"
        for command in ("break program.py:1", "locals", "list"):
            assert "--no-lines" in replay.attempt(command)["error"]
