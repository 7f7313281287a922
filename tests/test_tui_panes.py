"""What the panes say of runs that are easy to get wrong."""

import re

import pytest
from driver import record
from screen import DOWN, ENTER, RIGHT, Screen

pytestmark = pytest.mark.any_backend

PROGRAM = """
    import contextlib, operator
    from typing import Annotated, TypedDict
    from langchain_core.messages import AIMessage, RemoveMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.func import entrypoint, task
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import Send

    THREAD = {"configurable": {"thread_id": "1"}}

    class Log(TypedDict):
        messages: Annotated[list, operator.add]

    def chain(state, *nodes):
        return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0][0])

    def says(name, *messages):
        return name, lambda state: {"messages": list(messages)}

    @task
    def invert(number):
        return 1 / number

    @entrypoint()
    def flow(_):
        with contextlib.suppress(ZeroDivisionError):
            invert(0).result()
        return invert(2).result()

    flow.invoke(0)
    after_tasks = 1  # tasks

    choice = chain(Log, says("ask")).add_node(*says("yes")).add_node(*says("no"))
    choice.add_conditional_edges("ask", lambda state: "no" if state["messages"] else "yes", ["yes", "no"])
    choice = choice.compile(checkpointer=InMemorySaver(), interrupt_before=["yes"])
    choice.invoke({"messages": []}, THREAD)
    choice.update_state(THREAD, {"messages": [("user", "stop")]})
    choice.invoke(None, THREAD)

    fan = StateGraph(Log).add_node("work", lambda number: {"messages": [1 / number]})
    fan.add_conditional_edges(START, lambda state: [Send("work", number) for number in (1, 0, 2, 3, 4, 5)], ["work"])
    with contextlib.suppress(ZeroDivisionError):
        fan.compile().invoke({"messages": []})
    after_sends = 1  # sends

    again = {"role": "assistant", "content": "again"}
    twice = chain(Log, says("a", again), says("b", ("ai", "between")), says("c", again))
    twice = twice.compile(checkpointer=InMemorySaver())
    twice.invoke({"messages": [("user", "one")]}, THREAD)
    twice.invoke({"messages": [("user", "two")]}, THREAD)
    after_dicts = 1  # dicts

    chain(
        MessagesState,
        says("draft", AIMessage("old", id="1"), AIMessage("rough", id="2"), AIMessage("kept", id="3")),
        says("trim", RemoveMessage(id="1")),
        says("polish", AIMessage("smooth", id="2")),
    ).compile().invoke({"messages": []})
    after_edits = 1  # edits

    def forget(cache):
        del cache["p" * 300 + "one"]  # keys
        return cache

    forget({"p" * 300 + "one": 1, "p" * 300 + "two": 2})
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("panes"), PROGRAM)


@pytest.fixture
def screen(recording, tmp_path):
    with Screen.replay(recording.trace, tmp_path, "--at", 0, size=(200, 50)) as screen:
        yield screen


def go(screen, recording, marker, keys=""):
    screen.press(f":until {recording.line(marker)}{ENTER}{keys}", f"program.py:{recording.line(marker)} ")


def authors(screen):
    """Each message's text, with its tag."""
    return re.findall(r"  (\w+(?: · step \d+)?) *\n  (\w+)\n", screen.text + "\n")


def test_a_task_that_failed_once_is_done_after_its_next_call(screen, recording):
    go(screen, recording, "tasks")
    assert "✓ invert ×2" in screen.text


def test_a_node_that_an_update_unscheduled_is_not_next(screen):
    screen.press(f":until no{ENTER}", "► no")
    assert "- yes" in screen.text


def test_one_failure_among_parallel_tasks_shows(screen, recording):
    go(screen, recording, "sends")
    assert "✗ work ×" in screen.text


def test_messages_without_ids_keep_their_authors_through_a_checkpointer(screen, recording):
    go(screen, recording, "dicts", "]z")
    first = [("input", "one"), ("a · step 1", "again"), ("b · step 2", "between"), ("c · step 3", "again")]
    second = [("input", "two"), ("a · step 6", "again"), ("b · step 7", "between"), ("c · step 8", "again")]
    screen.wait_until(lambda: len(authors(screen)) == 8)
    assert authors(screen) == first + second


def test_a_replaced_message_is_its_editors_and_a_moved_one_its_writers(screen, recording):
    go(screen, recording, "edits", "]z")
    screen.wait_until(lambda: len(authors(screen)) == 2)
    assert authors(screen) == [("polish · step 3", "smooth"), ("draft · step 1", "kept")]


def test_long_keys_that_begin_alike_are_told_apart(screen, recording):
    go(screen, recording, "keys", f"5{RIGHT}{DOWN}")
    screen.press("n", "~▾ cache")
    assert re.findall(r"([ ~+])    'ppp", screen.text) == [" "]
