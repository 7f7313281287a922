"""The recorded debug events, held against what LangGraph's own stream gave in the same run."""

import ast

from driver import record
from scenarios import Trace

PROGRAM = """
    import operator
    from typing import Annotated, TypedDict

    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command, Send, interrupt

    class State(TypedDict):
        log: Annotated[list, operator.add]

    inner = StateGraph(State).add_node("leaf", lambda state: {"log": ["leaf"]}).add_edge(START, "leaf").compile()
    builder = StateGraph(State)
    builder.add_node("twice", lambda n: [Command(update={"log": [n]}), Command(update={"log": [n + 1]})])
    builder.add_node("child", inner)
    builder.add_node("quiet", lambda state: None)
    builder.add_node("ask", lambda state: {"log": [interrupt({"why": [1]})]}, metadata={"team": "a"})
    builder.add_conditional_edges(START, lambda state: [Send("twice", 1), "child", "quiet", "ask"])
    graph = builder.compile(checkpointer=InMemorySaver())

    for given in ({"log": []}, Command(resume="because")):
        for _, event in graph.stream(given, {"configurable": {"thread_id": "t"}}, stream_mode="debug", subgraphs=True):
            with open("stream.txt", "a") as file:
                print((event["type"], event["step"], event["payload"]), file=file)
"""
KINDS = {"task": "task", "task_result": "task_result", "checkpoint_saved": "checkpoint"}


def test_the_debug_events_are_langgraphs_own(tmp_path):
    trace = Trace(record(tmp_path, PROGRAM).trace)
    streamed = [ast.literal_eval(line) for line in (tmp_path / "stream.txt").read_text().splitlines()]
    recorded = [(KINDS[event.kind], event["step"], event["payload"]) for event in trace.events(*KINDS)]
    assert {kind for kind, _, _ in streamed} == set(KINDS.values())
    # Parallel tasks reach the stream and the trace in either order.
    for event in streamed:
        assert event in recorded
        recorded.remove(event)
    assert recorded == []
