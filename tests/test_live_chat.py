"""Finding a graph, and chatting with it."""

import json

import pytest
from driver import adb
from live import EXITS_WITHOUT_THREADS, Live, place

pytestmark = pytest.mark.any_backend

ECHO = """
    import contextlib, os
    from typing import TypedDict
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        text: str

    def echo(state, config):
        return {"text": f"{state['text']} {os.environ.get('GREETING')} {config['configurable']['thread_id']}"}

    builder = StateGraph(State).add_node(echo).add_edge(START, "echo")
    graph = builder.compile()

    def make(config):
        return builder.compile()

    @contextlib.asynccontextmanager
    async def opened():
        yield builder.compile()
        print("closed")
"""


def test_a_thread_lasts_across_turns_an_interrupt_is_answered_and_a_failure_is_survived(tmp_path):
    with Live.chat(tmp_path, "mailer.py", "--no-break-on-error") as live:
        assert live.said("say hello") == [("user", "hello"), ("model", "Message 1 was: hello")]
        assert live.said("say mail boss")[-1] == ("interrupt", "Who should get it instead?")
        assert live.said("say ada")[1:] == [("tool", "sent to ada"), ("model", "Message 5 was: sent to ada")]
        assert live.said("say fail")[-1] == ("error", "LookupError('no such thought')")
        assert "not JSON" in live.said("say {oops")[-1][1]
        assert live.said('say {"messages": [["user", "as JSON"]]}')[-1] == ("model", "Message 8 was: as JSON")
    assert (live.recording.info()["status"], live.recording.info()["runs"]) == ("finished", 5)
    assert "Message 8 was: as JSON" in live.recording.shown("end", "chat")


@pytest.mark.parametrize("flags", [[], ["--async"]])
def test_a_failed_turn_costs_neither_the_history_nor_the_question_and_the_state_may_hold_anything(tmp_path, flags):
    program = """
        import threading
        from typing import TypedDict
        from langchain_core.messages import AIMessage
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        class State(TypedDict):
            messages: list
            lock: object

        def answer(state):
            said = [message.content for message in state["messages"] if message.type == "human"]
            number = int(interrupt("How many?") if said[-1] == "ask" else said[-1])
            return {"messages": [*state["messages"], AIMessage(f"{number} of {said}")], "lock": threading.Lock()}

        graph = StateGraph(State).add_node(answer).add_edge(START, "answer").compile()
    """
    with Live.chat(tmp_path, program, "--no-break-on-error", *flags) as live:
        assert [live.said(f"say {text}")[-1][0] for text in ("1", "two", "ask")] == ["result", "error", "interrupt"]
        for wrong in ("three", "drei", "trois"):
            assert "no longer waits" in live.said(f"say {wrong}")[-1][1]
            assert live.said("say")[-1] == ("interrupt", "How many?")
        assert "3 of ['1', 'two', 'ask']" in live.said("say 3")[-1][1]


@pytest.mark.parametrize(
    "target", [["program:graph"], ["program.py"], ["--graph", "program.py:make"], ["program", "--graph", "opened"]]
)
def test_the_ways_to_name_a_graph(tmp_path, target):
    (tmp_path / "my.env").write_bytes(b"\xef\xbb\xbf# a comment\r\nexport GREETING='h\xc3\xa9j'\r\n")
    flags = ["--thread-id", "t1", "--env-file", "my.env", "--input", "first"]
    with Live(place(tmp_path, ECHO), "attach", *flags, *target) as live:
        assert live.said("continue")[-1] == ("result", "{'text': 'first héj t1'}")
    assert ("closed" in live.printed) == ("opened" in target)


def test_a_name_from_langgraph_json_brings_its_environment(tmp_path):
    project = {"graphs": {"echo": "./program.py:graph", "other": "./none.py:graph"}, "env": {"GREETING": "hi"}}
    (tmp_path / "langgraph.json").write_text(json.dumps(project))
    with Live.chat(tmp_path, ECHO, "--thread-id", "t2", target="echo") as live:
        assert live.said("say well")[-1] == ("result", "{'text': 'well hi t2'}")
    assert "it has echo, other" in adb("attach", "ecko", "-c", "info", cwd=tmp_path).stderr


@pytest.mark.skipif(EXITS_WITHOUT_THREADS, reason="see Limits in docs/live.md")
def test_a_script_that_only_defines_a_graph_gets_a_chat(tmp_path):
    with Live.run(tmp_path, "fan_out.py") as live:
        assert live.move("continue")["reason"] == "turn"
        assert "'delivered': ['UR', 'ROME']" in live.said("say Ur Rome")[-1][1]


@pytest.mark.parametrize(
    ("program", "target", "words"),
    [
        ("graph = 1", "programme:graph", ["programme"]),
        ("def build(): pass", "program:graph", ["`graph`", "build"]),
        ("graph = 1", "program.py:graph", ["of type int", "name a graph"]),
        ("import sys\nsys.exit(3)", "program:graph", ["line 2", "SystemExit: 3"]),
        ("x = 1\nimport not_installed", "program:graph", ["line 2", "No module named 'not_installed'"]),
    ],
)
def test_a_graph_that_cannot_be_loaded_gets_a_clear_message_and_leaves_a_trace(tmp_path, program, target, words):
    recording = place(tmp_path, program)
    result = adb("attach", target, "-c", "say hello", cwd=tmp_path)
    assert (result.returncode, [word for word in words if word not in result.stderr]) == (2, []), result.stderr
    assert "_live" not in result.stderr
    assert recording.info()["exit_code"] == 2
