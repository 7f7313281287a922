"""Graphs of every shape."""

import asyncio
import operator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import CachePolicy, Command, RetryPolicy, Send, interrupt

THREAD = {"configurable": {"thread_id": "t"}}


class State(TypedDict):
    log: Annotated[list, operator.add]


def line(*nodes, schema=State, **options):
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, next(iter(builder.nodes)))
    return builder.compile(**options)


def first(state):
    return {"log": ["first"], "undeclared": 1}


def second(state):
    return {"log": ["second"]}


def ask(state):
    return {"log": [interrupt({"question": "go on?"})]}


COMPILED_BEFORE = line(first, second, name="pair")


def plain():
    return COMPILED_BEFORE.invoke({"log": []})


async def awaited():
    return await COMPILED_BEFORE.ainvoke({"log": []})


async def streamed():
    return [event["event"] async for event in COMPILED_BEFORE.astream_events({"log": []})]


def twice():
    return [plain(), line(second).invoke({"log": []}), plain()]


def bare_root():
    return line(("add", lambda state: ["b"]), schema=Annotated[list, operator.add]).invoke(["a"])


def fan_out_graph():
    def spread(state):
        print("routing")
        return [Send("work", number) for number in range(3)]

    def work(number):
        return {"log": [number]}

    builder = StateGraph(State)
    builder.add_node(work)
    builder.add_node(first)
    builder.add_node("last", second, destinations=(END,))
    builder.add_conditional_edges(START, spread, ["work"])
    builder.add_edge(START, "first")
    builder.add_edge(["first", "work"], "last")
    return builder.compile(name="fan")


def fan_out():
    return fan_out_graph().invoke({"log": []})


async def fan_out_awaited():
    return await fan_out_graph().ainvoke({"log": []})


def nested():
    inner = line(second, name="inner")

    def caller(state):
        inner.invoke({"log": []})
        with ThreadPoolExecutor() as pool:
            return pool.submit(inner.invoke, {"log": []}).result()

    return line(("child", inner), caller, name="outer").invoke({"log": []})


async def nested_in_coroutines():
    inner = line(second, name="inner")

    async def delegate():
        return await inner.ainvoke({"log": []})

    async def caller(state):
        await asyncio.gather(delegate(), delegate())

    return await line(caller).ainvoke({"log": []})


def to_parent():
    def leave(state):
        return Command(graph=Command.PARENT, goto="second", update={"log": ["left"]})

    builder = StateGraph(State)
    builder.add_node("child", line(leave, name="inner"))
    builder.add_node(second)
    builder.add_edge(START, "child")
    return builder.compile().invoke({"log": []})


def attributed():
    def reduce(old, new):
        if new:
            print("reducing")
        return old + new

    class Reduced(TypedDict):
        log: Annotated[list, reduce]

    def node(state):
        return {"log": [1]}

    for _ in line(node, schema=Reduced, name="graph").stream({"log": []}):
        print("consuming")


def functional():
    @task
    def double(number):
        return 2 * number

    @task
    def quadruple(number):
        return double(double(number).result()).result()

    @entrypoint(checkpointer=InMemorySaver())
    def flow(number):
        return [quadruple(number).result(), interrupt("more?")]

    flow.invoke(1, THREAD)
    return flow.invoke(Command(resume="no"), THREAD)


async def functional_streamed():
    @task
    async def double(number):
        return 2 * number

    @entrypoint()
    async def flow(number):
        return await asyncio.gather(double(number), double(number + 1))

    return [event["event"] async for event in flow.astream_events(1)][-1]


def resumed():
    graph = line(first, ask, checkpointer=InMemorySaver())
    graph.invoke({"log": []}, THREAD)
    return graph.invoke(Command(resume="yes", update={"log": ["edited"]}), THREAD)


def updated():
    graph = line(first, second, checkpointer=InMemorySaver(), interrupt_before=["second"])
    graph.invoke({"log": []}, THREAD)
    graph.update_state(THREAD, {"log": ["sync"]}, as_node="first")
    asyncio.run(graph.aupdate_state(THREAD, {"log": ["async"]}))
    return graph.invoke(None, THREAD)


def saved_at_exit():
    return line(first, second, checkpointer=InMemorySaver()).invoke({"log": []}, THREAD, durability="exit")


def flaky_graph():
    failures = ["second failure", "first failure"]

    def flaky(state):
        if failures:
            raise ConnectionError(failures.pop())
        return {"log": ["at last"]}

    builder = StateGraph(State)
    builder.add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    builder.add_edge(START, "flaky")
    return builder.compile()


def retried():
    return flaky_graph().invoke({"log": []})


async def retried_awaited():
    return await flaky_graph().ainvoke({"log": []})


def cached():
    builder = StateGraph(State)
    builder.add_node(second, cache_policy=CachePolicy())
    builder.add_edge(START, "second")
    graph = builder.compile(cache=InMemoryCache())
    return [graph.invoke({"log": []}), graph.invoke({"log": []})]


def refused():
    try:
        line(("wrong", lambda state: "not a dict")).invoke({"log": []})
    except InvalidUpdateError:
        return "refused"


def handled():
    def broken(state):
        raise ValueError("broken")

    builder = StateGraph(State)
    builder.add_node(broken, error_handler=second)
    builder.add_edge(START, "broken")
    return builder.compile().invoke({"log": []})


def endless():
    builder = StateGraph(State)
    builder.add_node(second)
    builder.add_edge(START, "second")
    builder.add_edge("second", "second")
    try:
        builder.compile().invoke({"log": []}, {"recursion_limit": 3})
    except GraphRecursionError:
        return "stopped"


def abandoned():
    stream = COMPILED_BEFORE.stream({"log": []})
    chunk = next(stream)
    stream.close()
    return chunk


async def sibling_cancelled():
    waiting = asyncio.Event()

    async def slow(state):
        waiting.set()
        await asyncio.Event().wait()

    async def broken(state):
        await waiting.wait()
        raise ValueError("broken")

    builder = StateGraph(State)
    for node in (slow, broken):
        builder.add_node(node)
        builder.add_edge(START, node.__name__)
    try:
        await builder.compile().ainvoke({"log": []})
    except ValueError as error:
        return error.args[0]


def custom_stream():
    def report(state):
        get_stream_writer()({"progress": 1})

    graph = line(("child", line(report, name="inner")), name="outer")
    graph.invoke({"log": []})
    return [data for _, data in graph.stream({"log": []}, stream_mode="custom", subgraphs=True)]


SCENARIOS = [
    plain,
    awaited,
    streamed,
    twice,
    bare_root,
    fan_out,
    fan_out_awaited,
    nested,
    nested_in_coroutines,
    to_parent,
    attributed,
    functional,
    functional_streamed,
    resumed,
    updated,
    saved_at_exit,
    retried,
    retried_awaited,
    cached,
    refused,
    handled,
    endless,
    abandoned,
    sibling_cancelled,
    custom_stream,
]
