"""`runs` and `run`."""

import pytest
from driver import adb, record

THREAD = "12345678-1234-5678-1234-567812345678"
PROGRAM = f"""
    import asyncio, uuid
    from typing import TypedDict
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command, interrupt

    class State(TypedDict):
        word: str

    def shout(state):
        if state["word"] == "ask":
            return {{"word": interrupt("which?")}}
        return {{"word": state["word"].upper()}}  # shout

    def on(thread):
        return {{"configurable": {{"thread_id": thread}}}}

    inner = StateGraph(State).add_node(shout).add_edge(START, "shout").compile(name="inner")
    builder = StateGraph(State).add_node("team", inner).add_edge(START, "team")
    graph = builder.compile(InMemorySaver(), name="outer")

    async def together():
        await asyncio.gather(*(graph.ainvoke({{"word": word}}, on(word)) for word in ("left", "right")))

    graph.invoke({{"word": "one"}}, on("ann"))
    graph.invoke({{"word": "ask"}}, on(7))
    graph.invoke(Command(resume="that"), on(7))
    try:
        graph.invoke({{"word": None}}, on(uuid.UUID("{THREAD}")))
    except AttributeError:
        pass
    asyncio.run(together())
    inner.invoke({{"word": "unsaved"}}, on(uuid.UUID("{THREAD}")))
    for _ in range(14):
        inner.invoke({{"word": "bare"}})
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("runs"), PROGRAM)


def numbers(replay, command):
    return [run["number"] for run in replay.do(command)["runs"]]


def test_runs_lists_outermost_runs_with_their_threads(replay):
    runs = replay.do("runs")["runs"]
    assert [run["number"] for run in runs] == list(range(1, 22))
    assert [(run["name"], run["thread_id"], run["status"], run["tasks"]) for run in runs[:8]] == [
        ("outer", "ann", "done", 2),
        ("outer", "7", "interrupted", 2),
        ("outer", "7", "done", 2),
        ("outer", THREAD, "failed", 2),
        ("outer", "left", "done", 2),
        ("outer", "right", "done", 2),
        ("inner", THREAD, "done", 1),
        ("inner", None, "done", 1),
    ]
    assert runs[3]["error"]["repr"].startswith("AttributeError")
    assert all(run["certain"] and run["position"] < run["end"] and run["duration_micros"] for run in runs)


def test_runs_are_picked_by_thread_graph_or_outcome(replay):
    picked = [numbers(replay, f"runs {word}") for word in ("7", THREAD, "outer", "failed", "cancelled")]
    assert picked == [[2, 3], [4, 7], [1, 2, 3, 4, 5, 6], [4], []]
    assert "did you mean `right`" in replay.attempt("runs rihgt")["error"]


def test_run_goes_to_a_run_and_stepping_stays_in_it(replay):
    reply = replay.do("run 6")
    run, stop = reply["run"], reply["stop"]
    assert (stop["reason"], stop["kind"], stop["position"]) == ("run", "run_start", run["position"])
    assert (run["input"]["repr"], run["output"]["repr"]) == ("{'word': 'right'}", "{'word': 'RIGHT'}")
    assert replay.move("step")["function"] == "shout"
    assert replay.value("state") == "{'word': 'right'}"
    assert replay.do(f"task {run['first_task']}")["task"]["input"]["repr"] == "{'word': 'right'}"
    assert "which?" in replay.do("run 2")["run"]["interrupts"]["repr"]


def test_run_alone_shows_the_outermost_run_around_the_position(replay):
    assert "`run N`" in replay.attempt("run")["error"]
    replay.go_to("shout")
    reply = replay.do("run")
    assert (reply["run"]["number"], reply["stop"]) == (1, None)
    assert [run["progress"] for run in replay.do("runs")["runs"][:2]] == ["current", "future"]
    for number in ("0", "22", "-1", "ann"):
        assert "from 1 to 21" in replay.attempt(f"run {number}")["error"]


def test_the_list_for_people_marks_the_current_run_and_ends_with_a_tally(recording):
    lines = adb("replay", recording.trace, "-c", "run 2", "-c", "runs").stdout.splitlines()
    assert "outer on thread 7" in "\n".join(lines[:4])
    (current,) = [line.split() for line in lines if line.startswith(">")]
    assert (current[1], current[3:6], current[-1]) == ("2", ["outer", "7", "2"], "interrupted")
    assert lines[-1].startswith("21 runs: 19 done, 1 failed, 1 interrupted.")


def test_a_trace_without_a_graph_has_no_runs(tmp_path):
    with record(tmp_path, "x = 1").replay() as replay:
        assert numbers(replay, "runs") == []
        assert "no graph ran" in replay.attempt("run 1")["error"]
