import operator
from typing import Annotated, TypedDict

from kit import THREAD, State, graph, idle, saved
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from pydantic import BaseModel


def run(*nodes, log=("a",), **options):
    graph(nodes, **options).compile().invoke({"log": list(log)})


def old_and_new():
    """duplicated-items: `add` wrote ['a', 'b'] to `log`, which already held ['a']…['a', 'a', 'b']"""

    def add(state):
        return {"log": state["log"] + ["b"]}  # look

    run(add)


def old_and_new_without_lines():
    """duplicated-items: `add` wrote ['a', 'b'] to `log`"""
    old_and_new()


async def whole_state():
    """duplicated-items: `echo` wrote ['a'] to `log`…handed back"""

    async def echo(state):
        return {**state, "count": 1}  # look

    await graph([echo]).compile().ainvoke({"log": ["a"]})


def whole_model():
    """duplicated-items: `echo` wrote [{'n': 1}] to `log`"""

    class Checked(BaseModel):
        log: Annotated[list[dict], operator.add]

    def echo(state):
        return state

    run(echo, log=[{"n": 1}], schema=Checked)


def reordered():
    """duplicated-items: `order` wrote ['a', 'b'] to `log`, which already held ['b', 'a']"""

    def order(state):
        return {"log": sorted(state["log"])}

    run(order, log="ba")


def filtered():
    """duplicated-items: `keep` wrote [{'good': True}] to `log`"""

    def keep(state):
        return {"log": [entry for entry in state["log"] if entry["good"]]}

    run(keep, log=[{"good": False}, {"good": True}])


def texts_filtered():
    """duplicated-items: `keep` wrote ['a', 'c'] to `log`, which already held ['a', 'b', 'c']"""

    def keep(state):
        return {"log": [entry for entry in state["log"] if entry != "b"]}

    run(keep, log="abc")


def trimmed_once_it_is_long():
    """duplicated-items: `trim` wrote [38, 39, 40] to `log`"""

    def trim(state):
        count = len(state["log"])
        return {"log": [count] if count < 40 else [*state["log"][-2:], count]}

    builder = graph([trim]).add_conditional_edges("trim", lambda state: "trim" if len(state["log"]) <= 40 else END)
    builder.compile().invoke({"log": []}, {"recursion_limit": 50})


def same_texts_from_elsewhere():
    """Healthy: the node never looked at the list."""

    def search(state):
        return {"log": ["a", "c"]}

    run(search, log="abc")


def moves_that_recur():
    """Healthy: this list has repeats by design."""

    def play(state):
        return {"log": ["rock", state["log"][-1]]}

    run(play, log=["rock", "rock", "paper"])


def from_a_list_of_its_own():
    """duplicated-items: `add` wrote ['a', 'b', 'c'] to `log`, which already held ['a', 'b']"""
    transcript = ["a", "b"]

    def add(state):
        return {"log": [*transcript, "c"]}

    run(add, log=transcript)


def from_a_subgraph():
    """duplicated-items: `child` wrote ['a', 'b'] to `log`…subgraph"""

    def add(state):
        return {"log": ["b"]}

    run(graph([add]).compile(name="child"))


def from_a_subgraph_untouched():
    """duplicated-items: `child` wrote ['a'] to `log`…subgraph"""
    run(graph([idle]).compile(name="child"))


def history_sent_again():
    """duplicated-items: The input wrote…to `messages`, which already held [HumanMessage('hi', …making 5 items"""

    def reply(state):
        return {"messages": [AIMessage("ho")]}

    app = saved(graph([reply], schema=MessagesState))
    app.invoke({"messages": [("user", "hi")]}, THREAD)
    app.invoke({"messages": [("user", "hi"), ("assistant", "ho"), ("user", "well?")]}, THREAD)


def applied_twice():
    """duplicated-items: `add` wrote ['b'] to `log` once, but the list went from ['a'] to ['a', 'b', 'b']"""

    class Log(TypedDict):
        log: Annotated[list, operator.iadd]

    def add(state):
        return {"log": ["b"]}  # look

    graph([add], schema=Log).add_conditional_edges("add", lambda _: END).compile().invoke({"log": ["a"]})


def with_a_secret():
    """duplicated-items: `add` wrote ['[redacted:…(redacted)"""

    def add(state):
        return {"log": [*state["log"], "b"]}

    run(add, log=["sk-proj-" + "a1B2c3D4e5" * 5])


def different_secrets():
    """Healthy: each secret has a placeholder of its own."""

    def add(state):
        return {"log": ["sk-proj-" + "f6G7h8I9j0" * 5, len(state["log"])]}

    run(add, log=["sk-proj-" + "a1B2c3D4e5" * 5])


def only_new():
    """Healthy."""

    def add(state):
        return {"log": [len(state["log"]), "b"]}

    run(add)


def counter():
    """Healthy: equal values are appended on purpose."""

    def tick(state):
        return {"log": ["tick", "tock"], "count": len(state["log"])}

    builder = graph([tick]).add_conditional_edges("tick", lambda state: "tick" if state["count"] < 6 else END)
    builder.compile().invoke({"log": []})


def votes():
    """Healthy: several nodes have the same thing to add."""
    ballot = {"vote": "yes"}

    def one(state):
        return {"log": [ballot]}

    def two(state):
        return {"log": [ballot, ballot]}

    run(one, two, log=[])


def map_reduce():
    """Healthy."""

    def work(number):
        return {"log": [number % 2]}

    builder = StateGraph(State).add_node(work)
    builder.add_conditional_edges(START, lambda _: [Send("work", n) for n in range(4)]).compile().invoke({"log": [0]})


def replaced_by_id():
    """Healthy: `add_messages` knows the messages that it has."""

    def reply(state):
        return {"messages": [*state["messages"], AIMessage("ho")]}

    child = graph([reply], schema=MessagesState).compile(name="child")
    app = saved(graph([reply, child], schema=MessagesState))
    result = app.invoke({"messages": "hi"}, THREAD)
    app.invoke({"messages": [*result["messages"], ("user", "hi")]}, THREAD)


def reducer_that_drops_repeats():
    """Healthy."""

    class Unique(TypedDict):
        log: Annotated[list, lambda old, new: list(dict.fromkeys(old + new))]

    def add(state):
        return {"log": state["log"] + ["b"]}

    run(add, schema=Unique)


def no_reducer():
    """Healthy: the write replaces the list."""

    def add(state):
        return {"items": state["items"] + ["b"]}

    graph([add]).compile().invoke({"items": ["a"]})


def subgraph_that_starts_empty():
    """Healthy: it was not given the list, so what it returns is its own."""

    def add(state):
        return {"log": ["a"]}

    def call(state):
        return graph([add]).compile().invoke({})

    run(call)
