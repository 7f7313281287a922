from kit import RETRY, THREAD, State, finish, graph, idle, saved
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt


def short(state):
    return {"log": ["short"]}


def long(state):
    return {"log": ["long"]}


def merge(state):
    return None


def uneven():
    """join-ran-twice: `merge` ran in step 2 after `short`, and again in step 3 after `long`…['short', 'long']"""
    graph([short, merge, finish], [idle, long, merge]).compile().invoke({})


async def by_a_router():
    """join-ran-twice: `merge` ran in step 2 after `short`, and again in step 3 after `long`"""
    await graph([short, merge], [idle, long]).add_conditional_edges("long", lambda _: "merge").compile().ainvoke({})


def before_a_loop():
    """join-ran-twice: `merge` ran in step 2"""

    def repeat(state):
        return Command(goto="repeat" if len(state["log"]) < 5 else END, update={"log": ["again"]})

    graph([short, merge, repeat], [idle, long, merge]).compile().invoke({})


def even():
    """Healthy."""
    graph([short, merge], [long, merge]).compile().invoke({})


def joined():
    """Healthy."""
    graph([short], [idle, long]).add_node(merge).add_edge(["short", "long"], "merge").compile().invoke({})


def deferred():
    """Healthy."""
    builder = graph([short], [idle, long]).add_node(merge, defer=True)
    builder.add_edge("short", "merge").add_edge("long", "merge").compile().invoke({})


def after_a_loop():
    """Healthy: each turn of the loop leads to it."""
    builder = graph([short, merge]).add_conditional_edges("short", lambda state: END if state["log"][2:] else "short")
    builder.compile().invoke({})


def sent_twice():
    """Healthy: each `Send` is a job of its own."""
    builder = graph([short], [idle, long]).add_node(merge)
    for source in ("short", "long"):
        builder.add_conditional_edges(source, lambda state: Send("merge", state))
    builder.compile().invoke({})


def resumed_and_retried():
    """Healthy."""
    failures = [ConnectionError()]

    def ask(state):
        interrupt("?")
        if failures:
            raise failures.pop()

    app = saved(StateGraph(State).add_node(ask, retry_policy=RETRY).add_edge(START, "ask"))
    for given in ({}, Command(resume=1), {}, Command(resume=2)):
        app.invoke(given, THREAD)
